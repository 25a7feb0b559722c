"""Passes an ASGI request to Django's WSGI application on a pool of threads, and sends the reply back."""

import asyncio
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from io import BytesIO, RawIOBase
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from a2wsgi.wsgi import build_environ
from django.core.wsgi import get_wsgi_application
from django.http import UnreadablePostError

THREADS = 64
# A client that stops sending its body occupies a thread, so it is dropped after this long.
SILENCE_SECONDS = 30
_SMALL_BYTES = 16 * 1024

_django = cast(Any, get_wsgi_application())
_streaming = WSGIMiddleware(_django, workers=THREADS)


class _TruncatedBody(RawIOBase):
    """Stands in for a body that did not arrive whole, so that Django fails on reading it."""

    def readinto(self, _buffer: Any) -> int:
        raise UnreadablePostError


async def serve(scope: Any, receive: Any, send: Any) -> None:
    if not _is_small_call(scope):
        await _streaming(scope, partial(_more_body, receive), send)
        return
    # Streaming wakes the thread and the loop four times more, which a small call has no need of.
    environ = build_environ(scope, await _whole_body(receive))
    loop = asyncio.get_running_loop()
    messages = await loop.run_in_executor(_streaming.executor, copy_context().run, _whole_reply, environ)
    for message in messages:
        await send(message)


def _is_small_call(scope: Any) -> bool:
    """Returns whether the body is small and the reply can be buffered. No POST to the API is answered with a file."""
    length = dict(scope["headers"]).get(b"content-length", b"")
    return scope["method"] == "POST" and scope["path"].startswith("/v1/") and 0 < int(length or 0) <= _SMALL_BYTES


async def _whole_body(receive: Any) -> Any:
    body = b""
    more = True
    try:
        while more:
            message = await _more_body(receive)
            body += message.get("body", b"")
            more = message.get("more_body", False)
    except UnreadablePostError:
        return _TruncatedBody()
    return BytesIO(body)


async def _more_body(receive: Any) -> Any:
    """Raises if the client disconnects or stalls. a2wsgi would treat what has arrived so far as the whole body."""
    with suppress(TimeoutError):
        async with asyncio.timeout(SILENCE_SECONDS):
            message = await receive()
            if message["type"] != "http.disconnect":
                return message
    raise UnreadablePostError


def _whole_reply(environ: Any) -> list[dict[str, Any]]:
    start: dict[str, Any] = {"type": "http.response.start"}

    def start_response(status: str, headers: list[tuple[str, str]]) -> None:
        start["status"] = int(status[:3])
        start["headers"] = [(name.lower().encode(), value.strip().encode("latin-1")) for name, value in headers]

    response = _django(environ, start_response)
    try:
        body = b"".join(response)
    finally:
        response.close()
    return [start, {"type": "http.response.body", "body": body}]
