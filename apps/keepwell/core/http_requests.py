"""Reads the query and the body of a request."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any
from urllib.parse import parse_qsl

from django.http import HttpRequest

from keepwell.core import limits
from keepwell.core.database import give_back_connection
from keepwell.core.errors import Invalid
from keepwell.core.files import Incoming
from keepwell.core.storable import require_storable


def parameters(request: HttpRequest, *, repeatable: Collection[str] = ()) -> dict[str, str]:
    """Returns the query's parameters. Only `repeatable` ones may be given twice; their values are joined by commas."""
    # request.GET would replace bytes that are not UTF-8, and so could make two users' ids the same.
    try:
        pairs = parse_qsl(request.META.get("QUERY_STRING", ""), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise Invalid("The query string is not UTF-8.") from None
    found: dict[str, str] = {}
    for name, value in pairs:
        if name in repeatable:
            continue
        if name in found:
            raise Invalid.field(name[: limits.ID_CHARACTERS], "is given more than once")
        found[name] = value
    for name in repeatable:
        if values := [value for given, value in pairs if given == name]:
            found[name] = ",".join(values)
    require_storable(found)
    return found


def content(request: HttpRequest, *, limit: int | None = None) -> bytes:
    limit = limit or limits.REQUEST_BYTES
    require_length_within(request, limit)
    sent: bytes = _stream(request).read(limit + 1)
    limits.require_within(len(sent), limit, field="body", unit="bytes or more")
    return sent


@contextmanager
def upload(request: HttpRequest) -> Iterator[Incoming]:
    """Copies the body to a temporary file that has no name, and yields that."""
    require_length_within(request, limits.TRANSFER_BYTES)
    if request.content_type == "multipart/form-data":
        raise Invalid.field("body", "must be the file itself, not a form: use `curl --data-binary @FILE`")
    stream = _stream(request)
    with tempfile.TemporaryFile() as file:
        while piece := stream.read(2**16):
            file.write(piece)
            limits.require_within(file.tell(), limits.TRANSFER_BYTES, field="body", unit="bytes or more")
        if file.tell() < stated_length(request):
            raise Invalid.field("body", "ended before its Content-Length")
        file.seek(0)
        yield Incoming(file, media_type=request.content_type or "")


def _stream(request: HttpRequest) -> Any:
    chunked = "HTTP_TRANSFER_ENCODING" in request.META
    if (chunked or stated_length(request)) and not isinstance(request.META["wsgi.input"], BytesIO):
        give_back_connection()  # A slow sender must not hold a database connection.
    # Django takes a chunked body, which states no length, for an empty one.
    return request.META["wsgi.input"] if chunked else request


def stated_length(request: HttpRequest) -> int:
    length = request.META.get("CONTENT_LENGTH") or "0"
    return int(length) if length.isdecimal() else 0


def require_length_within(request: HttpRequest, limit: int) -> None:
    limits.require_within(stated_length(request), limit, field="body", unit="bytes")


def idempotency_key(request: HttpRequest) -> str | None:
    key: str | None = request.META.get("HTTP_IDEMPOTENCY_KEY")
    if key is not None and not 0 < len(key) <= limits.ID_CHARACTERS:
        raise Invalid.field("Idempotency-Key", f"must have 1 to {limits.ID_CHARACTERS} characters")
    return key
