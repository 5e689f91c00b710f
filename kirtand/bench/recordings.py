"""Finding the audio that goes with labels."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kirtand.acoustic.model import Floats
from kirtand.bench.cases import Case, read_cases
from kirtand.bench.files import files_in, readable
from kirtand.bench.sound import MAX_HOURS, Sound

SUFFIXES = frozenset((
    ".3gp", ".aac", ".aif", ".aiff", ".amr", ".avi", ".caf", ".flac", ".flv", ".m4a", ".m4b", ".m4v", ".mka", ".mkv",
    ".mov", ".mp2", ".mp3", ".mp4", ".mpeg", ".mpg", ".mts", ".oga", ".ogg", ".ogv", ".opus", ".ts", ".wav", ".webm",
    ".wma", ".wmv",
))  # fmt: skip
PUBLIC_AUDIO = "https://github.com/karanbirsingh/bin/raw/main/audio/VIDEO_ID.webm"


class Trial(NamedTuple):
    """What a suite gives the engine to hear. The samples run from the case's `uem.start` to its end."""

    samples: Floats
    case: Case

    @classmethod
    def of(cls, recording: Sound, case: Case) -> "Trial":
        # The cut is padded to whatever length the labels claim.
        if case.heard_s > MAX_HOURS * 3600:
            raise ValueError(f"the case {case.name} is over the limit of {MAX_HOURS} hours: check its total_duration")
        return cls(recording.cut(case.uem.start, case.end_s).samples, case)


@dataclass(frozen=True)
class Recording:
    name: str
    path: Path
    cases: tuple[Case, ...] = ()

    @property
    def whole(self) -> Case:
        """The case that hears the most of it."""
        return max(self.cases, key=lambda case: case.heard_s)


def audio_files(paths: Iterable[Path]) -> list[Path]:
    """These files, and the recordings in these folders."""
    files = []
    for path in paths:
        found = [path] if path.is_file() else files_in(path, SUFFIXES)
        if not found:
            raise FileNotFoundError(f"there are no recordings in {path}")
        files += found
    return files


def unlabelled(paths: Iterable[Path]) -> list[Recording]:
    by_name: dict[str, Path] = {}
    for path in audio_files(paths):
        if (first := by_name.setdefault(readable(path.stem), path)) != path:
            raise ValueError(f"{first} and {path} have the same name: rename one")
    return [Recording(name, path) for name, path in by_name.items()]


def find_audio(cases: Iterable[Case], gt: Path, audio: Path | None = None) -> dict[str, Path]:
    """The recordings that can be found, by video id."""
    home = gt.resolve().parent if gt.is_file() else gt.resolve()
    beside = home, home / "audio", home.parent / "audio", home.parent
    nearby = [folder for folder in beside if folder.is_dir() and os.access(folder, os.R_OK)]
    by_name: dict[str, Path] = {}
    for folder in [audio] if audio else nearby:
        for path in files_in(folder, SUFFIXES):
            by_name.setdefault(name := readable(path.stem), path)
            by_name.setdefault(name.removesuffix("_16k"), path)
    return {case.video_id: by_name[case.video_id] for case in cases if case.video_id in by_name}


def labelled(gt: Path, audio: Path | None = None) -> list[Recording]:
    """A folder's cases, grouped by recording. Raises at once if any audio is missing."""
    cases = read_cases(gt)
    paths = find_audio(cases, gt, audio)
    if missing := sorted({case.video_id for case in cases} - paths.keys()):
        raise FileNotFoundError(
            f"no audio for {', '.join(missing)} {f'in {audio}' if audio else f'in or beside {gt}'}. Name each "
            "recording VIDEO_ID.webm (or .wav, .mp3, ...) or VIDEO_ID_16k.wav, and give its folder with --audio. "
            f"The public benchmark's are at {PUBLIC_AUDIO}"
        )
    return [Recording(name, path, tuple(c for c in cases if c.video_id == name)) for name, path in paths.items()]
