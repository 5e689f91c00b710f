"""Gets a recording or a recorded programme ready for the page."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from kirtand.archive.hearing import hear
from kirtand.archive.label.labels import Draft, Labels
from kirtand.archive.label.server import Desk
from kirtand.archive.label.sound import Sound, prepare_sound
from kirtand.archive.progress import Reporter
from kirtand.atomic import replacing
from kirtand.bench.files import make_folder, readable
from kirtand.corpus import Shabad, load_corpus
from kirtand.daemon.programme import is_programme, read_programme
from kirtand.engine.spans import Span, shown_spans

FOLDER = Path("labels")


@dataclass(frozen=True)
class Start:
    """Where the first labels come from."""

    labels: Path | None = None
    only: Shabad | None = None
    model: Path | None = None


def _copy_programme(path: Path, out: Path) -> tuple[Path, list[Span]]:
    """The daemon's quota will delete the audio one day, so the labels get a copy, named as the benchmark expects."""
    programme = read_programme(load_corpus(), path)
    if programme.audio is None:
        raise FileNotFoundError(f"{programme.folder} has no audio: recording was off, or the quota removed it")
    copy = out / f"{programme.folder.resolve().name}.wav"
    if not copy.exists():
        make_folder(out, "--out")
        with replacing(copy, copy.with_suffix(".part")) as draft:
            shutil.copyfile(programme.audio, draft)
    return copy, list(shown_spans(programme.screens, programme.end_s))


def _first_draft(recording: Path, sound: Sound, labels: Labels, start: Start, reporter: Reporter) -> Draft:
    if start.labels:
        return labels.adopt(start.labels)
    with reporter.following({recording: 1}):
        heard = hear(recording, start.model, reporter.heard, start.only)
    return Draft.of(heard.spans(load_corpus(), min_confidence=0), sound.duration_s)


def open_desk(path: Path, out: Path | None, start: Start, scratch: Path, reporter: Reporter) -> Desk:
    """`scratch` is a folder that lasts as long as the desk."""
    shown: list[Span] = []
    if is_programme(path):
        out = out or FOLDER
        path, shown = _copy_programme(path, out)
    sound = prepare_sound(path, scratch / "audio.wav")
    labels = Labels(out or path.parent / FOLDER, readable(path.stem), sound.duration_s)
    make_folder(labels.path.parent, "--out")
    if labels.load() is None:
        labels.save(_first_draft(path, sound, labels, start, reporter))
    elif start.labels or start.only:
        raise FileExistsError(f"{labels.path} exists: to start again, delete it or choose another --out")
    reporter.result(f"Every change is saved to {labels.path} and its two cold starts.")
    return Desk(labels, sound, shown)
