"""Finds the files that `ingest` is asked for, and gives each an id that its place decides."""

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
    """Why it is left out, though it lies in a folder that was named."""
    trouble: str = ""

    def read(self, limit: int) -> bytes:
        if self.trouble:
            raise Invalid(self.trouble)
        try:
            # Opening a pipe would wait for ever, and it has no lasting place to be named after.
            if self.path.exists() and not self.path.is_file():
                raise Invalid("It is neither a file nor a folder.")
            with self.path.open("rb") as file:
                require_at_most(os.fstat(file.fileno()).st_size, limit)
                return file.read(limit)
        except OSError as error:
            raise Invalid(f"It cannot be read ({error.strerror}).") from None

    def place(self, root: Path | None) -> Path:
        """Links are followed, so that every way to one file gives one place."""
        real = _real(self.path)
        if root and not real.is_relative_to(_real(root)):
            raise Invalid("It is not inside the folder that --root names.")
        return real.relative_to(_real(root)) if root else real


def require_at_most(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"It has {size:,} bytes; the limit is {limit:,}.")


def id_of(place: Path) -> str:
    """Safe to paste into a shell, and it tells the server nothing of the folders above."""
    return f"{_UNSAFE.sub('_', place.name)[-60:]}-{digest(os.fsencode(place))}"


def title_of(place: Path) -> str:
    return os.fsencode(Path(place.parent.name, place.name)).decode(errors="replace")


def digest(name: bytes) -> str:
    return hashlib.sha256(name).hexdigest()[:12]


def find(paths: Iterable[Path]) -> list[Source]:
    """Each file once, in the order named."""
    found: dict[Path, Source] = {}
    for path in paths:
        for source in _within(path) if os.path.isdir(path) else [Source(path)]:  # noqa: PTH112  (never raises)
            if (real := _real(source.path)) not in found or found[real].skipped:
                found[real] = source
    return list(found.values())


def _within(folder: Path) -> Iterator[Source]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Source(folder, trouble=f"The folder cannot be read ({error.strerror}).")
        return
    for entry in entries:
        path = Path(entry.path)
        # Word keeps a `~$` file beside each document that is open.
        if entry.name.startswith((".", "~$")):
            yield Source(path, skipped="hidden")
        elif entry.is_symlink():
            yield Source(path, skipped="a link")
        elif entry.is_dir():
            yield from _within(path)
        else:
            yield Source(path, skipped="" if path.suffix.lower() in (*BY_SUFFIX, *LINES_SUFFIXES) else "another format")


def _real(path: Path) -> Path:
    # Path.resolve raises on a loop of links.
    return Path(os.path.realpath(path))
