"""Queues `memory.expired` events for memories whose expiry time has passed, since no write marks that moment."""

from datetime import datetime
from itertools import islice
from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from keepwell.core.scope import ID_NAMES, Scope
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.operations.models import Subscription
from keepwell.operations.webhook_outbox import Event, EventType, enqueue
from keepwell.store.memories import projection
from keepwell.store.memories.models import Head, Memory
from keepwell.store.memories.state import Standing

_BATCH = 1_000
# This matches the revision that was current at the expiry. A write that expires a memory queues its own event.
_HELD_UNTIL_IT_EXPIRED = Q(known_from__lt=F("expires_at"), standing=Standing.ACCEPTED, valid_to=None) & (
    Q(known_to=None) | Q(known_to__gte=F("expires_at"))
)


def announce(workspace_id: UUID) -> None:
    listening = Subscription.objects.filter(events__contains=[EventType.MEMORY_EXPIRED])
    for endpoint_id, project_id in listening.values_list("id", "project_id"):
        realms = [project_id, workspace_id]
        _announce_to(endpoint_id, realms, until=min(map(_committed_until, realms)))


@transaction.atomic
def _committed_until(realm_id: UUID) -> datetime:
    """Returns a time before which every write to the realm has committed."""
    now = timezone.now()
    head = Head.objects.filter(realm_id=realm_id)
    if head.select_for_update(skip_locked=True).exists():
        return now
    return head.values_list("recorded_at", flat=True).first() or now


@transaction.atomic
def _announce_to(endpoint_id: UUID, realms: list[UUID], *, until: datetime) -> None:
    endpoint = Endpoint.objects.filter(id=endpoint_id, expiries_told_to__lt=until).select_for_update().first()
    if endpoint is None:
        return
    expired = Memory.objects.filter(
        _HELD_UNTIL_IT_EXPIRED, realm_id__in=realms, expires_at__gt=endpoint.expiries_told_to, expires_at__lte=until
    )
    if expired.exists():
        # Without the lock, a user could be erased after their ids are read here and before the events commit.
        projection.lock_head(endpoint.project_id)
    rows = expired.order_by("expires_at").values_list("id", "expires_at", *ID_NAMES, "shared").iterator()
    events = (
        Event(EventType.MEMORY_EXPIRED, {"action": "expired"}, Scope(*scope), id_, at, uuid5(id_, at.isoformat()))
        for id_, at, *scope in rows
    )
    while batch := list(islice(events, _BATCH)):
        enqueue(endpoint.project_id, endpoint.id, batch)
    endpoint.expiries_told_to = until
    endpoint.save(update_fields=["expiries_told_to"])
