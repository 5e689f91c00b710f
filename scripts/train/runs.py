"""The three kinds of training run. Each keeps its checkpoint and its result in a folder of its own."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import nn

from scripts.train import teacher as teaching
from scripts.train.batches import Batches
from scripts.train.export import export
from scripts.train.lessons import DISTILLING, SHARES, TUNING, Emphasis, Lesson, disagreement
from scripts.train.loop import Plan, best_device, train
from scripts.train.lyrics import correct
from scripts.train.manifest import Kind
from scripts.train.metadata import RECORDINGS, digest, read_metadata, recordings_heard
from scripts.train.read_back import read_student
from scripts.train.student import Student
from scripts.train.tape import Tape
from scripts.train.targets import STUDENT_WINDOWS, Targets, Windows, work_out
from scripts.train.teacher import TEACHER_WINDOWS, Teacher
from scripts.train.whisper import Whisper

_MEASURED_ROWS = 24
_DROPOUT = 0.1


@dataclass(frozen=True)
class Run:
    tape: Tape
    folder: Path
    plan: Plan
    rows: int
    max_drift: float

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"

    def settings(self, start: str) -> str:
        return f"{start}, tape {digest(self.tape.folder / 'clips.json')}, {self.rows} rows"

    def targets(self, network: nn.Module, windows: Windows, source: Path) -> Targets:
        """Targets belong to the tape, so that runs from the same network share them."""
        path = self.tape.folder / f"targets-{digest(source)}.npy"
        targets: Targets = work_out(network.to(best_device()), windows, self.tape, path)
        correct(targets, self.tape, path.with_stem(f"{path.stem}-corrected"))
        return targets


def teach(run: Run, whisper: str) -> Path:
    batches = Batches(run.tape, best_device())
    if not batches.transcribed(teaching.SHARES, teaching.HEARD_SAMPLES).keys() - {Kind.MUSIC}:
        raise ValueError(f"{run.tape.folder} has no transcribed clips under 29 s, which a teacher learns from")
    torch.manual_seed(run.plan.seed)
    teacher = Teacher.of(Whisper(whisper)).to(batches.device)
    losses = partial(teacher.losses, batches, run.rows)
    train(teacher, losses, run.plan, run.checkpoint, run.settings(f"teach {whisper}"), untrained=teacher.head)
    teacher.save(run.folder / "teacher.pt")
    return run.folder / "teacher.pt"


def distil(run: Run, teacher: Path, whisper: str, depth: int | None) -> Path:
    torch.manual_seed(run.plan.seed)
    student = Whisper(whisper).student(depth, _DROPOUT)
    targets = run.targets(Teacher.load(teacher), TEACHER_WINDOWS, teacher)
    _study(run, student, targets, DISTILLING, f"distil {digest(teacher)} into {whisper}:{depth}")
    return _finish(run, student, targets, {})


def tune(run: Run, model: Path, targets_from: Path, keep: float) -> Path:
    """Teach a model to hear in halls what `targets_from` hears clean, and to spell out any labelled kirtan."""
    student = read_student(model, dither=True)
    start = [weight.detach().clone() for weight in student.parameters()]
    targets = run.targets(read_student(targets_from), STUDENT_WINDOWS, targets_from)
    _study(run, student, targets, TUNING, f"tune {digest(model)} to {digest(targets_from)}")
    # A short run forgets more than it learns, unless it is drawn back towards where it began.
    for tuned, first in zip(student.parameters(), start, strict=True):
        tuned.data.lerp_(first.to(tuned.device), keep)
    return _finish(run, student, targets, read_metadata(model))


def _study(run: Run, student: Student, targets: Targets, emphasis: Emphasis, start: str) -> None:
    device = best_device()
    lesson = Lesson(student, Batches(run.tape, device), targets, run.rows, emphasis).to(device)
    _measure("before", run, student, targets)
    train(lesson, lesson.losses, run.plan, run.checkpoint, run.settings(start))


def _finish(run: Run, student: Student, targets: Targets, metadata: dict[str, str]) -> Path:
    _measure("after", run, student, targets)
    heard = recordings_heard(metadata) | {
        Path(clip.name).parts[0] for clip in run.tape.clips if clip.kind is Kind.KIRTAN
    }
    drift = export(
        student, run.folder / "model.onnx", metadata | {RECORDINGS: json.dumps(sorted(heard))}, run.max_drift
    )
    print(f"streamed in INT8, {drift:.1%} of a frame's probability differs from the trained network's")
    return run.folder / "model.onnx"


def _measure(when: str, run: Run, student: Student, targets: Targets) -> None:
    held_out = Batches(run.tape, best_device(), held_out=True)
    if held_out.kinds(SHARES):
        rates = disagreement(student.eval(), held_out, targets, _MEASURED_ROWS)
        said = ", ".join(f"{condition} {rate:.1%}" for condition, rate in rates.items())
        print(f"held-out phones that differ from the targets, {when}: {said}", flush=True)
