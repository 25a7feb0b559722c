"""Sends a file whose bytes are a user's, so that no browser shows or runs them."""

from typing import IO

from django.http import FileResponse

from keepwell.core.pool import give_back_connection


def download(filename: str, file: IO[bytes]) -> FileResponse:
    """The file is streamed, and then closed."""
    name = "".join(letter if letter.isprintable() and letter not in "/\\" else "_" for letter in filename)
    headers = {"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "no-store"}
    response = FileResponse(
        file, as_attachment=True, filename=name, content_type="application/octet-stream", headers=headers
    )
    response.block_size = 2**16
    give_back_connection()  # the receiver sets the pace
    return response
