"""`kirtand translations`: take English and Punjabi meanings from the Shabad OS database."""

import argparse
import hashlib
import shutil
import tarfile
import zlib
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from kirtand.bench.terminal import say
from kirtand.cli.options import add_config
from kirtand.corpus import load_corpus
from kirtand.corpus.translations import Translations, install
from kirtand.daemon.config import load_config

# The release that our lines come from, so every line's id is in it.
RELEASE_URL = "https://registry.npmjs.org/@shabados/database/-/database-4.8.3.tgz"
RELEASE_SHA256 = "2280880c6a66ff61d6d31d4b60c0b00db50d9f2bb2cb9c47734b8cc0e3f9e27f"
DATABASE_IN_PACKAGE = "package/build/database.sqlite"
MAX_BYTES = 400_000_000
TERMS = """\
The translations come from the Shabad OS database, and each stays under its translator's or publisher's copyright.
Neither Shabad OS nor kirtand can license them to you. This makes a copy for this box alone: ask the owners before you
pass it on or publish it, as in a livestream or a subtitle file.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        default=RELEASE_URL,
        metavar="FILE_OR_URL",
        help="database.sqlite, or the .tgz package that holds it (default: download release 4.8.3, 65 MB)",
    )
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    folder = load_config(args.config).translations_dir
    print(TERMS, flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    # Not in /tmp, which on a small board is memory.
    with TemporaryDirectory(dir=folder) as scratch:
        source = Path(args.source)
        if args.source.lower().startswith(("http://", "https://")):
            source = _download(args.source, Path(scratch, "download.tgz" if _is_package(source) else "download"))
        if not source.is_file():
            raise ValueError(f"there is no file {source}")
        install(load_corpus(), _unpack(source, Path(scratch)) if _is_package(source) else source, folder)
    for language, translator, lines in Translations(folder).credits:
        say(f"{language.title():8} {lines:7,} lines  {translator}")
    print()
    say(f"Installed in {folder}. Choose a translation under Options on the display or the follow page.")
    return 0


def _is_package(path: Path) -> bool:
    return path.suffix.lower() in (".tgz", ".gz")


def _download(url: str, path: Path) -> Path:
    say(f"Downloading {url}")
    digest = hashlib.sha256()
    try:
        with urlopen(url, timeout=30) as response, path.open("wb") as file:
            while piece := response.read(1 << 20):
                digest.update(piece)
                file.write(piece)
                if file.tell() > MAX_BYTES:
                    raise ValueError(f"the download is larger than {MAX_BYTES:,} bytes")
    except (OSError, HTTPException) as error:
        raise OSError(f"cannot download it ({error}); fetch it elsewhere, and give this command the file") from error
    if url == RELEASE_URL and digest.hexdigest() != RELEASE_SHA256:
        raise ValueError("the download is not the release that was expected: its checksum differs")
    return path


def _unpack(package: Path, folder: Path) -> Path:
    database = folder / "database.sqlite"
    try:
        with tarfile.open(package, "r|gz") as archive:
            for member in archive:
                if member.name == DATABASE_IN_PACKAGE and member.isfile() and (packed := archive.extractfile(member)):
                    if member.size > MAX_BYTES:
                        raise ValueError(f"the database in that package is larger than {MAX_BYTES:,} bytes")
                    with database.open("wb") as file:
                        shutil.copyfileobj(packed, file)
                    return database
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise ValueError(f"that is not a whole .tgz package ({error})") from error
    raise ValueError(f"that package does not hold {DATABASE_IN_PACKAGE}")
