"""DRF parsers for the three kinds of body: JSON, a multipart form with one file, and a bare file."""

import io
from typing import Any, NamedTuple

from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request

from keepwell.core import http_requests, limits
from keepwell.core.errors import Invalid
from keepwell.core.files import Incoming
from keepwell.core.shapes import JsonObject
from keepwell.core.storable import read_json, require_storable
from keepwell.writing.documents.uploads import Upload

# Django would replace bytes that are not UTF-8, and so make two users' ids one. This keeps every byte.
_LOSSLESS = "latin-1"


class Body(NamedTuple):
    """What each parser returns, and so what `request.data` is."""

    content: object
    file: Upload | Incoming | None = None


class AlwaysParsedRequest(Request):
    """DRF calls no parser without a Content-Length, which a chunked body lacks. This always gives one the request."""

    @property
    def stream(self) -> Any:
        return self._request


class Negotiation(BaseContentNegotiation):
    """Refuses no request for its Content-Type or Accept header."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        """Returns the first parser that fits both the Content-Type and the inputs of the route's handler."""
        inputs = request.parser_context["view"].route.inputs
        usable = (parser for parser in parsers if parser.needs_input in (None, *inputs))
        return next(parser for parser in usable if parser.media_type in (request.stream.content_type, "*/*"))

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return JSONRenderer(), JSONRenderer.media_type


class JsonParser(BaseParser):
    """Reads JSON whatever the Content-Type says, because curl's default is a form."""

    media_type = "*/*"
    needs_input = None

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        sent = http_requests.content(stream)
        return Body(read_json(sent, field="body") if sent.strip() else {})


class UploadParser(BaseParser):
    media_type = "*/*"
    needs_input = "upload"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        return Body({}, parser_context["view"].open_files.enter_context(http_requests.upload(stream)))


class FormParser(BaseParser):
    media_type = "multipart/form-data"
    needs_input = "file"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        return _read_form(stream)


class _InMemory(MemoryFileUploadHandler):
    """The request's own limit bounds the file, and nothing is left on disk."""

    def handle_raw_input(self, *_args: Any, **_kwargs: Any) -> None:
        self.activated = True


def _read_form(request: HttpRequest) -> Body:
    """Returns the form's fields, of which `metadata` is JSON, and its `file`."""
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
            filename = getattr(value, "name", "")[: limits.ID_CHARACTERS]
            media_type = getattr(value, "content_type", "")[: limits.ID_CHARACTERS]
            require_storable([filename, media_type], ("file",))
            upload = Upload(data, filename, media_type.lower())
        else:
            fields[name] = _value(field, data)
    require_storable(fields)
    return Body(fields, upload)


def _value(field: str, data: bytes) -> object:
    try:
        return read_json(data, field=field) if field == "metadata" else data.decode()
    except UnicodeError:
        raise Invalid.field(field, "is not UTF-8; a file goes in the field `file`") from None
