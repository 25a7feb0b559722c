"""Declares Mem0's routes, and does what all of them share: authenticate, parse, enter the workspace, answer in JSON.

A handler takes the actor, then by name the path's parts and, if it annotates them, a `body` and a `query`.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar, get_type_hints
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from pydantic_core import to_json

from keepwell.billing.metering import rate_limits
from keepwell.core import http_requests
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import KeepwellError, NotFound
from keepwell.core.http_errors import WrongMethod, explained, headers_for, request_id
from keepwell.core.shapes import JsonObject, Shape, parse
from keepwell.core.storable import require_storable
from keepwell.core.tracing import current_trace
from keepwell.interfaces.mem0.options import Options
from keepwell.operations.idempotency import Reply, once
from keepwell.workspaces.projects.authentication import caller
from keepwell.workspaces.tenants.context import in_workspace

Answer = JsonObject | list[JsonObject] | tuple[int, JsonObject]
H = TypeVar("H", bound=Callable[..., Answer])
Sequel = Callable[[Actor, Any, JsonObject], JsonObject]

_INSTEAD = {
    "exports": "Use /v1/exports, outside /mem0.",
    "summary": "Use /v1/context or /v1/profile, outside /mem0.",
    "profile": "Use /v1/profile, outside /mem0.",
    "organizations": "Projects and their members are managed in Keepwell itself.",
    "memories": "If your client is older than Mem0's v3 routes, upgrade it.",
}


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    pattern: re.Pattern[str]
    role: Role
    handler: Callable[..., Answer]
    writes: bool
    then: Sequel | None

    @cached_property
    def inputs(self) -> dict[str, Any]:
        return {name: shape for name, shape in get_type_hints(self.handler).items() if name not in ("actor", "return")}

    def serve(self, request: HttpRequest, actor: Actor, parts: Mapping[str, str]) -> Reply:
        actor.require(self.role, "This route")
        sent = [http_requests.parameters(request, repeatable=["fields"]), http_requests.body(request)]
        query, body, _ = (_without_identity(actor, one) for one in (*sent, dict(parts)))
        given = {
            "request": request,
            "query": parse(self.inputs.get("query", Shape), query),
            "body": parse(self.inputs.get("body", Shape), body),
            **{name: _path_part(name, self.inputs.get(name), part) for name, part in parts.items()},
        }

        def run() -> Reply:
            answer = self.handler(actor, **{name: given[name] for name in self.inputs})
            status, shown = answer if isinstance(answer, tuple) else (200, answer)
            return Reply(status, to_json(_with_warnings(shown, given["query"], given["body"])))

        key = http_requests.idempotency_key(request) if self.writes else None
        with in_workspace(actor.workspace_id):
            reply = (
                once(actor, route=f"{self.method} {request.path}", key=key, request=sent, write=run) if key else run()
            )
            if self.then:
                return replace(reply, body=to_json(self.then(actor, given["body"], json.loads(reply.body))))
        return reply


ROUTES: list[Route] = []


def route(where: str, role: Role, *, reads: bool = False, then: Sequel | None = None) -> Callable[[H], H]:
    """`where` is a method and a path. `reads` marks a POST that does. `then` revises the reply after the commit."""
    method, path = where.split()
    # A host that ends in a slash doubles one. But a `name` is a caller's id, and every slash in that is its own.
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path.strip("/").replace("/", "/+")) + "/*"
    pattern = "/*" + pattern.replace("/+(?P<name>[^/]+)/*", r"/(?P<name>[\s\S]+)/")

    def register(handler: H) -> H:
        ROUTES.append(
            Route(method, path, re.compile(pattern), role, handler, writes=method != "GET" and not reads, then=then)
        )
        return handler

    return register


@csrf_exempt
def serve(request: HttpRequest, path: str) -> HttpResponse:
    trace = current_trace()
    trace.route = "/mem0"
    try:
        actor = rate_limits.admit(caller(request, schemes=("Token", "Bearer")))
        found, parts = _find(request.method or "", path)
        trace.route += found.path
        reply = found.serve(request, actor, parts)
    except Exception as error:
        return _failure(request, explained(request, error))
    return _response(reply.status, reply.body, {"Idempotent-Replayed": "true"} if reply.replayed else {})


def _find(method: str, path: str) -> tuple[Route, dict[str, str]]:
    matches = {one.method: (one, match.groupdict()) for one in ROUTES if (match := one.pattern.fullmatch(path))}
    if method in matches:
        return matches[method]
    instead = next((hint for word, hint in _INSTEAD.items() if word in path), "")
    problem = f"Keepwell does not offer {method} on this route of Mem0's. {instead}".strip()
    raise (WrongMethod if matches else NotFound)(problem, code="not_offered")


def _with_warnings(shown: JsonObject | list[JsonObject], *sent: object) -> JsonObject | list[JsonObject]:
    if isinstance(shown, list):
        return shown
    warnings = [warning for one in sent if isinstance(one, Options) for warning in one.warnings]
    warnings += shown.pop("warnings", [])
    return shown | {"warnings": warnings} if warnings else shown


def _without_identity(actor: Actor, sent: object) -> object:
    """Clients send back the ids that ping gave them. The key alone decides, so others must not pass unnoticed."""
    if not isinstance(sent, dict):
        return sent
    own = {"org_id": str(actor.workspace_id), "project_id": str(actor.project_id)}
    for name, value in own.items():
        if sent.get(name) not in (None, value):
            raise NotFound(f"This key belongs to another {name}; /v1/ping/ gives its own.")
    return {name: value for name, value in sent.items() if name not in own}


def _path_part(name: str, kind: object, part: str) -> Any:
    require_storable(part, (name,))
    try:
        return UUID(part) if kind is UUID else part
    except ValueError:
        raise NotFound(f"There is no such {name.removesuffix('_id')}.") from None


def _failure(request: HttpRequest, error: KeepwellError) -> HttpResponse:
    """Not a problem document: the Python client shows `detail` only for application/json."""
    shown = {"detail": error.detail, "error": error.detail, "code": error.code, "request_id": request_id(request)}
    return _response(error.status, to_json(shown | error.extras | {"errors": error.fields}), headers_for(error))


def _response(status: int, body: bytes, headers: dict[str, str]) -> HttpResponse:
    headers = headers | {"Cache-Control": "no-store"}
    return HttpResponse(body, status=status, content_type="application/json", headers=headers)
