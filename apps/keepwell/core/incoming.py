"""A file that is too large to hold in memory, on its way in."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from io import BufferedIOBase
from typing import IO, cast


@dataclass(frozen=True)
class Incoming:
    file: IO[bytes]
    """Seekable, and at its start."""
    filename: str = ""
    media_type: str = ""

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.file_digest(cast(BufferedIOBase, self.file), "sha256").hexdigest()
        self.file.seek(0)
        return digest
