"""Runs hindsight over recordings, on as many cores as there are files."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import cast

from kirtand.acoustic.model import Floats, Model, load_model
from kirtand.archive.ledger import Heard
from kirtand.audio.file import read_audio
from kirtand.corpus import Shabad, load_corpus
from kirtand.engine.offline import hindsight
from kirtand.engine.scripture import Scripture

_REPORT_EVERY_S = 10.0

Outcome = Heard | ValueError | OSError
Progress = Callable[[Path, float], None]  # a recording, and how many seconds of it have been heard


@cache
def _ears(model_path: Path | None) -> tuple[Scripture, Model]:
    model = load_model(model_path)
    return Scripture(load_corpus(), model.units), model


def hear(path: Path, model_path: Path | None, progress: Progress, only: Shabad | None = None) -> Heard:
    scripture, model = _ears(model_path)
    heard_s = 0.0

    def blocks() -> Iterator[Floats]:
        nonlocal heard_s
        for block in read_audio(path, model.rate_hz):
            before_s, heard_s = heard_s, heard_s + len(block) / model.rate_hz
            if heard_s // _REPORT_EVERY_S > before_s // _REPORT_EVERY_S:
                progress(path, heard_s)
            yield block

    spans = list(hindsight(scripture, model, blocks(), only=only))
    return Heard.of(spans, heard_s)


def _outcome(path: Path, model_path: Path | None, progress: Progress) -> Outcome:
    try:
        return hear(path, model_path, progress)
    except (ValueError, OSError) as error:
        return error


def _work(parent: Connection, model_path: Path | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    with suppress(EOFError, ConnectionError):
        while True:
            parent.send(_outcome(parent.recv(), model_path, lambda _, heard_s: parent.send(heard_s)))


class _Workers:
    """A process pool would lose every file when one of them crashed a decoder. Here that costs only its own."""

    def __init__(self, model_path: Path | None) -> None:
        self._model_path = model_path
        self._processes: list[multiprocessing.context.SpawnProcess] = []
        self._idle: list[Connection] = []
        self.busy: dict[Connection, Path] = {}

    def give(self, path: Path) -> None:
        pipe = self._idle.pop() if self._idle else self._start()
        pipe.send(path)
        self.busy[pipe] = path

    def _start(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        self._processes.append(context.Process(target=_work, args=(theirs, self._model_path), daemon=True))
        self._processes[-1].start()
        theirs.close()
        return ours

    def news(self) -> tuple[Path, float | Outcome]:
        pipe = cast(Connection, wait(list(self.busy))[0])
        try:
            message = pipe.recv()
        except (EOFError, ConnectionError):
            path = self.busy.pop(pipe)
            return path, ChildProcessError(f"{path} was not finished: the process that was hearing it died")
        if isinstance(message, float):
            return self.busy[pipe], message
        self._idle.append(pipe)
        return self.busy.pop(pipe), message

    def stop(self) -> None:
        for process in self._processes:
            process.terminate()
            process.join()


def hear_all(
    paths: Sequence[Path], model_path: Path | None, jobs: int, progress: Progress
) -> Iterator[tuple[Path, Outcome]]:
    """Each recording as it is finished."""
    if len(paths) == 1:
        yield paths[0], _outcome(paths[0], model_path, progress)
        return
    waiting, workers = deque(paths), _Workers(model_path)
    try:
        while waiting or workers.busy:
            while waiting and len(workers.busy) < jobs:
                workers.give(waiting.popleft())
            path, news = workers.news()
            if isinstance(news, float):
                progress(path, news)
            else:
                yield path, news
    finally:
        workers.stop()
