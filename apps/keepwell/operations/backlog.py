"""How far behind each queue is, across all workspaces. The tables know, whichever the broker."""

from django.utils import timezone

from keepwell.core.queues import DELIVERIES, QUEUES
from keepwell.core.sql import sql
from keepwell.workspaces.tenants.survey import survey

# Both read partial indexes, which hold only unfinished work. A job in its pause or its lease is not due yet.
_FIRST_DUE = sql(
    """SELECT queue, min(free_at) FROM {schema}.operations_operation WHERE resend_at IS NOT NULL GROUP BY queue
       UNION ALL SELECT %s, min(due_at) FROM {schema}.operations_delivery WHERE due_at IS NOT NULL""",
    DELIVERIES,
)


def queue_ages() -> dict[str, float]:
    """The seconds for which each queue's oldest job has been due."""
    now = timezone.now()
    ages = dict.fromkeys(QUEUES, 0.0)
    for queue, due in (row for _, row in survey(_FIRST_DUE) if row):
        ages[queue] = max(ages[queue], (now - (due or now)).total_seconds())
    return ages
