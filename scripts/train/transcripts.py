"""Snap the subtitles or the transcript beside a recording to canonical lines. Their own spelling is never learnt."""

import re
from collections.abc import Iterator
from pathlib import Path

import av
from rapidfuzz import fuzz

from kirtand.bench.files import read_text
from kirtand.corpus import Corpus, Line
from kirtand.corpus.search import MAX_QUERY_CHARS, Search
from kirtand.corpus.spelling import plain, skeleton
from scripts.train.phrases import Stretch

_SUBTITLE_FORMATS = {".srt": "srt", ".vtt": "webvtt"}
_MIN_LETTERS = 8
_MIN_LIKENESS = 85  # of 100
_MARKUP = re.compile(r"<[^<>]*>|\{[^{}]*\}")
_BREAK = re.compile(r"[\r\n।॥|]")


def text_beside(recording: Path) -> Path | None:
    """NAME.srt, NAME.vtt or NAME.txt, in that order of preference and in any letter case."""
    names = {path.name.casefold(): path for path in recording.parent.iterdir()}
    wanted = (f"{recording.stem}{suffix}".casefold() for suffix in (*_SUBTITLE_FORMATS, ".txt"))
    return next((names[name] for name in wanted if name in names), None)


def is_timed(path: Path) -> bool:
    return path.suffix.lower() in _SUBTITLE_FORMATS


def read_cues(path: Path) -> Iterator[tuple[float, float, str]]:
    read_text(path)  # refuses what is too large or not UTF-8
    try:
        with av.open(str(path.absolute()), "r", _SUBTITLE_FORMATS[path.suffix.lower()]) as subtitles:
            for cue in subtitles.demux():
                if cue.size and cue.pts is not None and cue.pts >= 0 and cue.duration:
                    start_s, end_s = (float(tick * cue.time_base) for tick in (cue.pts, cue.pts + cue.duration))
                    yield start_s, end_s, _MARKUP.sub("", bytes(cue).decode(errors="replace"))
    except av.FFmpegError as error:
        raise ValueError(f"{path} cannot be read as subtitles: {error.strerror}") from error


class Snapper:
    def __init__(self, corpus: Corpus) -> None:
        self._search = Search(corpus)

    def lines(self, text: str) -> list[Line]:
        """The lines that this text, in Gurmukhi or Roman letters, spells all or part of. The rest is passed over."""
        found = (self._line(part[:MAX_QUERY_CHARS]) for part in _BREAK.split(text))
        return list(dict.fromkeys(line for line in found if line))

    def stretches(self, subtitles: Path) -> list[Stretch]:
        snapped = ((start_s, end_s, self.lines(text)) for start_s, end_s, text in read_cues(subtitles))
        return [Stretch(start_s, end_s, [line.text for line in lines]) for start_s, end_s, lines in snapped if lines]

    def _line(self, text: str) -> Line | None:
        letters = _letters(text)
        if len(letters) < _MIN_LETTERS:
            return None
        for line in self._search.find(text, limit=5):
            whole = _letters(line.text)
            if (fuzz.partial_ratio if len(whole) > len(letters) else fuzz.ratio)(letters, whole) >= _MIN_LIKENESS:
                return line
        return None


def _letters(text: str) -> str:
    return "".join(skeleton(plain(text)).split())
