"""Audit: who changed keys, rules and settings, and whether the ledger is intact."""

from datetime import timedelta
from uuid import UUID

from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Instant, Name, Paged
from keepwell.interfaces.dashboard.key_names import key_names
from keepwell.interfaces.dashboard.replies import Fragment, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.memories import chain
from keepwell.workspaces.audit import log
from keepwell.workspaces.audit.models import AuditEvent

# The filters suggest the names and keys that occur in this many of the latest events.
_EVENTS_SAMPLED = 1000


class Listing(Paged):
    event: Name | None = None
    """The start of an event's name."""
    key_id: UUID | None = None
    since: Instant | None = None
    until: Instant | None = None
    """The last day to include."""


@page("audit", Role.ADMIN)
def audit(visit: Visit, query: Listing) -> Render:
    events = log.events(visit.actor)
    filters = {
        "event__istartswith": query.event,
        "key_id": query.key_id,
        "created_at__gte": query.since,
        "created_at__lt": query.until and query.until + timedelta(days=1),
    }
    found = paginate(events.filter(**{name: value for name, value in filters.items() if value}), NEWEST_FIRST, query)
    latest = list(events.order_by("-created_at").values_list("event", "key_id")[:_EVENTS_SAMPLED])
    keys = {query.key_id, *(key_id for _, key_id in latest), *(row.key_id for row in found.rows)}
    names = key_names(visit.actor, keys)
    context = {
        "page": found,
        "query": query,
        "filtered": any(filters.values()),
        "rows": [(row, names.name(row.key_id), _subject_url(visit, row), _details(row)) for row in found.rows],
        "events": sorted({event for event, _ in latest}),
        "actors": sorted((names.name(key_id), key_id) for key_id in keys if key_id),
    }
    return Render("audit/page.html", context)


@action("audit/ledger", Role.ADMIN)
def check_ledger(visit: Visit) -> Fragment:
    project, workspace = chain.verify_all(visit.actor)
    return Fragment("audit/ledger.html", {"checks": {"This project": project, "What the workspace shares": workspace}})


def _subject_url(visit: Visit, event: AuditEvent) -> str | None:
    """Returns the address of the page for the event's subject, if it has one."""
    if event.event == "policy.changed":
        return visit.url("policy_comparison", tier=event.details["tier"], after=event.details["version"])
    name = {"review": "review", "undo": "undo_outcome"}.get(event.event.partition(".")[0])
    return visit.url(name, event.subject_id) if name else None


def _details(event: AuditEvent) -> dict[str, str]:
    details = event.details | ({"id": event.subject_id} if event.subject_id else {})
    return {name: _format_value(value) for name, value in details.items()}


def _format_value(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.12g}"
        case list() if value:
            return ", ".join(map(_format_value, value))
        case dict() if value:
            given = (f"{name}: {_format_value(part)}" for name, part in value.items() if part not in (None, [], {}))
            return f"({'; '.join(given)})"
        case None | "" | list() | dict():
            return "none"
    return str(value)
