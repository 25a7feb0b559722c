"""Opens the files of uploads and downloads in such a way that a retry can start again from the beginning."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from uuid import uuid4

Source = str | os.PathLike[str] | bytes | IO[bytes]
Target = str | os.PathLike[str] | IO[bytes]


def name_of(source: Source) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(name).name.encode(errors="replace").decode() if isinstance(name, str | os.PathLike) else "upload"


@contextmanager
def reading(source: Source) -> Iterator[IO[bytes]]:
    if isinstance(source, io.TextIOBase):
        raise TypeError("Open the file in binary mode, with 'rb'.")
    if isinstance(source, bytes):
        yield io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as opened, reading(opened) as file:
            yield file
    elif source.seekable():
        yield source
    else:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            yield copy


@contextmanager
def writing(target: Target) -> Iterator[IO[bytes]]:
    """Yields a file to download into. The target gets the whole download, or stays as it was."""
    if not isinstance(target, str | os.PathLike):
        with tempfile.TemporaryFile() as file:
            yield file
            file.seek(0)
            shutil.copyfileobj(file, target)
    elif Path(target).exists() and not Path(target).is_file():  # a pipe or a device must not be replaced
        with Path(target).open("wb") as opened, writing(opened) as copy:
            yield copy
    else:
        path = Path(target).resolve()
        partial = path.with_name(f".keepwell-{uuid4().hex}.part")
        try:
            partial.touch(0o600)
            with partial.open("wb") as opened:
                yield opened
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
