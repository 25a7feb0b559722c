"""Measures how far behind each queue is, across all workspaces. It reads the tables, so it works with any broker."""

from django.utils import timezone

from keepwell.core.queues import DELIVERIES, QUEUES
from keepwell.core.sql import sql
from keepwell.workspaces.tenants.cross_queries import rows_in_every_workspace

# Both halves read partial indexes, which hold only unfinished work. A job is not due during its backoff or its lease.
_FIRST_DUE = sql(
    """SELECT queue, min(free_at) AS due_at
       FROM {schema}.operations_operation WHERE resend_at IS NOT NULL GROUP BY queue
       UNION ALL
       SELECT %(deliveries)s AS queue, min(due_at) AS due_at
       FROM {schema}.operations_delivery WHERE due_at IS NOT NULL""",
    deliveries=DELIVERIES,
)


def queue_ages() -> dict[str, float]:
    """Returns, for each queue, the seconds for which its oldest job has been due."""
    now = timezone.now()
    ages = dict.fromkeys(QUEUES, 0.0)
    for queue, due in (row for _, row in rows_in_every_workspace(_FIRST_DUE) if row):
        ages[queue] = max(ages[queue], (now - (due or now)).total_seconds())
    return ages
