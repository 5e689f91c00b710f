"""What `caption` keeps in a hidden folder beside its output: what it heard, and which files are its own."""

import json
import os
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from kirtand.bench.files import make_folder, write_whole
from kirtand.corpus import Corpus
from kirtand.engine.spans import Span

FOLDER = ".kirtand"


class Heard(BaseModel):
    duration_s: float
    lines: list[tuple[float, float, str, float]]  # start, end, the line's key, confidence

    @classmethod
    def of(cls, spans: Iterable[Span], duration_s: float) -> Self:
        lines = [(span.start_s, span.end_s, span.line.key, span.confidence or 0.0) for span in spans]
        return cls(duration_s=duration_s, lines=lines)

    def spans(self, corpus: Corpus, min_confidence: float) -> list[Span]:
        spans = (Span(start_s, end_s, corpus.line(key), sure) for start_s, end_s, key, sure in self.lines)
        return [span for span in spans if (span.confidence or 0) >= min_confidence and span.end_s > span.start_s]


class Page(BaseModel):
    """One recording's, or the index's."""

    format_version: Literal[1] = 1
    written: dict[str, str] = {}  # each file's digest as we left it
    listener: str = ""  # with `stamp`, all that `heard` depends on
    stamp: tuple[int, int] = (0, 0)
    heard: Heard | None = None
    recordings: dict[Path, Path] = {}  # the index's: each recording and its captions' folder, relative to the index


def stamp_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


class Ledger:
    """The page for one recording, or for the index, among a folder's output."""

    def __init__(self, folder: Path, recording: Path | None = None) -> None:
        self.folder = folder
        # A relative path, so that an archive can be moved or mounted elsewhere.
        name = sha256(os.fsencode(os.path.relpath(recording, folder))).hexdigest()[:20] if recording else "index"
        self._path = folder / FOLDER / f"{name}.json"
        try:
            self.page = Page.model_validate(json.loads(self._path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            self.page = Page()  # which costs a second hearing, and makes every file the user's

    def prepare(self) -> None:
        for folder in self.folder, self._path.parent:
            make_folder(folder, "--out")

    def save(self) -> None:
        # pydantic's own JSON cannot hold a file name that is not UTF-8.
        recordings = {str(path): str(folder) for path, folder in self.page.recordings.items()}
        content = json.dumps(self.page.model_dump() | {"recordings": recordings}).encode()
        if not self._path.exists() or self._path.read_bytes() != content:
            write_whole(self._path, content)

    def publish(self, files: Mapping[str, bytes], overwrite: bool) -> list[Path]:
        """Write these files, and return those that were left alone because the user made or changed them.

        Empty content means that there should be no such file; only one of our own is ever removed.
        """
        self.prepare()
        kept = []
        for name, content in files.items():
            path = self.folder / name
            present = path.read_bytes() if path.exists() else None
            ours = present is None or present == content or sha256(present).hexdigest() == self.page.written.get(name)
            if not content:
                if ours:
                    path.unlink(missing_ok=True)
            elif ours or overwrite:
                if present != content:
                    write_whole(path, content)
                self.page.written[name] = sha256(content).hexdigest()
            else:
                kept.append(path)
        self.save()
        return kept
