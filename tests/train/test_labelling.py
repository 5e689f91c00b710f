import csv
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kirtand.audio.sample import SAMPLE_SHABAD_ID
from kirtand.daemon.programme import Started, StoredScreen
from scripts.train.__main__ import main
from scripts.train.phrases import Stretch, find_phrases
from scripts.train.tape import Tape
from scripts.train.transcripts import Snapper, read_cues


@pytest.fixture(scope="module")
def snapper(corpus):
    return Snapper(corpus)


def words_of(line):
    return line.text.split("॥")[0].split()


def frames_saying(model, words):
    columns = [column for unit in model.units.spell(words)[0] for column in (unit + 1, 0, 0)]
    return np.where(np.eye(41)[columns], 0, -9).astype(np.float32)


def clock(seconds):
    return f"00:00:{seconds:06.3f}".replace(".", ",")


def test_phrases_are_the_words_as_they_were_sung(model, read_lines):
    words = words_of(read_lines[0])
    sung = [words[:4], words, words[-4:]]
    frames = frames_saying(model, [word for phrase in sung for word in phrase])
    phrases = list(find_phrases(model, frames, [Stretch(0, 99, [read_lines[0].text])]))
    assert [phrase.text.split() for phrase in phrases] == sung
    assert [phrase.confidence for phrase in phrases] == [1, 1, 1]
    assert phrases[0].start_s == 0 < phrases[0].end_s == phrases[1].start_s


def test_the_words_of_another_line_get_no_confidence(model, read_lines):
    frames = frames_saying(model, words_of(read_lines[0]))
    phrases = find_phrases(model, frames, [Stretch(0, 99, [read_lines[1].text])])
    assert max((phrase.confidence for phrase in phrases), default=0) < 0.05


def test_recordings_become_a_tape_of_canonical_clips(tmp_path, truth, sound, read_lines, capsys):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "Sunday\tdiwan.WAV").write_bytes(sound.wav())
    (tmp_path / "in" / "broken.mp3").write_text("not audio")
    assert main(["label", f"{tmp_path}/in", str(truth), "--gt", str(truth), "--out", f"{tmp_path}/clips"]) == 1
    said = capsys.readouterr()
    assert "broken.mp3" in said.err
    assert "judged: kept apart" in said.out

    with (tmp_path / "clips" / "clips.tsv").open(encoding="utf-8") as table:
        texts = [row["sentence"] for row in csv.DictReader(table, delimiter="\t")]
    assert len(texts) >= 4
    assert all(any(text in line.text for line in read_lines) for text in texts)
    assert main(["prepare", f"{tmp_path}/clips/clips.toml", "--tape", f"{tmp_path}/tape"]) == 0
    assert sorted(clip.text for clip in Tape(tmp_path / "tape").clips) == sorted(texts)
    assert main(["label", str(truth), "--out", f"{tmp_path}/clips"]) == 1
    assert "is not empty" in capsys.readouterr().err


def test_subtitles_are_snapped_and_a_wrong_one_is_not_trusted(tmp_path, labeller, sound, spans, corpus):
    texts = [span.line.text.replace("ੁ", "").replace("ੀ", "ਿ") for span in spans]
    texts[1], texts[2], texts[3] = spans[1].line.transliteration, corpus.verse(30000).text, "[harmonium]"
    cues = [f"{n + 1}\n{clock(s.start_s)} --> {clock(s.end_s)}\n<i>{texts[n]}</i>\n\n" for n, s in enumerate(spans)]
    (tmp_path / "a.SRT").write_text("".join(cues), "utf-8-sig", newline="\r\n")
    phrases = labeller.label(sound, tmp_path / "a.wav").phrases
    expected = [words_of(spans[n].line) for n in (0, 1, 4)]
    assert [phrase.text.split() for phrase in phrases if phrase.confidence > 0.1] == expected


def test_a_transcript_keeps_only_its_own_lines(tmp_path, labeller, sound, read_lines):
    (tmp_path / "a.txt").write_text(f"Sunday's shabad\n{read_lines[1].text} {read_lines[3].text}", "utf-8")
    phrases = labeller.label(sound, tmp_path / "a.wav").phrases
    assert [phrase.text.split() for phrase in phrases] == [words_of(read_lines[1]), words_of(read_lines[3])]
    (tmp_path / "a.txt").write_text("Recorded on Sunday at the Gurdwara")
    with pytest.raises(ValueError, match=r"nothing in .*a\.txt matches"):
        labeller.label(sound, tmp_path / "a.wav")


@pytest.mark.parametrize(("shabad_id", "found"), [(SAMPLE_SHABAD_ID, True), (1341, False)])
def test_a_programme_is_searched_for_the_shabad_that_the_sevadar_confirmed(
    tmp_path, labeller, corpus, sound, shabad_id, found
):
    screen = StoredScreen(held=corpus.shabad(shabad_id).first_line.key, confirmed=True)
    start = Started(t=0, event="start", hall="main", kirtand="0", model="", screen=screen, format_version=1)
    (tmp_path / "log.jsonl").write_text(start.model_dump_json() + "\n")
    phrases = labeller.label(sound, tmp_path / "audio.wav").phrases
    assert any(phrase.confidence > 0.1 for phrase in phrases) == found


def test_part_of_a_line_snaps_and_other_words_do_not(snapper, read_lines):
    assert snapper.lines(" ".join(words_of(read_lines[0])[:-1])) == read_lines[:1]
    assert snapper.lines("ਅੱਜ ਲੰਗਰ ਦੀ ਸੇਵਾ ਪਰਿਵਾਰ ਵੱਲੋਂ ਹੈ\nPlease subscribe to our channel") == []


def test_webvtt_is_read(tmp_path):
    (tmp_path / "a.vtt").write_text(
        "WEBVTT\n\nNOTE by us\n\n00:01.000 --> 00:02.500 line:0\n<v Ragi>ਸਤਿ\nਨਾਮੁ\n", "utf-8"
    )
    assert list(read_cues(tmp_path / "a.vtt")) == [(1, 2.5, "ਸਤਿ\nਨਾਮੁ")]


@given(st.lists(st.sampled_from(["1", "\n", "00:00:01,000", "00:00:09,000", "-00:00:01,000", " --> ", "<", "ਸਤਿ"])))
def test_any_subtitles_are_refused_or_run_forwards(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("cues") / "a.srt"
    path.write_text("".join(pieces), "utf-8")
    with suppress(ValueError):
        assert all(0 <= start_s < end_s for start_s, end_s, _ in read_cues(path))
