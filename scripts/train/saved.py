"""Checkpoints and teachers on disk."""

import pickle
from pathlib import Path
from typing import Any

import torch

from kirtand.atomic import replacing

_FORMAT_VERSION = 1


def save_whole(path: Path, kind: str, contents: dict[str, Any]) -> None:
    with replacing(path, path.with_suffix(".partial")) as draft:
        torch.save({"format": (kind, _FORMAT_VERSION), **contents}, draft)


def load_saved(path: Path, kind: str) -> dict[str, Any]:
    try:
        saved = torch.load(path, "cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise ValueError(f"{path} is damaged, or is not a {kind}") from error
    if not isinstance(saved, dict) or saved.get("format") != (kind, _FORMAT_VERSION):
        raise ValueError(f"{path} is not a {kind} of format version {_FORMAT_VERSION}")
    return saved
