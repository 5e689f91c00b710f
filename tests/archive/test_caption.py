import json
import multiprocessing
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from kirtand.archive.hearing import hear_all
from kirtand.archive.ledger import Heard
from kirtand.archive.recordings import find_recordings
from kirtand.audio.sample import SAMPLE, SAMPLE_SHABAD_ID
from kirtand.bench.sound import Sound, load_sound
from kirtand.cli.main import main
from kirtand.corpus.translations import install


def caption(*arguments):
    return main(["caption", *map(str, arguments)])


def indexed(folder):
    recordings = json.loads((folder / "kirtand-index.json").read_bytes())["recordings"]
    return {each["file"]: [passage["shabad_id"] for passage in each["passages"]] for each in recordings}


@pytest.fixture(scope="module")
def captioned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captioned")
    assert caption(shutil.copy(SAMPLE, folder / "a.opus")) == 0
    return folder


@pytest.fixture
def folder(captioned, tmp_path):
    """An archive that was captioned, and then moved."""
    return shutil.copytree(captioned, tmp_path / "archive")


def test_a_recording_gets_its_lines_in_order(captioned, lines):
    blocks = (captioned / "a.srt").read_text("utf-8").strip().split("\n\n")
    assert [block.splitlines()[2:] for block in blocks] == [[line.text] for line in lines[1:6]]
    assert (captioned / "a.chapters.txt").read_text("utf-8").startswith(f"00:00 {lines[1].text}\n")
    assert indexed(captioned) == {"a.opus": [SAMPLE_SHABAD_ID]}


def test_ffmpeg_puts_both_kinds_into_a_video(folder):
    inputs = ["-i", "a.opus", "-i", "a.srt", "-i", "a.vtt", "-map", "0", "-map", "1", "-map", "2", "-c", "copy"]
    done = subprocess.run(["ffmpeg", "-v", "warning", *inputs, "a.mkv"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", ["late.mkv", "late.mp4"])
def test_captions_keep_to_the_picture_when_the_sound_starts_late(captioned, tmp_path, name):
    def last_line_s(folder):
        return json.loads((folder / "kirtand-index.json").read_bytes())["recordings"][0]["passages"][0]["end_s"]

    inputs = ["-f", "lavfi", "-i", "color=size=16x16:duration=9", "-itsoffset", "5", "-i", SAMPLE]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, "-c:a", "copy", tmp_path / name], check=True)
    assert caption(tmp_path / name) == 0
    assert last_line_s(tmp_path) == pytest.approx(last_line_s(captioned) + 5, abs=0.2)


def test_other_options_need_no_second_hearing(folder, lines, capsys):
    assert caption(folder, "--transliteration") == 0
    assert "heard earlier" in capsys.readouterr().out
    assert f"{lines[1].text}\n{lines[1].transliteration}\n" in (folder / "a.vtt").read_text("utf-8")


def test_where_unsure_there_is_no_caption(folder):
    [page] = (path for path in (folder / ".kirtand").iterdir() if path.stem != "index")
    values = json.loads(page.read_bytes())
    values["heard"]["lines"][1][3] = 0.4
    page.write_text(json.dumps(values))
    counts = []
    for options in [], ["--min-confidence", 0.3]:
        assert caption(folder, *options) == 0
        counts.append((folder / "a.srt").read_text("utf-8").count("-->"))
    assert counts == [4, 5]


def test_a_changed_recording_is_heard_again_and_its_old_captions_go(folder, capsys):
    silence = load_sound(SAMPLE, 16000).samples[:32000] * 0
    (folder / "a.opus").write_bytes(Sound(silence, 16000).encode("ogg", "libopus"))
    (folder / "a.vtt").write_text("mine")
    assert caption(folder) == 0
    assert "no Gurbani recognised" in capsys.readouterr().out
    assert not (folder / "a.srt").exists()
    assert (folder / "a.vtt").read_text() == "mine"
    assert indexed(folder) == {"a.opus": []}


@pytest.mark.parametrize("name", ["a.srt", "a.chapters.txt", "kirtand-index.csv"])
def test_an_edited_file_is_replaced_only_when_asked(folder, capsys, name):
    ours = (folder / name).read_bytes()
    (folder / name).write_text("mine")
    assert caption(folder) == 1
    assert name in capsys.readouterr().err
    assert (folder / name).read_text() == "mine"
    assert caption(folder, "--overwrite") == 0
    assert (folder / name).read_bytes() == ours


def test_a_damaged_ledger_costs_only_a_second_hearing(folder, capsys):
    for page in (folder / ".kirtand").iterdir():
        page.write_text('{"heard": 3')
    assert caption(folder) == 0
    assert "heard earlier" not in capsys.readouterr().out


def test_a_batch_carries_on_past_bad_files_and_adds_to_the_index(folder, capsys):
    (folder / "day 2").mkdir()
    shutil.copy(SAMPLE, folder / "day 2" / os.fsdecode(b"caf\xe9.OPUS"))
    (folder / "bad.mp3").write_text("not audio")
    (folder / "empty.wav").touch()
    assert caption(folder / "bad.mp3", folder / "day 2", folder / "gone.mp3", folder / "empty.wav", "--jobs", 2) == 1
    troubles = capsys.readouterr().err.splitlines()
    assert sorted(Path(line.split()[1]).name for line in troubles) == ["bad.mp3", "empty.wav", "gone.mp3"]
    assert (folder / "day 2" / os.fsdecode(b"caf\xe9.srt")).read_bytes() == (folder / "a.srt").read_bytes()
    assert indexed(folder) == {"a.opus": [SAMPLE_SHABAD_ID], "day 2/caf\ufffd.OPUS": [SAMPLE_SHABAD_ID]}


def test_a_worker_that_dies_costs_only_its_own_file(tmp_path):
    long = tmp_path / "long.mka"
    subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", "20", "-i", SAMPLE, "-c", "copy", long], check=True)
    others = set(multiprocessing.active_children())

    def kill_its_worker(path, heard_s):
        if path == long:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()

    outcomes = dict(hear_all([long, SAMPLE], None, 1, kill_its_worker))
    assert "long.mka was not finished" in str(outcomes[long])
    assert isinstance(outcomes[SAMPLE], Heard)


def test_recordings_never_share_an_output(tmp_path):
    for name in "x/a.mp3", "x/A.wav", "x/b.mp3", "x/._b.mp3", "x/.hidden/c.mp3", "x/notes.txt", "y/b.mp3":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    paths = [tmp_path / "x", tmp_path / "y" / "b.mp3", tmp_path / "x" / "b.mp3"]
    found = find_recordings(paths, tmp_path / "out", pytest.fail)
    assert [str(r.folder.relative_to(tmp_path) / r.name) for r in found] == [
        "out/x/A.wav",
        "out/x/a.mp3",
        "out/x/b",
        "out/y/b",
    ]


def test_an_output_folder_that_cannot_be_made_is_named(folder, capsys):
    assert caption(folder / "a.opus", "--out", folder / "a.srt" / "out") == 1
    assert re.search("a.opus was not captioned.*with --out", capsys.readouterr().err)


def test_a_translation_comes_from_the_installed_database(folder, corpus, lines, tmp_path, capsys):
    config = tmp_path / "kirtand.toml"
    config.write_text('state_dir = "state"')
    assert caption(folder, "--translation", "english", "--config", config) == 1
    assert "kirtand translations" in capsys.readouterr().err
    with closing(sqlite3.connect(tmp_path / "theirs.sqlite")) as theirs:
        theirs.executescript(f"""
            CREATE TABLE languages AS SELECT 1 AS id, 'English' AS name_english;
            CREATE TABLE translation_sources AS SELECT 1 AS id, 1 AS language_id, 'A translator' AS name_english;
            CREATE TABLE translations AS
                SELECT '{lines[2].shabados_lines}' AS line_id, 1 AS translation_source_id, 'A meaning' AS translation;
        """)
    install(corpus, tmp_path / "theirs.sqlite", tmp_path / "state")
    assert caption(folder, "--translation", "English", "--config", config) == 0
    assert f"{lines[1].text}\n\n2\n" in (text := (folder / "a.srt").read_text("utf-8"))
    assert f"{lines[2].text}\nA meaning\n" in text
