"""Gives each workspace a line of its own for each queue, so that its backlog waits in its table and not in the broker.

The broker holds only the head of each line, and each operation that a worker takes lets the next one in, at the back
of the queue. So workspaces take turns, with any broker that is roughly first in, first out.
"""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from keepwell.core.queues import BULK, INTERACTIVE
from keepwell.core.sql import sql
from keepwell.operations.models import Operation
from keepwell.workspaces.tenants.survey import workspaces_with

# The broker holds this many of a line's operations, and one more for each that runs, to feed more workers.
AHEAD = 2
RESEND_AFTER = timedelta(seconds=15)


def take_next(workspace_id: UUID) -> list[tuple[UUID, str]]:
    """Marks as sent, and gives in order with their queues, those that there is room for. Call outside a transaction."""
    # One round trip and no wait for the disk, since the workspace's other senders wait for the lock.
    # If a crash loses the marks, the operations are only sent again.
    taken = sql(
        """SET LOCAL synchronous_commit = off;
           SELECT pg_advisory_xact_lock(hashtextextended(%s, 0));
           WITH head AS (
               SELECT first.id FROM (VALUES (%s), (%s)) AS line (name), LATERAL (
                   SELECT id FROM operations_operation WHERE turn = 'awaited' AND queue = name ORDER BY free_at
                   LIMIT greatest(0, %s
                       + (SELECT count(*) FROM operations_operation WHERE status = 'running' AND queue = name)
                       - (SELECT count(*) FROM operations_operation WHERE turn = 'sent' AND queue = name))
                   FOR NO KEY UPDATE SKIP LOCKED) first)
           UPDATE operations_operation SET turn = 'sent', resend_at = %s
           WHERE id = ANY(ARRAY(SELECT id FROM head)) RETURNING free_at, id, queue""",
        f"line {workspace_id}",
        INTERACTIVE,
        BULK,
        AHEAD,
        timezone.now() + RESEND_AFTER,
    )
    return [(operation_id, queue) for _, operation_id, queue in sorted(taken.fetch())]


def return_overdue() -> None:
    """Puts back in line those whose pause or lease is over, and those that the broker may have lost."""
    _put_back(Operation.objects.filter(resend_at__lte=timezone.now()).exclude(turn=Operation.Turn.AWAITED))


def return_sent() -> None:
    _put_back(Operation.objects.filter(turn=Operation.Turn.SENT))


def workspaces_with_overdue() -> list[UUID]:
    overdue = "SELECT FROM {schema}.operations_operation HAVING min(resend_at) <= %s"
    return workspaces_with(sql(overdue, timezone.now()))


@transaction.atomic
def _put_back(operations: QuerySet[Operation]) -> None:
    free = operations.select_for_update(skip_locked=True, no_key=True).values_list("id", flat=True)
    Operation.objects.filter(id__in=list(free)).update(turn=Operation.Turn.AWAITED)
