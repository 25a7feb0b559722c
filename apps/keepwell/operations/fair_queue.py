"""Shares the workers fairly among workspaces, by keeping each one's backlog in its own table and not in the broker.

The broker holds only the first few operations of each workspace and queue. Each time that a worker takes one, the
workspace's next one is sent, to the back of the broker's queue. So workspaces are served round-robin, with any broker
that is roughly first in, first out. The column `Operation.turn` says whether an operation waits or has been sent.
"""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from keepwell.core.queues import BULK, INTERACTIVE
from keepwell.core.sql import sql
from keepwell.operations.models import Operation
from keepwell.workspaces.tenants.cross_queries import workspaces_with

# For each workspace and queue, the broker holds this many operations, and one more for each that is running, so that
# a busy workspace can keep more workers busy.
PREFETCH = 2
RESEND_AFTER = timedelta(seconds=15)


def take_next(workspace_id: UUID) -> list[tuple[UUID, str]]:
    """Marks as sent the operations that the broker has room for, and returns their ids and queues, oldest first.

    Call this outside a transaction.
    """
    # This is one round trip, with no wait for the disk, since the workspace's other senders wait for the lock.
    # If a crash loses the marks, the operations are only sent again.
    taken = sql(
        """SET LOCAL synchronous_commit = off;
           SELECT pg_advisory_xact_lock(hashtextextended(%(lock_name)s, 0));
           WITH to_send AS (
               SELECT oldest.id FROM (VALUES (%(interactive)s), (%(bulk)s)) AS queues (name), LATERAL (
                   SELECT id FROM operations_operation WHERE turn = %(waiting)s AND queue = name ORDER BY free_at
                   LIMIT greatest(0, %(prefetch)s
                       + (SELECT count(*) FROM operations_operation WHERE status = 'running' AND queue = name)
                       - (SELECT count(*) FROM operations_operation WHERE turn = %(sent)s AND queue = name))
                   FOR NO KEY UPDATE SKIP LOCKED
               ) oldest
           )
           UPDATE operations_operation SET turn = %(sent)s, resend_at = %(resend_at)s
           WHERE id = ANY(ARRAY(SELECT id FROM to_send)) RETURNING free_at, id, queue""",
        lock_name=f"line {workspace_id}",
        interactive=INTERACTIVE,
        bulk=BULK,
        waiting=Operation.QueueState.WAITING.value,
        sent=Operation.QueueState.SENT.value,
        prefetch=PREFETCH,
        resend_at=timezone.now() + RESEND_AFTER,
    )
    return [(operation_id, queue) for _, operation_id, queue in sorted(taken.fetch())]


def requeue_overdue() -> None:
    """Queues again the operations whose backoff or lease is over, and those that the broker may have lost."""
    _requeue(Operation.objects.filter(resend_at__lte=timezone.now()).exclude(turn=Operation.QueueState.WAITING))


def requeue_sent() -> None:
    """Queues again every operation that was sent to the broker and that no worker has claimed."""
    _requeue(Operation.objects.filter(turn=Operation.QueueState.SENT))


def workspaces_with_overdue() -> list[UUID]:
    overdue = sql("SELECT FROM {schema}.operations_operation HAVING min(resend_at) <= %(now)s", now=timezone.now())
    return workspaces_with(overdue)


@transaction.atomic
def _requeue(operations: QuerySet[Operation]) -> None:
    unlocked = operations.select_for_update(skip_locked=True, no_key=True).values_list("id", flat=True)
    Operation.objects.filter(id__in=list(unlocked)).update(turn=Operation.QueueState.WAITING)
