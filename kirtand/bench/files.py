"""Reading and writing among a user's own files, with errors that name the file and the cause."""

import os
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from kirtand.atomic import replacing

MAX_FILE_MB = 32

Document = TypeVar("Document", bound=BaseModel)


class BadFileError(ValueError):
    """A file is not what its format says."""


def absolute(path: Path) -> Path:
    """Links are kept, so that output goes beside the name that the user gave."""
    return Path(os.path.normpath(path.absolute()))


def readable(name: str | Path) -> str:
    """Old archives hold names that are not UTF-8."""
    return os.fsencode(name).decode(errors="replace")


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """A folder's files of these kinds, by name, without the hidden twins that macOS leaves."""
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder" if folder.exists() else f"{folder} does not exist")
    found = (path for path in folder.iterdir() if path.suffix.lower() in suffixes and not path.name.startswith("."))
    return sorted((path for path in found if path.is_file()), key=lambda path: (path.stem, path.suffix))


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_MB << 20:
            raise BadFileError(f"{path} is over the limit of {MAX_FILE_MB} MB")
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadFileError(f"{path} is not UTF-8 text") from error
    except OSError as error:
        raise type(error)(f"{path} cannot be read: {error.strerror}") from error


def bad_field(where: Path | str, error: ValidationError) -> BadFileError:
    first, *others = error.errors()
    field = ".".join(map(str, first["loc"]))
    more = f" (and {len(others)} more)" if others else ""
    return BadFileError(": ".join(filter(None, [str(where), field, first["msg"].removeprefix("Value error, ")])) + more)


def read_json(path: Path, kind: type[Document]) -> Document:
    try:
        return kind.model_validate_json(read_text(path))
    except ValidationError as error:
        raise bad_field(path, error) from error


def make_folder(folder: Path, option: str) -> None:
    """Done before the work, so that a long run does not end with nowhere to go. `option` is what chooses another."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is a file" if folder.is_file() else error.strerror
        raise type(error)(f"{folder} cannot be written to ({cause}): choose another place with {option}") from error


def write_whole(path: Path, content: bytes) -> None:
    """Stopping at any moment leaves the old file or the new one. Unlike the daemon's state, it is not private."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_json(path: Path, document: BaseModel) -> None:
    write_whole(path, document.model_dump_json(indent=2, exclude_unset=True).encode() + b"\n")
