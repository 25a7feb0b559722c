"""The outbox of webhook events. An event is written in the transaction of its change, so both commit or neither."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from uuid import UUID, uuid4

from django.db.models import Q
from django.utils import timezone

from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import sql
from keepwell.operations.models import Delivery, Subscription
from keepwell.workspaces.projects.models import Project

CHANNEL = "keepwell_events"


class EventType(StrEnum):
    MEMORY_CREATED = "memory.created"
    MEMORY_UPDATED = "memory.updated"
    MEMORY_SUPERSEDED = "memory.superseded"
    MEMORY_EXPIRED = "memory.expired"
    MEMORY_DELETED = "memory.deleted"
    REVIEW_REQUESTED = "review.requested"
    REVIEW_DECIDED = "review.decided"
    OPERATION_SUCCEEDED = "operation.succeeded"
    OPERATION_FAILED = "operation.failed"
    OPERATION_CANCELLED = "operation.cancelled"
    DOCUMENT_INDEXED = "document.indexed"
    ERASURE_COMPLETED = "erasure.completed"
    USAGE_THRESHOLD = "usage.threshold"


@dataclass(frozen=True)
class Event:
    type: str
    data: JsonObject
    """This holds Keepwell's own ids, words and numbers, and never a caller's text, since erasure does not look inside.
    """
    scope: Scope = Scope()
    memory_id: UUID | None = None
    at: datetime = field(default_factory=timezone.now)
    id: UUID = field(default_factory=uuid4)


def emit(realm_id: UUID, *events: Event) -> None:
    """Queues a delivery for each endpoint that subscribes to an event. With no subscriber, it costs one small query.

    Call this inside the workspace, in the transaction of the change.
    """
    if not events:
        return
    subscriptions = Subscription.objects.filter(events__overlap=list({event.type for event in events}))
    # A realm is a project or a workspace. All projects of a workspace read what it shares, so all get its events.
    projects = Project.objects.filter(Q(id=realm_id) | Q(workspace_id=realm_id))
    for subscription in subscriptions.filter(project_id__in=projects.values("id")):
        wanted = [event for event in events if event.type in subscription.events]
        enqueue(subscription.project_id, subscription.id, wanted)


def enqueue(project_id: UUID, endpoint_id: UUID, events: Sequence[Event]) -> list[Delivery]:
    now = timezone.now()
    deliveries = [
        Delivery(
            **scope_columns(project_id, event.scope),
            endpoint_id=endpoint_id,
            event_id=event.id,
            event=event.type,
            memory_id=event.memory_id,
            data=event.data,
            created_at=event.at,
            # Deliveries go out by this time, so no two of a batch share it.
            due_at=now + timedelta(microseconds=position),
        )
        for position, event in enumerate(events)
    ]
    wake()
    return Delivery.objects.bulk_create(deliveries, batch_size=500)


def wake() -> None:
    """Tells the workers, once the transaction commits, that this workspace's schema has something to send."""
    sql("SELECT pg_notify(%(channel)s, current_schema())", channel=CHANNEL).fetch()
