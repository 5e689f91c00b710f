"""The programme log's format, and reading it. docs/programme-log.md describes it."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, Field, JsonValue, TypeAdapter, ValidationError

from kirtand.corpus import Corpus, Line
from kirtand.daemon.stored import Versioned
from kirtand.engine.commands import Command
from kirtand.engine.screen import Mode, Screen, Status
from kirtand.engine.wire import parse_command

LOG_NAME = "log.jsonl"
AUDIO_NAME = "audio.wav"
MAX_ENTRY_CHARACTERS = 4_096
MAX_LOG_BYTES = 8_000_000


class ProgrammeError(ValueError):
    """A programme cannot be read or replayed."""


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


class StoredScreen(BaseModel):
    """A screen without its time and candidates, and with keys for its lines."""

    status: Status = Status.LISTENING
    line: str | None = None
    held: str | None = None
    mode: Mode = Mode.ASSIST
    confirmed: bool = False
    pinned: bool = False
    blanked: bool = False
    paused: bool = False
    waheguru: bool = False

    @classmethod
    def of(cls, screen: Screen) -> Self:
        keys = {"line": screen.line and screen.line.key, "held": screen.held and screen.held.key}
        return cls.model_validate(vars(screen) | keys)

    def find(self, corpus: Corpus, t: float = 0.0) -> Screen:
        line, held = (corpus.line(key) if key else None for key in (self.line, self.held))
        return Screen(t=t, line=line, held=held, **self.model_dump(exclude={"line", "held"}))


class _Entry(BaseModel):
    t: float = Field(ge=0, allow_inf_nan=False)  # the engine's clock, which is also the recording's
    at: AwareDatetime = Field(default_factory=now)


class Started(_Entry, Versioned):
    event: Literal["start"]
    hall: str
    kirtand: str
    model: str  # the start of its file's SHA-256
    screen: StoredScreen


class Showed(_Entry):
    event: Literal["screen"]
    screen: StoredScreen


class Obeyed(_Entry):
    event: Literal["command"]
    by: str
    command: dict[str, JsonValue]

    def find(self, corpus: Corpus) -> Command:
        return parse_command(corpus, self.command.get("command"), self.command)


class Marked(_Entry):
    """From `gap` until `audio` the engine heard nothing. `hole` is audio that it heard and the disk did not take."""

    event: Literal["gap", "audio", "hole", "end"]


Entry = Started | Showed | Obeyed | Marked
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="event")])


def read_entries(path: Path) -> Iterator[Entry]:
    """The whole lines of a log. A power cut may leave part of one at the end."""
    with path.open("rb") as file:
        content = file.read(MAX_LOG_BYTES + 1)
    if len(content) > MAX_LOG_BYTES:
        raise ProgrammeError(f"{path} is larger than {MAX_LOG_BYTES} bytes")
    *lines, last = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read().split("\n")
    for number, line in enumerate([*lines, last] if last.endswith("}") else lines, 1):
        if len(line) > MAX_ENTRY_CHARACTERS:
            raise ProgrammeError(f"{path}, line {number} is longer than {MAX_ENTRY_CHARACTERS} characters")
        try:
            if number == 1:
                Versioned.model_validate_json(line).check_version(path)
            if line.strip():
                yield _ENTRY.validate_json(line)
        except ValidationError as error:
            if number > len(lines):
                return
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"]))
            raise ProgrammeError(f"{path}, line {number}: {field and field + ': '}{problem['msg']}") from None


@dataclass(frozen=True)
class Programme:
    folder: Path
    start: Started
    entries: list[Entry]
    screens: list[Screen]
    commands: list[tuple[float, str, Command]]  # when, by whom, and what

    @property
    def audio(self) -> Path | None:
        return self.folder / AUDIO_NAME if (self.folder / AUDIO_NAME).is_file() else None

    @property
    def end_s(self) -> float:
        return self.entries[-1].t


def _folder(path: Path) -> Path:
    return path.parent if path.name in (LOG_NAME, AUDIO_NAME) else path


def is_programme(path: Path) -> bool:
    """Whether this is a programme's folder, or one of the two files in it."""
    return (_folder(path) / LOG_NAME).is_file()


def read_programme(corpus: Corpus, path: Path) -> Programme:
    if not is_programme(path):
        raise ProgrammeError(f"{path} is not a programme: it has no {LOG_NAME}")
    folder = _folder(path)
    entries = list(read_entries(folder / LOG_NAME))
    if not entries or not isinstance(entries[0], Started):
        raise ProgrammeError(f"{folder / LOG_NAME} does not begin with a start event")
    try:
        screens = [entry.screen.find(corpus, entry.t) for entry in entries if isinstance(entry, Started | Showed)]
        commands = [(entry.t, entry.by, entry.find(corpus)) for entry in entries if isinstance(entry, Obeyed)]
    except ValueError as error:
        raise ProgrammeError(f"{folder / LOG_NAME}: {error}") from error
    return Programme(folder, entries[0], entries, screens, commands)


def programme_folders(root: Path) -> list[Path]:
    """Oldest first. They are numbered, since a box with no network may have any date."""
    return sorted(path for path in root.glob("*") if re.fullmatch(r"[0-9]{6}-[0-9-]{10}", path.name) and path.is_dir())


@dataclass(frozen=True)
class Sung:
    at: datetime  # when the shabad was first shown
    line: Line  # the last of its lines that was shown
    programme: Path


def days_shabads(corpus: Corpus, root: Path, day: date) -> Iterator[Sung | ValueError | OSError]:
    """The shabads shown that day, in order, and the fault in each log that could not be read to its end."""
    for folder in programme_folders(root):
        sung: list[Sung] = []
        try:
            # A programme is shorter than a day, so it began on this one or the one before.
            if not 0 <= (day - date.fromisoformat(folder.name[7:])).days <= 1:
                continue
            for entry in read_entries(folder / LOG_NAME):
                if isinstance(entry, Started | Showed) and entry.screen.line and entry.at.date() == day:
                    line = corpus.line(entry.screen.line)
                    at = sung.pop().at if sung and sung[-1].line.shabad == line.shabad else entry.at
                    sung.append(Sung(at, line, folder))
        except (ValueError, OSError) as error:
            yield error
        yield from sung
