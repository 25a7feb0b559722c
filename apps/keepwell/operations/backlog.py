"""How far behind each queue is, across all workspaces. The tables know, whichever the broker."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import ProgrammingError
from django.utils import timezone

from keepwell.core.queues import DELIVERIES, QUEUES
from keepwell.core.sql import joined, sql
from keepwell.operations.line import ASKED_AT_ONCE
from keepwell.tenants.context import schema_of, workspace_ids

# Both read partial indexes, which hold only unfinished work. A job in its pause or its lease is not due yet.
_FIRST_DUE = """SELECT queue, min(free_at) FROM {0}.operations_operation WHERE resend_at IS NOT NULL GROUP BY queue
                UNION ALL SELECT %s, min(due_at) FROM {0}.operations_delivery WHERE due_at IS NOT NULL"""


def queue_ages() -> dict[str, float]:
    """The seconds for which each queue's oldest job has been due."""
    ids, now, ages = workspace_ids(), timezone.now(), dict.fromkeys(QUEUES, 0.0)
    for start in range(0, len(ids), ASKED_AT_ONCE):
        for queue, due in _first_due(ids[start : start + ASKED_AT_ONCE]):
            ages[queue] = max(ages[queue], (now - (due or now)).total_seconds())
    return ages


def _first_due(ids: Sequence[UUID]) -> list[tuple[str, datetime | None]]:
    try:
        return joined(" UNION ALL ", (sql(_FIRST_DUE.format(schema_of(one)), DELIVERIES) for one in ids)).fetch()
    except ProgrammingError:
        # One is broken or has just been deleted, and must not hide the others. The sweeper logs a broken one.
        return [row for one in ids for row in _first_due([one])] if len(ids) > 1 else []
