"""Users' files on their way in and out, which are too large to hold in memory."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from io import BufferedIOBase
from typing import IO, cast

from django.http import FileResponse

from keepwell.core.database import give_back_connection


@dataclass(frozen=True)
class Incoming:
    """An uploaded file."""

    file: IO[bytes]
    """Seekable, and at its start."""
    filename: str = ""
    media_type: str = ""

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.file_digest(cast(BufferedIOBase, self.file), "sha256").hexdigest()
        self.file.seek(0)
        return digest


def download(filename: str, file: IO[bytes]) -> FileResponse:
    """The file is streamed, and then closed. No browser shows or runs it."""
    name = "".join(letter if letter.isprintable() and letter not in "/\\" else "_" for letter in filename)
    headers = {"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "no-store"}
    response = FileResponse(
        file, as_attachment=True, filename=name, content_type="application/octet-stream", headers=headers
    )
    response.block_size = 2**16
    give_back_connection()  # the receiver sets the pace
    return response
