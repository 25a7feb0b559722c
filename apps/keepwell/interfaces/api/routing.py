"""Declares routes, and does what all of them share: authenticate, parse, enter the workspace, reply once.

A handler takes the actor, then by name the path's parts and, if it annotates them, a `body`, a `query`, a `file`
from a form, or an `upload` that is the whole body.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Generic, TypeVar, cast, get_type_hints
from uuid import UUID

from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from pydantic import BaseModel, Field

from keepwell.billing.metering import rate_limits
from keepwell.core import http_requests, limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid, NotFound
from keepwell.core.files import Incoming, download
from keepwell.core.paging import Page
from keepwell.core.shapes import Shape, parse
from keepwell.core.storable import require_storable
from keepwell.interfaces.api import forms
from keepwell.operations import control
from keepwell.operations.idempotency import Reply, once
from keepwell.operations.shown import ShownOperation
from keepwell.store.memories.quotes import shown_without_deleted
from keepwell.workspaces.projects.authentication import caller
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.writing.documents.uploads import Upload

T = TypeVar("T", bound=BaseModel)
M = TypeVar("M", bound=Model)
Answer = BaseModel | tuple[int, BaseModel]
H = TypeVar("H", bound=Callable[..., Answer])

EXAMPLE_ID = "7d2f4c1e-5b0a-4c53-9f3e-2a6b8c9d0e1f"


class Listed(BaseModel, Generic[T]):
    results: list[T]
    next_cursor: str | None

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__}Page"


def listed(page: Page[M], show: Callable[[M], T]) -> Listed[T]:
    return Listed(results=[show(row) for row in page.rows], next_cursor=page.next_cursor)


class Attachment(BaseModel):
    """A reply that is a file."""

    filename: str
    file: Any
    """Open for reading bytes. It is streamed, and then closed."""


class Waiting(Shape):
    wait: Annotated[float, Field(ge=0, le=limits.WAIT_SECONDS)] = 0
    """Reply as soon as the operation ends, or after this many seconds."""


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    role: Role
    handler: Callable[..., Answer]
    replies: Mapping[int, type[BaseModel]]
    example: object
    writes: bool

    @cached_property
    def inputs(self) -> dict[str, Any]:
        return {name: shape for name, shape in get_type_hints(self.handler).items() if name not in ("actor", "return")}

    @property
    def starts_operation(self) -> bool:
        return self.replies.get(202) is ShownOperation

    @property
    def query_shape(self) -> type[BaseModel]:
        shape: type[BaseModel] = self.inputs.get("query", Waiting if self.starts_operation else Shape)
        return shape

    def serve(self, request: HttpRequest, parts: Mapping[str, str]) -> HttpResponseBase:
        actor = rate_limits.admit(caller(request))
        actor.require(self.role, "This route")
        if "upload" in self.inputs:
            with http_requests.upload(request) as upload:
                return self._answer(request, actor, parts, {}, upload)
        if "file" in self.inputs and request.content_type == forms.MEDIA_TYPE:
            return self._answer(request, actor, parts, *forms.form(request))
        return self._answer(request, actor, parts, http_requests.body(request), None)

    def _answer(
        self,
        request: HttpRequest,
        actor: Actor,
        parts: Mapping[str, str],
        sent_body: object,
        file: Upload | Incoming | None,
    ) -> HttpResponseBase:
        sent_query = http_requests.parameters(request)
        query = parse(self.query_shape, sent_query)
        given = {"query": query, "file": file, "upload": file, "body": parse(self.inputs.get("body", Shape), sent_body)}
        given |= {name: _path_part(name, self.inputs[name], part) for name, part in parts.items()}
        key = http_requests.idempotency_key(request) if self.writes else None

        def handle() -> Answer:
            return self.handler(actor, **{name: given[name] for name in self.inputs})

        def run() -> Reply:
            answer = handle()
            status, shown = answer if isinstance(answer, tuple) else (next(iter(self.replies)), answer)
            return Reply(status, shown.model_dump_json().encode())

        with in_workspace(actor.workspace_id):
            if self.replies.get(200) is Attachment:
                attachment = cast(Attachment, handle())
                return download(attachment.filename, attachment.file)
            sent = [{name: value for name, value in sent_query.items() if name != "wait"}, sent_body]
            sent += [[file.sha256, file.filename, file.media_type]] if file else []
            reply = (
                once(actor, route=f"{self.method} {request.path}", key=key, request=sent, write=run) if key else run()
            )
            body = (
                _waited(actor, reply, query.wait)
                if self.starts_operation and isinstance(query, Waiting)
                else reply.body
            )
        headers = {"Cache-Control": "no-store"} | ({"Idempotent-Replayed": "true"} if reply.replayed else {})
        return HttpResponse(body, status=reply.status, content_type="application/json", headers=headers)


ROUTES: list[Route] = []


def route(
    where: str, role: Role, replies: Mapping[int, type[BaseModel]], *, example: object = None, reads: bool = False
) -> Callable[[H], H]:
    """`where` is a method and a path under /v1. The first reply is the usual one. `reads` marks a POST that does."""
    method, path = where.split()

    def register(handler: H) -> H:
        ROUTES.append(Route(method, path, role, handler, replies, example, writes=method != "GET" and not reads))
        return handler

    return register


def _path_part(name: str, kind: object, part: str) -> Any:
    if kind is str:
        require_storable(part, (name,))
        if len(part) > limits.ID_CHARACTERS:
            raise Invalid.field(name, f"may have at most {limits.ID_CHARACTERS} characters")
    try:
        return UUID(part) if kind is UUID else part
    except ValueError:
        raise NotFound("There is no such record.") from None


def _waited(actor: Actor, reply: Reply, wait: float) -> bytes:
    """This comes after the commit, since no worker can see the operation before."""
    if not wait:
        return reply.body
    operation = control.get(actor, UUID(json.loads(reply.body)["id"]), wait=wait)
    return shown_without_deleted([operation])[0].model_dump_json().encode()
