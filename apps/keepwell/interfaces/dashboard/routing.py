"""Provides the decorators `page` and `action`, which check membership and role, parse the input and send the reply.

A handler takes a `Visit`, and then the path's parameters by name. If it has a parameter `query` or `form`, the query
string or the posted form is parsed into the shape that the parameter is annotated with.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from keepwell.billing.metering.plans import hosted
from keepwell.core import http_requests, limits
from keepwell.core.actor import Role
from keepwell.core.database import give_back_connection
from keepwell.core.errors import Forbidden, NotFound
from keepwell.core.http_errors import WrongMethod, explained
from keepwell.core.storable import require_storable
from keepwell.core.tracing import current_trace
from keepwell.interfaces.dashboard import forms, responses
from keepwell.interfaces.dashboard.replies import ConfirmationRequired, Reply
from keepwell.interfaces.dashboard.visits import Visit, visit_to
from keepwell.workspaces.accounts.models import Person
from keepwell.workspaces.tenants.context import in_workspace

H = TypeVar("H", bound=Callable[..., Reply])

_ROLE_HOLDERS = {Role.AGENT: "members, admins and owners", Role.ADMIN: "admins and owners", Role.OWNER: "owners"}


@dataclass(frozen=True)
class Page:
    method: str
    path: str
    role: Role
    handler: Callable[..., Reply]
    file_bytes: int = 0

    @cached_property
    def inputs(self) -> dict[str, Any]:
        return get_type_hints(self.handler)

    @property
    def offered(self) -> bool:
        """A server that charges nothing has no billing pages."""
        return hosted() or not self.path.startswith("billing")

    @csrf_exempt
    def serve(self, request: HttpRequest, workspace: str, project: str, **parts: object) -> HttpResponseBase:
        """The Django view. It checks the CSRF token last, because that check reads the whole body, with its files."""
        if not isinstance(request.user, Person):
            return responses.to_sign_in(request)
        visit = None
        try:
            require_storable([workspace, project, *map(str, parts.values())], ("address",))
            visit = visit_to(request, request.user, workspace, project)
            current_trace().workspace_id = visit.actor.workspace_id
            if not self.offered:
                raise NotFound("There is no such page.")
            if request.method != self.method:
                raise WrongMethod("This address cannot be opened in that way.")
            if not visit.actor.has(self.role):
                raise Forbidden(f"This is for {_ROLE_HOLDERS[self.role]}; your role here is {visit.membership.role}.")
            self._require_size_limit(request)
            if self.method == "POST":
                give_back_connection()  # The body may be slow to arrive, and needs no database connection.
            with in_workspace(visit.actor.workspace_id):
                return csrf_protect(lambda _request: self._call_handler(visit, parts))(request)
        except Exception as error:
            return responses.problem(request, visit, explained(request, error))

    def _require_size_limit(self, request: HttpRequest) -> None:
        if not self.file_bytes:
            http_requests.require_length_within(request, limits.FORM_BYTES)
        elif (size := http_requests.stated_length(request)) > self.file_bytes + limits.FORM_BYTES:
            limits.require_within(size, self.file_bytes, field="file", unit="bytes")

    def _call_handler(self, visit: Visit, parts: dict[str, object]) -> HttpResponseBase:
        sent = {"query": visit.request.GET, "form": visit.request.POST}
        given = {name: forms.read(self.inputs[name], fields) for name, fields in sent.items() if name in self.inputs}
        try:
            return responses.response(visit, self.handler(visit, **parts, **given))
        except ConfirmationRequired as question:
            return responses.confirmation(visit, question)


PAGES: dict[str, Page] = {}
"""Every page and action by its handler's name, which is also its URL name and its name in `Visit.url`."""


def page(path: str, role: Role) -> Callable[[H], H]:
    """Declares a handler for GET, which must change nothing. `path` is relative to a project's address."""
    return _decorator("GET", path, role)


def action(path: str, role: Role, *, file_bytes: int = 0) -> Callable[[H], H]:
    """Declares a handler for POST. With `file_bytes`, its form may carry a file of up to that size."""
    return _decorator("POST", path, role, file_bytes)


def _decorator(method: str, path: str, role: Role, file_bytes: int = 0) -> Callable[[H], H]:
    def register(handler: H) -> H:
        assert handler.__name__ not in PAGES, f"two pages are named {handler.__name__}"
        PAGES[handler.__name__] = Page(method, path, role, handler, file_bytes)
        return handler

    return register
