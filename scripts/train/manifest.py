"""A manifest says where audio comes from, under what licence, and what it is good for."""

import csv
import json
import subprocess
import tomllib
from enum import StrEnum
from pathlib import Path
from string import Template
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kirtand.bench.files import bad_field, read_text

Pattern = Annotated[str, Field(pattern=r"^[^/.]")]  # a glob, below the source's folder


class Kind(StrEnum):
    KIRTAN = "kirtan"  # a Gurdwara's own, labelled by `label`
    SUNG = "sung"
    PAATH = "paath"
    CHANT = "chant"
    SPEECH = "speech"  # also makes the crowd
    MUSIC = "music"  # instruments alone; also makes the accompaniment
    LYRICS = "lyrics"  # no audio, but text files with the words of the songs


class Transcripts(BaseModel):
    """A table of what each file says: tab-separated with a header, or a JSON list. The defaults suit Common Voice."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    table: Path
    file: str = "$path"  # each is filled in from a row's columns
    text: str = "$sentence"

    def read(self, folder: Path) -> dict[Path, str]:
        path = folder / self.table
        with path.open(encoding="utf-8-sig", newline="") as table:
            try:
                tabbed = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
                rows = json.load(table) if path.suffix.lower() == ".json" else tabbed
                return {folder / Template(self.file).substitute(r): Template(self.text).substitute(r) for r in rows}
            except KeyError as error:
                raise ValueError(f"{path} has no column {error}") from error
            except (ValueError, TypeError, RecursionError, csv.Error) as error:
                raise ValueError(f"{path} is not a table of transcripts: {error}") from error


class Source(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    folder: Path
    kind: Kind
    licence: str = Field(min_length=1)
    files: list[Pattern] = Field(min_length=1)
    without: list[Pattern] = []  # those of the files that are not used at all
    held_out: list[Pattern] = []  # and those that are only measured
    transcripts: Transcripts | None = None
    git: str | None = Field(None, pattern=r"^(https|file)://")
    commit: str | None = Field(None, pattern=r"^[0-9a-f]{7,40}$")

    def matching(self, patterns: list[str]) -> set[Path]:
        found: set[Path] = set()
        for pattern in patterns:
            if not (matches := set(self.folder.glob(pattern))):
                raise ValueError(f"nothing in {self.folder} matches {pattern!r}")
            found |= matches
        return found

    def paths(self) -> list[Path]:
        return sorted(self.matching(self.files) - self.matching(self.without))


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1]
    source: list[Source] = Field(min_length=1)


def read_manifest(path: Path, downloads: Path) -> list[Source]:
    """The sources, each with its folder placed: under `downloads` if it comes from git, or else beside the manifest."""
    try:
        sources = Manifest.model_validate(tomllib.loads(read_text(path))).source
    except ValidationError as error:
        raise bad_field(path, error) from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not TOML: {error}") from error
    return [s.model_copy(update={"folder": (downloads if s.git else path.parent) / s.folder}) for s in sources]


def download(source: Source) -> None:
    """Clone a source at its commit, unless its folder is there already."""
    folder = source.folder
    if source.git is None or folder.exists():
        return
    partial = folder.with_name(folder.name + ".partial")
    steps = [] if partial.exists() else [["clone", "--no-checkout", "--filter=blob:none", source.git, str(partial)]]
    for step in [*steps, ["-C", str(partial), "checkout", "--force", "--detach", source.commit or "HEAD"]]:
        done = subprocess.run(["git", *step], capture_output=True, text=True, check=False)
        if done.returncode:
            raise OSError(f"{source.git} could not be downloaded: {done.stderr.strip()}")
    partial.rename(folder)
