"""What every route does: check the caller, parse the input, enter the workspace, call the handler once, and reply."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self, TypeVar, cast, get_type_hints
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from pydantic import BaseModel
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from keepwell.core import http_requests
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import NotFound
from keepwell.core.shapes import Shape, parse
from keepwell.interfaces.http.access import HasRouteRole, KeyAuthentication, PlanThrottle
from keepwell.interfaces.http.parsers import (
    AlwaysParsedRequest,
    Body,
    FormParser,
    JsonParser,
    Negotiation,
    UploadParser,
)
from keepwell.operations.idempotency import Reply, once
from keepwell.workspaces.tenants.context import in_workspace

Inputs = dict[str, Any]


@dataclass(frozen=True)
class BaseRoute:
    """The handler takes the actor, then by name the path's parts and whichever other inputs it annotates."""

    method: str
    path: str
    role: Role
    handler: Callable[..., Any]
    reads: bool

    @property
    def writes(self) -> bool:
        return self.method != "GET" and not self.reads

    @cached_property
    def inputs(self) -> Inputs:
        return {name: shape for name, shape in get_type_hints(self.handler).items() if name not in ("actor", "return")}

    @property
    def query_shape(self) -> type[BaseModel]:
        return cast(type[BaseModel], self.inputs.get("query", Shape))

    def call(self, actor: Actor, inputs: Inputs) -> Any:
        return self.handler(actor, **{name: inputs[name] for name in self.inputs})


R = TypeVar("R", bound=BaseRoute)


class RouteView(APIView, ABC, Generic[R]):
    """Serves the routes of one path. Each interface has a subclass, which supplies `render` and `after_commit`."""

    authentication_classes = (KeyAuthentication,)
    throttle_classes = (PlanThrottle,)
    permission_classes = (HasRouteRole,)
    parser_classes = (UploadParser, FormParser, JsonParser)
    renderer_classes = (JSONRenderer,)
    http_method_names = ["get", "post", "put", "patch", "delete"]
    routes: Mapping[str | None, R] = {}

    @classmethod
    def serving(cls, path: str, routes: Iterable[R]) -> type[Self]:
        """Returns a subclass with a method for each of the routes that have this path."""
        by_method = {route.method: route for route in routes if route.path == path}
        # Each method is a function of its own, because drf-spectacular keeps a route's description on the function.
        methods = {method.lower(): lambda view, request, **parts: view.serve(request, parts) for method in by_method}
        return type(cls.__name__, (cls,), {"routes": by_method, **methods})

    @property
    def route(self) -> R:
        return self.routes[self.request.method]

    @property
    def actor(self) -> Actor:
        return cast(Actor, self.request.auth)

    def initialize_request(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Request:
        context = self.get_parser_context(request)
        return AlwaysParsedRequest(request, self.get_parsers(), self.get_authenticators(), Negotiation(), context)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """DRF throttles last, but a request that its role forbids must count against the rate limit too."""
        self.perform_authentication(request)
        self.check_throttles(request)
        self.check_permissions(request)

    def serve(self, request: Request, parts: Mapping[str, str]) -> HttpResponseBase:
        with ExitStack() as self.open_files:
            query, body = self.read(request)
            inputs = self.parse_inputs(query, body.content, parts)
            inputs |= {"request": request, "file": body.file, "upload": body.file}
            with in_workspace(self.actor.workspace_id):
                return self.respond(inputs, query, body)

    def read(self, request: Request) -> tuple[dict[str, str], Body]:
        """Returns the query and the body as they were sent."""
        body = cast(Body, request.data)
        return http_requests.parameters(request), body

    def parse_inputs(self, query: object, body: object, parts: Mapping[str, str]) -> Inputs:
        return {
            "query": parse(self.route.query_shape, query),
            "body": parse(self.route.inputs.get("body", Shape), body),
            **{name: self.parse_path_part(name, text) for name, text in parts.items()},
        }

    def parse_path_part(self, name: str, text: str) -> str | UUID:
        try:
            return UUID(text) if self.route.inputs.get(name) is UUID else text
        except ValueError:
            raise NotFound(f"There is no such {self.noun_for(name)}.") from None

    def noun_for(self, name: str) -> str:
        """Returns what a 404 calls the thing that a part of the path names."""
        return "record"

    def respond(self, inputs: Inputs, query: Mapping[str, str], body: Body) -> HttpResponseBase:
        """Calls the handler, unless the request repeats an Idempotency-Key and so gets the first reply again."""

        def run() -> Reply:
            return self.render(self.route.call(self.actor, inputs), inputs)

        if self.route.writes and (key := http_requests.idempotency_key(self.request)):
            # A repeat may wait for a different time, and is still the same request.
            sent = [{name: value for name, value in query.items() if name != "wait"}, body.content]
            if body.file:
                sent.append([body.file.sha256, body.file.filename, body.file.media_type])
            reply = once(self.actor, route=f"{self.route.method} {self.request.path}", key=key, request=sent, write=run)
        else:
            reply = run()
        headers = {"Cache-Control": "no-store"}
        if reply.replayed:
            headers["Idempotent-Replayed"] = "true"
        content = self.after_commit(reply.body, inputs)
        return HttpResponse(content, status=reply.status, content_type="application/json", headers=headers)

    @abstractmethod
    def render(self, answer: Any, inputs: Inputs) -> Reply:
        """Turns what the handler returned into a status and a body."""

    @abstractmethod
    def after_commit(self, content: bytes, inputs: Inputs) -> bytes:
        """Returns the content to send. A route waits for its operation here, since no worker can see it earlier."""
