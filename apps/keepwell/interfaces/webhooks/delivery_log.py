"""The delivery log: reading it, replaying from it, adding a test event, and deleting old deliveries."""

from datetime import datetime, timedelta
from typing import Literal, Self
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Greatest
from django.utils import timezone
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict, NotFound
from keepwell.interfaces.webhooks.endpoints import get_endpoint
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.interfaces.webhooks.sending import RETRY_PERIOD, Attempt
from keepwell.operations import webhook_outbox
from keepwell.operations.models import Delivery
from keepwell.workspaces.audit import log

KEPT_FOR = timedelta(days=7)
TEST_EVENT = "webhook.test"

DeliveryStatus = Literal["pending", "succeeded", "failed", "skipped"]


class ShownDelivery(BaseModel):
    id: UUID
    event_id: UUID
    event: str
    memory_id: UUID | None
    status: DeliveryStatus
    cause: str | None
    """Why it failed or was skipped, or why its last attempt failed."""
    attempts: int
    log: list[Attempt]
    """The last 20 attempts, oldest first."""
    next_attempt_at: datetime | None
    created_at: datetime

    @classmethod
    def of(cls, delivery: Delivery) -> Self:
        derived = {"cause": delivery.cause or None, "next_attempt_at": delivery.due_at}
        return cls.model_validate(vars(delivery) | derived)


def list_deliveries(actor: Actor, endpoint_id: UUID, *, status: DeliveryStatus | None = None) -> QuerySet[Delivery]:
    rows = Delivery.objects.filter(endpoint_id=get_endpoint(actor, endpoint_id).id)
    return rows.filter(status=status) if status else rows


def get_delivery(actor: Actor, endpoint_id: UUID, delivery_id: UUID) -> Delivery:
    delivery = list_deliveries(actor, endpoint_id).filter(id=delivery_id).first()
    if delivery is None:
        raise NotFound("There is no such delivery, or it is no longer kept.")
    return delivery


@transaction.atomic
def send_test(actor: Actor, endpoint_id: UUID) -> Delivery:
    endpoint = _lock_enabled(actor, endpoint_id)
    test = webhook_outbox.Event(TEST_EVENT, {"endpoint_id": str(endpoint.id)})
    return webhook_outbox.enqueue(endpoint.project_id, endpoint.id, [test])[0]


@transaction.atomic
def replay(actor: Actor, endpoint_id: UUID, delivery_id: UUID) -> Delivery:
    """Queues a delivery again, whatever its status. One that waits for a retry is tried now."""
    _replay(actor, endpoint_id, Q(id=delivery_id))
    return get_delivery(actor, endpoint_id, delivery_id)


@transaction.atomic
def replay_failed(actor: Actor, endpoint_id: UUID, *, since: datetime) -> int:
    """Queues again the deliveries since then that failed or wait for a retry, and returns their number."""
    failed = Q(status=Delivery.Status.FAILED) | Q(status=Delivery.Status.PENDING, failing_since__isnull=False)
    return _replay(actor, endpoint_id, failed & Q(created_at__gte=since))


def delete_old(_workspace_id: UUID) -> None:
    before = timezone.now() - KEPT_FOR
    Delivery.objects.filter(Q(due_at=None) | Q(due_at__lt=before), created_at__lt=before).delete()


def _replay(actor: Actor, endpoint_id: UUID, which: Q) -> int:
    endpoint = _lock_enabled(actor, endpoint_id)
    rows = Delivery.objects.filter(which, endpoint_id=endpoint.id)
    # Each is due from the time of its event, so that they go out in order. But a very old one is due later, or
    # `delete_old` would remove it before its retries end.
    due_at = Greatest(F("created_at"), Value(timezone.now() - KEPT_FOR + RETRY_PERIOD))
    count = rows.update(status=Delivery.Status.PENDING, cause="", failing_since=None, due_at=due_at)
    webhook_outbox.wake()
    log.record(actor, "webhook.replayed", subject_id=endpoint_id, deliveries=count)
    return count


def _lock_enabled(actor: Actor, endpoint_id: UUID) -> Endpoint:
    endpoint = get_endpoint(actor, endpoint_id, locked=True)
    if not endpoint.enabled:
        raise Conflict("This endpoint is disabled; set `enabled` to true first.", code="endpoint_disabled")
    return endpoint
