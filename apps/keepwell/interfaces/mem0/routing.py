"""Declares Mem0's routes, and adds to the shared view what only they do: warnings, and Mem0's form of errors.

Besides the path's parts, a handler may annotate a `body`, a `query` and the `request`.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast
from uuid import UUID

from django.http import HttpResponse
from pydantic_core import to_json
from rest_framework.request import Request

from keepwell.core import http_requests
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import NotFound
from keepwell.core.http_errors import WrongMethod, explained, headers_for, request_id
from keepwell.core.shapes import JsonObject
from keepwell.core.storable import require_storable
from keepwell.core.tracing import current_trace
from keepwell.interfaces.http.access import KeyAuthentication
from keepwell.interfaces.http.parsers import Body
from keepwell.interfaces.http.views import BaseRoute, Inputs, RouteView
from keepwell.interfaces.mem0.options import Options
from keepwell.operations.idempotency import Reply

Answer = JsonObject | list[JsonObject] | tuple[int, JsonObject]
H = TypeVar("H", bound=Callable[..., Answer])
AfterCommit = Callable[[Actor, Any, JsonObject], JsonObject]

_HINTS = {
    "exports": "Use /v1/exports, outside /mem0.",
    "summary": "Use /v1/context or /v1/profile, outside /mem0.",
    "profile": "Use /v1/profile, outside /mem0.",
    "organizations": "Projects and their members are managed in Keepwell itself.",
    "memories": "If your client is older than Mem0's v3 routes, upgrade it.",
}


@dataclass(frozen=True)
class Route(BaseRoute):
    then: AfterCommit | None


ROUTES: list[Route] = []


def route(where: str, role: Role, *, reads: bool = False, then: AfterCommit | None = None) -> Callable[[H], H]:
    """`where` is a method and a path. `then` revises the reply after the commit.

    A route that `reads`, such as a search by POST, ignores an Idempotency-Key.
    """
    method, path = where.split()

    def register(handler: H) -> H:
        ROUTES.append(Route(method, path, role, handler, reads, then))
        return handler

    return register


class TokenAuthentication(KeyAuthentication):
    schemes = ("Token", "Bearer")


class Mem0View(RouteView[Route]):
    authentication_classes = (TokenAuthentication,)
    schema = None  # The OpenAPI schema describes only our own API.

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {"Cache-Control": "no-store"}

    def get_exception_handler(self) -> Callable[..., Any]:
        return _handle_exception

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        current_trace().route = "/mem0"
        super().initial(request)

    def check_permissions(self, request: Request) -> None:
        """A request for a route that we lack is refused here, after it has been authenticated and counted."""
        if request.method not in self.routes:
            hint = next((hint for word, hint in _HINTS.items() if word in request.path_info), "")
            problem = f"Keepwell does not offer {request.method} on this route of Mem0's. {hint}".strip()
            raise (WrongMethod if self.routes else NotFound)(problem, code="not_offered")
        current_trace().route += self.route.path
        super().check_permissions(request)

    def read(self, request: Request) -> tuple[dict[str, str], Body]:
        return http_requests.parameters(request, repeatable=["fields"]), cast(Body, request.data)

    def parse_inputs(self, query: object, body: object, parts: Mapping[str, str]) -> Inputs:
        query = _without_identity(self.actor, query)
        body = _without_identity(self.actor, body)
        return super().parse_inputs(query, body, _without_identity(self.actor, parts))

    def parse_path_part(self, name: str, text: str) -> str | UUID:
        require_storable(text, (name,))
        return super().parse_path_part(name, text)

    def noun_for(self, name: str) -> str:
        return name.removesuffix("_id")

    def render(self, answer: Answer, inputs: Inputs) -> Reply:
        status, shown = answer if isinstance(answer, tuple) else (200, answer)
        return Reply(status, to_json(_with_warnings(shown, inputs["query"], inputs["body"])))

    def after_commit(self, content: bytes, inputs: Inputs) -> bytes:
        then = self.route.then
        return to_json(then(self.actor, inputs["body"], json.loads(content))) if then else content


def _with_warnings(shown: JsonObject | list[JsonObject], *sent: object) -> JsonObject | list[JsonObject]:
    if isinstance(shown, list):
        return shown
    warnings = [warning for one in sent if isinstance(one, Options) for warning in one.warnings]
    warnings += shown.pop("warnings", [])
    return shown | {"warnings": warnings} if warnings else shown


def _without_identity(actor: Actor, sent: object) -> Any:
    """Drops the ids that clients send back from ping. The key alone picks the project, so other ids are refused."""
    if not isinstance(sent, dict):
        return sent
    own = {"org_id": str(actor.workspace_id), "project_id": str(actor.project_id)}
    for name, value in own.items():
        if sent.get(name) not in (None, value):
            raise NotFound(f"This key belongs to another {name}; /v1/ping/ gives its own.")
    return {name: value for name, value in sent.items() if name not in own}


def _handle_exception(exception: Exception, context: dict[str, Any]) -> HttpResponse:
    """Sends no problem document, because Mem0's Python client shows `detail` only for application/json."""
    request = context["request"]
    error = explained(request, exception)
    shown = {"detail": error.detail, "error": error.detail, "code": error.code, "request_id": request_id(request)}
    content = to_json(shown | error.extras | {"errors": error.fields})
    return HttpResponse(content, status=error.status, content_type="application/json", headers=headers_for(error))
