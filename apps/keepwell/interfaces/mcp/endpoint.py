"""The ASGI application at /mcp. Django's middleware does not run here, so it admits each request itself."""

import pydantic_core
from django.http import HttpRequest
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types import INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from keepwell.billing.metering import rate_limits
from keepwell.core import limits
from keepwell.core.errors import Invalid, KeepwellError
from keepwell.core.http_errors import headers_for, request_id
from keepwell.core.storable import read_json, require_few_values
from keepwell.interfaces.mcp import admission
from keepwell.interfaces.mcp.server import server
from keepwell.interfaces.mcp.threads import in_thread
from keepwell.workspaces.projects.authentication import caller

_NOT_JSON = "not_json"


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope, receive)
    # Authentication and error logging take a Django request, so this one carries the key and the request id.
    django_request = HttpRequest()
    django_request.META["HTTP_AUTHORIZATION"] = request.headers.get("authorization", "")

    async def reply(message: Message) -> None:
        if message["type"] == "http.response.start":
            ours = [(b"x-request-id", request_id(django_request).encode()), (b"cache-control", b"no-store")]
            message = {**message, "headers": [*message["headers"], *ours]}
        await send(message)

    try:
        admission.require_own_site(request.headers)
        key = await in_thread(django_request, lambda: rate_limits.admit(caller(django_request)))
        actor = admission.actor_for(key, request)
        body = await _body(request)
    except KeepwellError as error:
        await _refusal(error, django_request)(scope, receive, reply)
        return
    except ClientDisconnect:
        return
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    # Nothing outlives a request, so each has a manager of its own, and the web server needs no lifespan.
    manager = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=limits.REQUEST_BYTES
    )
    async with manager.run():
        await manager.handle_request(
            {**scope, "state": {"actor": actor, "django_request": django_request}}, replay, reply
        )


async def _body(request: Request) -> bytes:
    """Reads and checks the body. The SDK would refuse the same bodies, but without saying why."""
    stated = int(request.headers.get("content-length", 0))
    limits.require_within(stated, limits.REQUEST_BYTES, field="body", unit="bytes")
    body = bytearray()
    async for piece in request.stream():
        body += piece
        limits.require_within(len(body), limits.REQUEST_BYTES, field="body", unit="bytes or more")
    if body:
        _require_json(bytes(body))
    return bytes(body)


def _require_json(body: bytes) -> None:
    require_few_values(body, field="body")
    try:
        pydantic_core.from_json(body)
    except ValueError as error:
        try:
            read_json(body, field="body")  # Its error names the field that holds a lone surrogate
        except Invalid as named:
            raise Invalid(named.detail, code=_NOT_JSON) from None
        raise Invalid(f"body: is not valid JSON in UTF-8 ({error})", code=_NOT_JSON) from None


def _refusal(error: KeepwellError, django_request: HttpRequest) -> JSONResponse:
    """Returns a JSON-RPC error and not a problem document, since that is what MCP clients show."""
    if error.status >= 500:
        code = INTERNAL_ERROR
    elif error.code == _NOT_JSON:
        code = PARSE_ERROR
    else:
        code = INVALID_REQUEST
    shown = {
        "code": code,
        "message": error.detail,
        "data": {"code": error.code, "request_id": request_id(django_request)},
    }
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": shown}, error.status, headers_for(error))
