"""Finds the files that `ingest` is asked for, and gives each an id that is derived from its path."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from keepwell.core.errors import Invalid, TooLarge
from keepwell.writing.documents.formats.reading import BY_SUFFIX

LINES_SUFFIXES = (".jsonl", ".ndjson")
_UNSAFE = re.compile(r"[^\w.-]+")


@dataclass(frozen=True)
class Source:
    path: Path
    skipped: str = ""
    """This says why a file in a named folder is left out, if it is."""
    error_message: str = ""

    def read(self, limit: int) -> bytes:
        if self.error_message:
            raise Invalid(self.error_message)
        try:
            # Opening a pipe would wait for ever, and it has no lasting path to derive an id from.
            if self.path.exists() and not self.path.is_file():
                raise Invalid("It is neither a file nor a folder.")
            with self.path.open("rb") as file:
                require_at_most(os.fstat(file.fileno()).st_size, limit)
                return file.read(limit)
        except OSError as error:
            raise Invalid(f"It cannot be read ({error.strerror}).") from None

    def identifying_path(self, root: Path | None) -> Path:
        """Returns the path that identifies the file. Links are followed, so that each file has only one."""
        real = _real(self.path)
        if root and not real.is_relative_to(_real(root)):
            raise Invalid("It is not inside the folder that --root names.")
        return real.relative_to(_real(root)) if root else real


def require_at_most(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"It has {size:,} bytes; the limit is {limit:,}.")


def id_of(path: Path) -> str:
    """Returns an id that is safe to paste into a shell, and tells the server nothing of the folders above."""
    return f"{_UNSAFE.sub('_', path.name)[-60:]}-{digest(os.fsencode(path))}"


def title_of(path: Path) -> str:
    return os.fsencode(Path(path.parent.name, path.name)).decode(errors="replace")


def digest(name: bytes) -> str:
    return hashlib.sha256(name).hexdigest()[:12]


def find(paths: Iterable[Path]) -> list[Source]:
    """Returns each file once, in the order named."""
    found: dict[Path, Source] = {}
    for path in paths:
        is_folder = os.path.isdir(path)  # noqa: PTH112  (never raises)
        sources = _walk(path) if is_folder else [Source(path)]
        for source in sources:
            real = _real(source.path)
            if real not in found or found[real].skipped:
                found[real] = source
    return list(found.values())


def _walk(folder: Path) -> Iterator[Source]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Source(folder, error_message=f"The folder cannot be read ({error.strerror}).")
        return
    for entry in entries:
        path = Path(entry.path)
        # Word keeps a `~$` file beside each document that is open.
        if entry.name.startswith((".", "~$")):
            yield Source(path, skipped="hidden")
        elif entry.is_symlink():
            yield Source(path, skipped="a link")
        elif entry.is_dir():
            yield from _walk(path)
        else:
            yield Source(path, skipped="" if path.suffix.lower() in (*BY_SUFFIX, *LINES_SUFFIXES) else "another format")


def _real(path: Path) -> Path:
    # Path.resolve raises on a loop of links.
    return Path(os.path.realpath(path))
