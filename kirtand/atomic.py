"""Replacing a file so that stopping at any moment leaves the old one or the new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, draft: Path | None = None) -> Iterator[Path]:
    """Gives a path to write, which takes the place of `path` if the block ends well, and is deleted if not.

    A kill leaves the draft behind. One with a fixed name is reused next time, but allows only one writer at once.
    """
    draft = draft or path.with_name(f".kirtand-{os.urandom(6).hex()}.part")
    try:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
