"""Mem0's events, which are our operations: adds, and deletions by scope."""

from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from django.http import HttpRequest
from pydantic import Field

from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import NotFound
from keepwell.core.paging import NEWEST_FIRST
from keepwell.core.shapes import JsonObject, Shape
from keepwell.interfaces.mem0 import shown
from keepwell.interfaces.mem0.options import Paging
from keepwell.interfaces.mem0.routing import route
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.store.memories.quotes import shown_without_deleted
from keepwell.writing.ingestion import messages

STORED = "mem0_add"
DELETED = "mem0_delete"
_TYPES = {messages.KIND: "ADD", STORED: "ADD", DELETED: "DELETE_ALL"}
_EVENTS = {"added": "ADD", "merged": "NONE", "superseded": "DELETE", "forgotten": "DELETE", "held": "HELD"}


class Waiting(Shape):
    wait: Annotated[float, Field(ge=0, le=limits.WAIT_SECONDS)] = 0


@route("GET /v1/event/{event_id}/", Role.READER)
def get_event(actor: Actor, event_id: UUID, query: Waiting) -> JsonObject:
    if not control.reachable(actor).filter(id=event_id, kind__in=_TYPES).exists():
        raise NotFound("There is no such event.")
    return _events([control.get(actor, event_id, wait=query.wait)])[0]


@route("GET /v1/events/", Role.READER)
def list_events(actor: Actor, request: HttpRequest, query: Paging) -> JsonObject:
    rows = control.reachable(actor).filter(kind__in=_TYPES).defer("payload").order_by(*NEWEST_FIRST)
    return query.page_of(_events(list(rows[query.window])), rows.count(), request)


def result(heading: str, entry: JsonObject) -> JsonObject:
    """Returns Mem0's form of one entry under a heading of an operation's result."""
    more = {name: value for name, value in entry.items() if name != "text"}
    return {"event": _EVENTS[heading], "data": {"memory": entry["text"]}, "memory": entry["text"], **more}


def _events(operations: Sequence[Operation]) -> list[JsonObject]:
    shown_operations = shown_without_deleted(operations)
    return [_event(one, redacted.result or {}) for one, redacted in zip(operations, shown_operations, strict=True)]


def _event(operation: Operation, summary: JsonObject) -> JsonObject:
    ended = operation.finished_at
    headings = _EVENTS if _TYPES[operation.kind] == "ADD" else {}
    cancelled = {"detail": "It was cancelled."} if operation.status == Operation.Status.CANCELLED else None
    error = cancelled or operation.error
    return {
        "id": operation.id,
        "event_type": _TYPES[operation.kind],
        "status": "FAILED" if cancelled else operation.status.upper(),
        "payload": {
            "user_id": operation.user_id or None,
            "agent_id": shown.agent(operation.agent_id),
            "run_id": operation.run_id or None,
        },
        "metadata": {name: value for name, value in summary.items() if name not in headings},
        # An entry about a memory that was deleted or erased has lost its text.
        "results": [result(heading, one) for heading in headings for one in summary.get(heading, []) if "text" in one],
        "error": error and error["detail"],
        "latency": ended and max((ended - operation.created_at).total_seconds() * 1000, 0),
        "created_at": operation.created_at,
        "updated_at": ended or operation.created_at,
        "started_at": operation.created_at if operation.attempts else None,
        "completed_at": ended,
    }
