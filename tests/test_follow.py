"""`kirtand follow` on files as people have them."""

import json
import os
import subprocess
import sys
import tracemalloc

import pytest

from kirtand.audio.file import read_audio
from kirtand.audio.sample import SAMPLE, SAMPLE_SHABAD_ID
from kirtand.cli.main import main


def ffmpeg(out, *options):
    subprocess.run(["ffmpeg", "-v", "error", "-i", SAMPLE, *options, f"file:{out}"], check=True)
    return out


@pytest.fixture
def follow(capfd, scripture, monkeypatch):
    monkeypatch.setattr("kirtand.cli.follow.Scripture", lambda *_: scripture)

    def follow(*arguments):
        assert main(["follow", "--json", *map(str, arguments)]) == 0
        return [json.loads(line) for line in capfd.readouterr().out.splitlines()]

    return follow


def numbers(changes):
    assert {change["shabad_id"] for change in changes} == {SAMPLE_SHABAD_ID}
    return [change["line_idx"] for change in changes]


def test_json_has_the_canonical_line_and_its_ids(follow, corpus):
    first, line = follow(SAMPLE)[0], corpus.shabad(SAMPLE_SHABAD_ID).lines[1]
    assert 0 < first.pop("t") < 4
    assert first == {
        "status": "following",
        "shabad_id": 4713,
        "line_idx": 1,
        "verse_id": line.verse_id,
        "text": line.text,
    }


def test_it_prints_each_line(capsys, corpus):
    assert main(["follow", str(SAMPLE)]) == 0
    printed = capsys.readouterr().out.splitlines()
    assert all(line.text in row for line, row in zip(corpus.shabad(SAMPLE_SHABAD_ID).lines[1:], printed, strict=True))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ਕੀਰਤਨ 12:30.MP3", "-ar 44100 -ac 2"),
        ("phone.m4a", "-ar 22050"),
        ("telephone.wav", "-ar 8000 -c:a pcm_mulaw"),
        ("studio.flac", "-ar 96000 -sample_fmt s32"),
        ("quiet.wav", "-af volume=-55dB -c:a pcm_f32le"),
        ("right-only.wav", "-af pan=stereo|c1=c0"),
        ("one-of-sixteen.wav", "-af pan=hexadecagonal|c11=c0 -ar 11025"),
        ("miswired.wav", "-af pan=stereo|c0=c0|c1=-1*c0"),
        ("video.webm", "-f lavfi -i color=s=32x32:r=1 -shortest"),
    ],
)
def test_any_format_rate_level_or_channels_gives_the_same_lines(follow, tmp_path, name, options):
    assert numbers(follow(ffmpeg(tmp_path / name, *options.split()))) == [1, 2, 3, 4, 5]


def test_joined_files_may_change_rate_on_the_way(follow, tmp_path):
    first = ffmpeg(tmp_path / "a.mp3", "-t", "12", "-ar", "44100", "-ac", "2")
    second = ffmpeg(tmp_path / "b.mp3", "-ss", "12", "-ar", "32000")
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert numbers(follow(first)) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("suffix", [".mp3", ".wav", ".flac", ".opus", ".webm", ".m4a"])
def test_a_recording_that_was_cut_short_is_followed_as_far_as_it_goes(follow, tmp_path, suffix):
    path = ffmpeg(tmp_path / f"cut{suffix}", "-movflags", "faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert numbers(follow(path)) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("name", "gap_s", "kept_s"), [("a.mkv", 7, 7), ("a.ts", 7, 7), ("a.ts", 60, 0), ("a.mkv", 9e3, 0)]
)
def test_a_gap_in_a_recording_lasts_as_long_as_in_a_player(tmp_path, name, gap_s, kept_s):
    def length_s(path):
        return sum(map(len, read_audio(path, 8000))) / 8000

    broken = ffmpeg(tmp_path / name, "-af", f"asetpts='PTS+gt(T,10)*{gap_s}/TB'", "-c:a", "ac3", "-ar", "48000")
    assert length_s(broken) == pytest.approx(length_s(SAMPLE) + kept_s, abs=0.1)


def test_start_joins_late_and_keeps_the_files_clock(follow):
    changes = follow(SAMPLE, "--start", 13, "--shabad", SAMPLE_SHABAD_ID)
    assert numbers(changes) == [4, 5]
    assert changes[0]["t"] > 13


def test_the_whole_command_does_not_grow_with_length(tmp_path):
    def peak_mb(path):
        child = subprocess.Popen([sys.executable, "-m", "kirtand", "follow", path], stdout=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert child.returncode == 0
        return usage.ru_maxrss / 1024

    # Backwards it is not Gurbani, so the follower never stops searching.
    long = ffmpeg(tmp_path / "long.wav", "-af", "areverse,aloop=loop=9:size=2e6", "-ar", "16000")
    assert peak_mb(long) < peak_mb(SAMPLE) + 8


def test_decoding_does_not_grow_with_length(tmp_path):
    path = ffmpeg(tmp_path / "long.wav", "-af", "apad=whole_dur=600", "-ar", "8000")
    tracemalloc.start()
    heard = sum(map(len, read_audio(path, 16000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert heard == 600 * 16000
    assert peak < 1e6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.mp3", "does not exist"),
        ("empty.mp3", "is empty"),
        ("notes.mp3", "not an audio or video file"),
        (".", "is a folder"),
        ("picture.png", "has no audio track"),
        ("header.wav", "holds no audio"),
        ("short.wav --start 99", "before the start"),
        ("short.wav --shabad 9999999", "no shabad"),
        ("short.wav --model notes.mp3", "cannot be loaded"),
    ],
)
def test_bad_input_gets_one_sentence(follow, capfd, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "notes.mp3").write_text("not sound\n" * 99)
    ffmpeg("picture.png", "-lavfi", "showwavespic=s=32x32")
    ffmpeg("header.wav", "-t", "0")
    ffmpeg("short.wav", "-t", "1")
    assert main(["follow", *arguments.split()]) == 1
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
