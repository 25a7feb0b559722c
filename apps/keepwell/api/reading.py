"""Reads the key, query and body of a request."""

from urllib.parse import parse_qsl

from django.http import HttpRequest

from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid, Unauthenticated
from keepwell.core.storable import read_json, require_storable
from keepwell.projects.keys import authenticate


def caller(request: HttpRequest) -> Actor:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated("Send a key, as `Authorization: Bearer kw_...`.")
    return authenticate(secret.strip())


def parameters(request: HttpRequest) -> dict[str, str]:
    # Not request.GET, which turns bytes that are not UTF-8 into another user's id.
    try:
        pairs = parse_qsl(request.META.get("QUERY_STRING", ""), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise Invalid("The query string is not UTF-8.") from None
    found: dict[str, str] = {}
    for name, value in pairs:
        if name in found:
            raise Invalid.field(name[: limits.ID_CHARACTERS], "is given more than once")
        found[name] = value
    require_storable(found)
    return found


def body(request: HttpRequest) -> object:
    """JSON, whatever the Content-Type says: curl's default is a form."""
    sent = content(request)
    return read_json(sent, field="body") if sent.strip() else {}


def content(request: HttpRequest) -> bytes:
    length = request.META.get("CONTENT_LENGTH") or "0"
    limits.require_within(int(length) if length.isdecimal() else 0, limits.REQUEST_BYTES, field="body", unit="bytes")
    return request.read()


def idempotency_key(request: HttpRequest) -> str | None:
    key: str | None = request.META.get("HTTP_IDEMPOTENCY_KEY")
    if key is not None and not 0 < len(key) <= limits.ID_CHARACTERS:
        raise Invalid.field("Idempotency-Key", f"must have 1 to {limits.ID_CHARACTERS} characters")
    return key
