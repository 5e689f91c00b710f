"""Files in the state directory, written so that pulling the plug is a safe way to switch off."""

import fcntl
import json
import logging
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, JsonValue, TypeAdapter, ValidationError

from kirtand.atomic import replacing

FORMAT_VERSION = 1
MAX_BYTES = 262_144
_OBJECT = TypeAdapter(dict[str, JsonValue])

log = logging.getLogger(__name__)


class Versioned(BaseModel):
    format_version: int

    def check_version(self, path: Path) -> None:
        if self.format_version != FORMAT_VERSION:
            raise ValueError(f"{path} has format {self.format_version}, and this kirtand reads only {FORMAT_VERSION}")


Value = TypeVar("Value", bound=Versioned)


def _sealed(document: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """With a checksum of the rest, since a damaged file may still be good JSON."""
    rest = {key: value for key, value in document.items() if key != "crc32"}
    return {**rest, "crc32": zlib.crc32(json.dumps(rest, sort_keys=True).encode())}


def _write_privately(path: Path, content: bytes) -> None:
    """After a crash or a power cut the file is whole, with the old content or the new."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        # The draft's name is fixed so that crashes leave no litter, and so two daemons must take turns.
        fcntl.flock(folder, fcntl.LOCK_EX)
        with replacing(path, path.with_name(f"{path.name}.new")) as draft:
            draft.touch(0o600)
            draft.write_bytes(content)
        os.fsync(folder)
    finally:
        os.close(folder)


class StoredFile(Generic[Value]):
    """A value kept in two copies, since SD cards also damage files that were written properly.

    Setting `value` touches no disk. It stays due until a `flush` succeeds, so a full disk only delays it.
    """

    def __init__(self, path: Path, kind: type[Value]) -> None:
        self._copies = [path, path.with_name(f"{path.name}.copy")]
        self._damaged: list[Path] = []
        values = [self._read(copy, kind) for copy in self._copies]
        self.value = values[0] or values[1]
        self.lost = self.value is None and bool(self._damaged)
        self._written = self.value if values[0] == values[1] else None

    def _read(self, path: Path, kind: type[Value]) -> Value | None:
        try:
            with path.open("rb") as file:
                document = _OBJECT.validate_json(file.read(MAX_BYTES))
            if document == _sealed(document):
                Versioned.model_validate(document).check_version(path)
                return kind.model_validate(document)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except PermissionError as error:
            raise PermissionError(f"{path} cannot be read: run this with sudo") from error
        except (OSError, ValidationError):
            pass
        log.warning("%s is damaged", path)
        self._damaged.append(path)
        return None

    @property
    def due(self) -> bool:
        return self.value != self._written

    def flush(self) -> None:
        value = self.value
        if value is None or value == self._written:
            return
        while self._damaged:
            path = self._damaged.pop()
            with suppress(OSError):
                path.replace(path.with_name(f"{path.name}.damaged"))
        content = json.dumps(_sealed(value.model_dump(mode="json")), indent=2).encode()
        for path in self._copies:
            _write_privately(path, content)
        self._written = value
