"""A tape is prepared audio: every clip end to end in one file that is read from disk as needed, with a list of them."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from rich.progress import track

from kirtand.audio.file import read_audio
from kirtand.bench.files import read_json, read_text, readable, write_json
from scripts.train.framing import CHUNK, RATE_HZ
from scripts.train.manifest import Kind, Source
from scripts.train.songbook import lines_of

_SONGBOOK = "songbook.txt"
_FULL_SCALE = 2**15 - 1
_LOUDNESS = 0.06  # leaves 24 dB for peaks


class Clip(BaseModel):
    name: str  # its path below its source's folder
    kind: Kind
    licence: str
    held_out: bool
    text: str | None  # empty for instruments alone; None if nobody knows
    start: int = 0  # in samples; clips start and end on a chunk
    length: int = 0


class Contents(BaseModel):
    format_version: Literal[1]
    clips: list[Clip]


def _recordings(source: Source) -> Iterator[tuple[Path, Clip]]:
    held_out = source.matching(source.held_out)
    texts = source.transcripts.read(source.folder) if source.transcripts else {}
    paths = source.paths()
    if source.transcripts and not texts.keys() & paths:
        raise ValueError(f"{source.folder / source.transcripts.table} names none of the source's files")
    for path in paths:
        text = "" if source.kind is Kind.MUSIC else texts.get(path)
        name = readable(path.relative_to(source.folder))
        yield path, Clip(name=name, kind=source.kind, licence=source.licence, held_out=path in held_out, text=text)


def write_tape(sources: Sequence[Source], folder: Path) -> "Tape":
    # Both come before the decoding, so that a mistake shows at once.
    recordings = [found for source in sources if source.kind is not Kind.LYRICS for found in _recordings(source)]
    lyrics = [read_text(path) for source in sources if source.kind is Kind.LYRICS for path in source.paths()]
    if not recordings:
        raise ValueError("the manifests leave no audio")
    if (folder / "clips.json").exists():
        raise FileExistsError(f"{folder} already holds a tape")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "audio.i16").open("wb") as out:
        for path, clip in track(recordings, "decoding", transient=True):
            audio = np.concatenate(list(read_audio(path, RATE_HZ)))
            audio = np.pad(audio * (_LOUDNESS / max(float(audio.std()), 1e-3)), (0, -len(audio) % CHUNK))
            clip.start, clip.length = out.tell() // 2, len(audio)
            out.write((audio.clip(-1, 1) * _FULL_SCALE).astype("<i2").tobytes())
    (folder / _SONGBOOK).write_text("\n".join(lines_of("\n".join(lyrics))), "utf-8")
    write_json(folder / "clips.json", Contents(format_version=1, clips=[clip for _, clip in recordings]))
    return Tape(folder)


class Tape:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.clips = read_json(folder / "clips.json", Contents).clips
        lyrics = folder / _SONGBOOK
        self.songbook = lyrics.read_text("utf-8").splitlines() if lyrics.exists() else []
        self._samples = np.memmap(folder / "audio.i16", "<i2", "r")

    def __len__(self) -> int:
        return len(self._samples)

    def read(self, start: int, length: int) -> NDArray[np.float32]:
        """Silence lies beyond both ends."""
        samples = self._samples[max(start, 0) : max(start + length, 0)].astype(np.float32) / _FULL_SCALE
        before = min(max(-start, 0), length)
        return np.pad(samples, (before, length - before - len(samples)))


class Reel:
    """Some of a tape's clips, joined in a loop, from which stretches are drawn evenly."""

    def __init__(self, clips: Iterable[Clip]) -> None:
        self.clips = list(clips)
        self._ends = list(accumulate(clip.length for clip in self.clips))

    def __bool__(self) -> bool:
        return bool(self.clips)

    def draw(self, chunks: int, dice: random.Random) -> list[int]:
        """Where on the tape each of so many chunks in a row starts."""
        (index,) = dice.choices(range(len(self.clips)), cum_weights=self._ends)
        skipped = dice.randrange(0, self.clips[index].length, CHUNK)
        starts: list[int] = []
        while len(starts) < chunks:
            clip = self.clips[index % len(self.clips)]
            starts += range(clip.start + skipped, clip.start + clip.length, CHUNK)[:chunks]
            index, skipped = index + 1, 0
        return starts[:chunks]
