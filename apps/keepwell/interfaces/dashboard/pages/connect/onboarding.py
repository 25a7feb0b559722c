"""The Connect page, which offers a key and code to copy, and waits for that code's first write."""

from uuid import UUID

from django.conf import settings
from django.http import HttpResponse

from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST
from keepwell.core.shapes import Name, Shape
from keepwell.interfaces.dashboard.pages.connect.snippets import snippets
from keepwell.interfaces.dashboard.replies import Fragment, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.memories import selectors
from keepwell.store.memories.clocks import Clocks
from keepwell.store.memories.models import Memory
from keepwell.workspaces.projects import granting


class KeyName(Shape):
    name: Name


class LastSeen(Shape):
    seen: UUID | None = None


@page("connect", Role.READER)
def connect(visit: Visit) -> Render:
    return Render(
        "connect/page.html", {"snippets": snippets(settings.PUBLIC_URL, "YOUR_KEY"), "latest": _latest(visit)}
    )


@action("connect/key", Role.ADMIN)
def connect_with_key(visit: Visit, form: KeyName) -> Fragment:
    _, secret = granting.create(visit.actor, granting.Grant(role=Role.AGENT, name=form.name))
    return Fragment("connect/snippets.html", {"snippets": snippets(settings.PUBLIC_URL, secret), "secret": secret})


@page("connect/latest", Role.READER)
def latest_write(visit: Visit, query: LastSeen) -> Fragment | HttpResponse:
    """The page polls this. It answers 204 until there is a new memory, so that screen readers do not repeat it."""
    latest = _latest(visit)
    if (latest.id if latest else None) == query.seen:
        return HttpResponse(status=204)
    return Fragment("connect/latest.html", {"latest": latest})


def _latest(visit: Visit) -> Memory | None:
    """Returns the project's newest memory. Those shared with the workspace do not show that it is connected."""
    own = selectors.readable(visit.actor).filter(
        Clocks().condition(selectors.UNDELETED).condition, realm_id=visit.project.id
    )
    return own.order_by(*NEWEST_FIRST).first()
