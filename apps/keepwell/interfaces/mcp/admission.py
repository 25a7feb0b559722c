"""Decides whom an MCP request acts for. The key and the host application's headers decide, and never the model."""

from dataclasses import replace

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from mcp.shared.inbound import decode_header_value
from starlette.datastructures import Headers
from starlette.requests import Request

from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.errors import Forbidden, Invalid
from keepwell.core.scope import ID_NAMES, Scope
from keepwell.core.storable import require_storable

DEFAULT_USER = "default"

_PREFIX = "X-Keepwell-"
_ID_HEADERS = {_PREFIX + name.replace("_", "-").title(): name for name in ID_NAMES}
_USE_HEADERS = f"Ids go in the headers {', '.join(_ID_HEADERS)}."


def require_own_site(headers: Headers) -> None:
    """Refuses cross-site requests and DNS rebinding."""
    host, _ = split_domain_port(headers.get("host", ""))
    if not (host and validate_host(host, settings.ALLOWED_HOSTS)):
        raise Invalid("The request's Host is not in KEEPWELL_ALLOWED_HOSTS.", code="host_not_allowed")
    ours = [host, *(pattern for pattern in settings.ALLOWED_HOSTS if pattern != "*")]
    for origin in headers.getlist("origin"):
        if not validate_host(split_domain_port(origin.partition("://")[2])[0], ours):
            raise Forbidden("The request's Origin is not in KEEPWELL_ALLOWED_HOSTS.", code="origin_not_allowed")


def actor_for(key: Actor, request: Request) -> Actor:
    """Returns the key's actor as a model, bound to the ids that the headers name."""
    if request.scope["query_string"]:
        raise Invalid(f"/mcp takes no query string. {_USE_HEADERS}")
    named = _scope_from_headers(request.headers)
    if named.user_id or key.bound.user_id or key.closed_to_users:
        return key.as_model(named)
    # Without a user, the call could read any user's memory by its id. The default user is the key's own holder, who
    # has the project record over REST too.
    return replace(key.as_model(replace(named, user_id=DEFAULT_USER)), teammate=True)


def _scope_from_headers(headers: Headers) -> Scope:
    """Refuses any doubtful header, since ignoring it would file one user's memories under the default user."""
    ids = {}
    for sent_name, sent in headers.items():
        header = sent_name.replace("_", "-").title()
        if not header.startswith(_PREFIX):
            continue
        if header not in _ID_HEADERS:
            raise Invalid(f"{header[: limits.ID_CHARACTERS]} is not a known header. {_USE_HEADERS}")
        if _ID_HEADERS[header] in ids:
            raise Invalid.field(header, "is given more than once")
        ids[_ID_HEADERS[header]] = _id(header, sent)
    return Scope(**ids)


def _id(header: str, sent: str) -> str:
    try:
        value = decode_header_value(sent.encode("latin-1").decode())
    except UnicodeDecodeError:
        value = None
    if value is None:
        raise Invalid.field(header, "must be UTF-8, either as it is or in base64, as `=?base64?...?=`")
    if not 0 < len(value) <= limits.ID_CHARACTERS:
        raise Invalid.field(header, f"must have 1 to {limits.ID_CHARACTERS} characters")
    require_storable(value, (header,))
    return value
