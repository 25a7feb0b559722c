"""The Celery side of operations: sending their ids, and resending those that went missing."""

import logging
from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.utils import timezone

from keepwell.operations import runner
from keepwell.operations.idempotency import forget_old_replies
from keepwell.operations.models import Operation
from keepwell.tenants.context import in_workspace
from keepwell.tenants.tasks import in_every_workspace, scheduled

logger = logging.getLogger(__name__)

RESEND_AFTER = timedelta(seconds=15)
# A long backlog is waiting, not lost; resending all of it would only lengthen the queue.
RESENT_EACH_SWEEP = 20


@shared_task(name="keepwell.run_operation")
def run_operation(workspace_id: str, operation_id: str) -> None:
    with in_workspace(UUID(workspace_id)):
        runner.attempt(UUID(operation_id))


@scheduled("keepwell.sweep", every=2)
def sweep() -> None:
    in_every_workspace(resend_overdue)


@scheduled("keepwell.forget_replies", every=3600)
def forget_replies() -> None:
    in_every_workspace(forget_old_replies)


def send(workspace_id: UUID, operation_id: UUID) -> None:
    try:
        run_operation.delay(str(workspace_id), str(operation_id))
    except Exception:
        logger.exception("Could not send operation %s; the sweeper will", operation_id)


def resend_overdue(workspace_id: UUID) -> None:
    now = timezone.now()
    overdue = Operation.objects.filter(resend_at__lte=now)
    ids = list(overdue.order_by("free_at").values_list("id", flat=True)[:RESENT_EACH_SWEEP])
    overdue.filter(id__in=ids).update(resend_at=now + RESEND_AFTER)
    for operation_id in ids:
        send(workspace_id, operation_id)
