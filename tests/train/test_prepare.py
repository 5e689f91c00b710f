import json
import random
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scripts.train
from scripts.train.__main__ import main
from scripts.train.framing import CHUNK
from scripts.train.manifest import Transcripts, read_manifest
from scripts.train.tape import Clip, Reel, Tape

SOURCE = 'format_version = 1\n[[source]]\nfolder = "audio"\nkind = "speech"\nlicence = "CC0"\nfiles = ["*.wav"]\n'


@pytest.fixture
def audio(tmp_path, sound):
    (tmp_path / "audio").mkdir()
    for start_s, name in enumerate("abc"):
        (tmp_path / "audio" / f"{name}.wav").write_bytes(sound.cut(start_s, start_s + 2).wav())
    return tmp_path / "audio"


def prepare(folder, manifest):
    (folder / "m.toml").write_text(manifest, "utf-8-sig", newline="\r\n")
    return main(["prepare", f"{folder}/m.toml", "--tape", f"{folder}/tape", "--downloads", f"{folder}/downloads"])


def test_a_tape_holds_what_the_manifest_says(tmp_path, audio, sound, capsys):
    (audio / "said.tsv").write_text("path\tsentence\r\na.wav\tਸਤਿ ਨਾਮੁ\r\n", "utf-8-sig")
    more = 'without = ["b.*"]\nheld_out = ["c.*"]\ntranscripts = { table = "said.tsv" }'
    assert prepare(tmp_path, SOURCE + more) == 0
    tape = Tape(tmp_path / "tape")
    assert [(c.name, c.text, c.held_out) for c in tape.clips] == [("a.wav", "ਸਤਿ ਨਾਮੁ", False), ("c.wav", None, True)]
    assert np.corrcoef(tape.read(tape.clips[1].start, 32000), sound.cut(2, 4).samples)[0, 1] > 0.999
    assert tape.read(-10, 5).tolist() == tape.read(len(tape), 5).tolist() == [0] * 5
    assert "speech, held out; licence: CC0" in capsys.readouterr().out
    assert prepare(tmp_path, SOURCE) == 1
    assert "already holds a tape" in capsys.readouterr().err


def test_lyrics_become_the_tapes_songbook(tmp_path, audio):
    (audio / "song.xml").write_text("<b>राम नाम</b>\r\nहरि बोल ॥१॥", "utf-8-sig")
    lyrics = SOURCE.partition("\n")[2].replace("speech", "lyrics").replace("wav", "xml")
    assert prepare(tmp_path, SOURCE + lyrics) == 0
    tape = Tape(tmp_path / "tape")
    assert (tape.songbook, len(tape.clips)) == (["राम नाम", "हरि बोल"], 3)


def test_a_git_source_is_taken_at_its_commit(tmp_path, audio):
    def git(*words):
        who = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        return subprocess.run(["git", "-C", audio, *who, *words], capture_output=True, text=True, check=True).stdout

    git("init")
    git("add", "a.wav")
    git("commit", "-m", "one")
    commit = git("rev-parse", "HEAD").strip()
    git("add", "b.wav")
    git("commit", "-m", "two")
    assert prepare(tmp_path, SOURCE + f'git = "{audio.as_uri()}"\ncommit = "{"0" * 40}"') == 1
    assert prepare(tmp_path, SOURCE + f'git = "{audio.as_uri()}"\ncommit = "{commit}"') == 0
    assert [clip.name for clip in Tape(tmp_path / "tape").clips] == ["a.wav"]


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("[[", "is not TOML"),
        (SOURCE.replace('licence = "CC0"', ""), "licence"),
        (SOURCE.replace("= 1", "= 2"), "format_version"),
        (SOURCE.replace("*.wav", "/etc/*"), "files.0"),
        (SOURCE + 'without = ["d.wav"]', "matches 'd.wav'"),
        (SOURCE + 'without = ["*"]', "no audio"),
        (SOURCE + 'git = "--upload-pack=x"', "git"),
        (SOURCE + 'transcripts = { table = "a.wav" }', "not a table of transcripts"),
    ],
)
def test_a_bad_manifest_is_refused_with_the_cause(tmp_path, audio, capsys, manifest, cause):
    assert prepare(tmp_path, manifest) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "tape").exists()


def test_transcripts_may_be_json_with_any_columns(tmp_path):
    (tmp_path / "v.json").write_text(json.dumps([{"chapter": 1, "verse": 2, "text": "धर्म"}]))
    assert Transcripts(table="v.json", file="$chapter/$verse.mp3", text="$text").read(tmp_path) == {
        tmp_path / "1/2.mp3": "धर्म"
    }
    with pytest.raises(ValueError, match="no column 'path'"):
        Transcripts(table="v.json").read(tmp_path)


@given(st.sampled_from(["t.tsv", "t.json"]), st.lists(st.sampled_from([*'[]{}",:1\t\n\0', "path", "sentence"])))
def test_any_table_is_read_or_refused(tmp_path_factory, name, pieces):
    folder = tmp_path_factory.mktemp("table")
    (folder / name).write_text("".join(pieces))
    with suppress(ValueError):
        assert all(isinstance(text, str) for text in Transcripts(table=name).read(folder).values())


def test_the_shipped_manifests_pin_every_source(tmp_path):
    manifests = Path(scripts.train.__file__).parent.glob("*.toml")
    sources = [source for manifest in manifests for source in read_manifest(manifest, tmp_path)]
    assert {len(source.commit) for source in sources} == {40}


def test_a_reel_never_strays_into_other_clips():
    about = {"name": "", "kind": "sung", "licence": "", "held_out": False, "text": None}
    reel = Reel([Clip(start=0, length=2 * CHUNK, **about), Clip(start=9 * CHUNK, length=CHUNK, **about)])
    drawn = {tuple(start // CHUNK for start in reel.draw(4, random.Random(seed))) for seed in range(30)}
    assert drawn == {(0, 1, 9, 0), (1, 9, 0, 1), (9, 0, 1, 9)}
