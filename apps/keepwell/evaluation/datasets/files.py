"""Streams the entries of a benchmark's file, since the largest is 2.7 GB."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import ijson

from keepwell.core.errors import Invalid

ENTRY_CHARACTERS = 100_000_000
_CHUNK_CHARACTERS = 1 << 18
_Peekable = io.BufferedReader | gzip.GzipFile | zipfile.ZipExtFile


def entries(path: Path) -> Iterator[object]:
    """Yields the file's JSON entries, whether they are in a list or follow one another.

    The file may be plain, a .gz, or a .zip of .json files.
    """
    name = path.name.lower()
    if name.endswith((".tar", ".tar.gz", ".tgz")):
        raise Invalid(f"{path.name} is an archive of several benchmarks: unpack it, and name one of its files.")
    try:
        for file in _opened(path):
            yield from _values(file)
    except ijson.JSONError as error:
        # Only the error's first line is shown, since the later ones quote the file.
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise Invalid(f"{path.name} is not valid JSON, or is cut short ({cause.splitlines()[0]}).") from None
    except UnicodeError:
        raise Invalid(f"{path.name} is not Unicode text. If it is compressed, it must end in .gz or .zip.") from None
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise Invalid(f"{path.name} cannot be read: {error}.") from None


def _opened(path: Path) -> Iterator[_Peekable]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            for name in sorted(archive.namelist()):
                if name.lower().endswith(".json") and not name.startswith("__MACOSX/"):
                    with archive.open(name) as member:
                        yield cast(zipfile.ZipExtFile, member)
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file


def _values(file: _Peekable) -> Iterator[object]:
    text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)))
    chunk = text.read(_CHUNK_CHARACTERS).lstrip()
    if chunk.startswith("version https://git-lfs"):
        raise ValueError("it is a Git LFS pointer, so fetch the file itself with `git lfs pull`")
    if not chunk:
        return
    found = ijson.sendable_list()
    entry_length = 0
    parser = ijson.items_coro(found, "item" if chunk[0] == "[" else "", multiple_values=True, use_float=True)
    while chunk:
        parser.send(chunk.encode())
        entry_length = 0 if found else entry_length + len(chunk)
        if entry_length > ENTRY_CHARACTERS:
            raise ValueError(f"an entry is longer than {ENTRY_CHARACTERS:,} characters")
        yield from found
        found.clear()
        chunk = text.read(_CHUNK_CHARACTERS)
    parser.close()
    yield from found
