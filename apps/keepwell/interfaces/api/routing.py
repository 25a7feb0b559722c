"""Declares REST routes, and adds to the shared view what only they do: files, page shapes and `?wait=`.

Besides the path's parts, a handler may annotate a `body`, a `query`, a `file` from a form, or an `upload` that is the
whole body.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar
from uuid import UUID

from django.db.models import Model
from django.http import HttpResponseBase
from pydantic import BaseModel, Field
from rest_framework.request import Request

from keepwell.core import limits
from keepwell.core.actor import Role
from keepwell.core.errors import Invalid
from keepwell.core.files import download
from keepwell.core.paging import Page
from keepwell.core.shapes import Shape
from keepwell.core.storable import require_storable
from keepwell.interfaces.http.parsers import Body
from keepwell.interfaces.http.views import BaseRoute, Inputs, RouteView
from keepwell.operations import control
from keepwell.operations.idempotency import Reply
from keepwell.operations.shown import ShownOperation
from keepwell.store.memories.quotes import shown_without_deleted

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
class Route(BaseRoute):
    replies: Mapping[int, type[BaseModel]]
    example: object

    @property
    def starts_operation(self) -> bool:
        return self.replies.get(202) is ShownOperation

    @property
    def query_shape(self) -> type[BaseModel]:
        shape: type[BaseModel] = self.inputs.get("query", Waiting if self.starts_operation else Shape)
        return shape


ROUTES: list[Route] = []


def route(
    where: str, role: Role, replies: Mapping[int, type[BaseModel]], *, example: object = None, reads: bool = False
) -> Callable[[H], H]:
    """`where` is a method and a path under /v1. The first of the `replies` is the usual one.

    A route that `reads`, such as a search by POST, ignores an Idempotency-Key.
    """
    method, path = where.split()

    def register(handler: H) -> H:
        ROUTES.append(Route(method, path, role, handler, reads, replies, example))
        return handler

    return register


class RestView(RouteView[Route]):
    """Its errors are rendered by `problems.handle_exception`, which the settings name."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        # A wrong method gets its 405 without a key, and is not counted.
        if request.method in self.routes:
            super().initial(request)

    def parse_path_part(self, name: str, text: str) -> str | UUID:
        if self.route.inputs[name] is str:
            require_storable(text, (name,))
            if len(text) > limits.ID_CHARACTERS:
                raise Invalid.field(name, f"may have at most {limits.ID_CHARACTERS} characters")
        return super().parse_path_part(name, text)

    def respond(self, inputs: Inputs, query: Mapping[str, str], body: Body) -> HttpResponseBase:
        if self.route.replies.get(200) is Attachment:
            attachment = self.route.call(self.actor, inputs)
            return download(attachment.filename, attachment.file)
        return super().respond(inputs, query, body)

    def render(self, answer: Answer, inputs: Inputs) -> Reply:
        status, shown = answer if isinstance(answer, tuple) else (next(iter(self.route.replies)), answer)
        return Reply(status, shown.model_dump_json().encode())

    def after_commit(self, content: bytes, inputs: Inputs) -> bytes:
        query = inputs["query"]
        if not (self.route.starts_operation and isinstance(query, Waiting) and query.wait):
            return content
        operation = control.get(self.actor, UUID(json.loads(content)["id"]), wait=query.wait)
        return shown_without_deleted([operation])[0].model_dump_json().encode()
