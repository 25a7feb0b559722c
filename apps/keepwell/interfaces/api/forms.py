"""Reads a multipart form that carries one file."""

import io
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParser, MultiPartParserError

from keepwell.core import http_requests, limits
from keepwell.core.errors import Invalid
from keepwell.core.shapes import JsonObject
from keepwell.core.storable import read_json, require_storable
from keepwell.writing.documents.uploads import Upload

MEDIA_TYPE = "multipart/form-data"
# Django would replace bytes that are not UTF-8, and so make two users' ids one. This keeps every byte.
_LOSSLESS = "latin-1"


class _InMemory(MemoryFileUploadHandler):
    """The request's own limit bounds the file, and nothing is left on disk."""

    def handle_raw_input(self, *_args: Any, **_kwargs: Any) -> None:
        self.activated = True


def form(request: HttpRequest) -> tuple[JsonObject, Upload | None]:
    """Its fields, of which `metadata` is JSON, and its `file`."""
    sent = http_requests.content(request)
    boundary = (request.content_params or {}).get("boundary", "")
    if not boundary or f"--{boundary}--".encode() not in sent:
        raise Invalid.field("body", "is not a whole multipart form: its closing boundary is missing")
    headers = {**request.META, "CONTENT_LENGTH": len(sent)}
    try:
        texts, files = MultiPartParser(headers, io.BytesIO(sent), [_InMemory()], _LOSSLESS).parse()
    except (MultiPartParserError, SuspiciousOperation):
        raise Invalid.field("body", "is not a valid multipart form, or has too much beside its file") from None
    fields: JsonObject = {}
    upload = None
    for name, values in [*texts.lists(), *files.lists()]:
        field = name[: limits.ID_CHARACTERS]
        value = values[0]
        if len(values) > 1 or name in fields or (name == "file" and upload):
            raise Invalid.field(field, "is given more than once")
        data = value.encode(_LOSSLESS) if isinstance(value, str) else value.read()
        if name == "file":
            described = [getattr(value, about, "")[: limits.ID_CHARACTERS] for about in ("name", "content_type")]
            require_storable(described, ("file",))
            upload = Upload(data, described[0], described[1].lower())
        else:
            fields[name] = _value(field, data)
    require_storable(fields)
    return fields, upload


def _value(field: str, data: bytes) -> object:
    try:
        return read_json(data, field=field) if field == "metadata" else data.decode()
    except UnicodeError:
        raise Invalid.field(field, "is not UTF-8; a file goes in the field `file`") from None
