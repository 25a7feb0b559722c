"""Reads usage. Each sum is one statement, so a roll-up that runs meanwhile neither hides nor doubles anything."""

from datetime import datetime
from uuid import UUID

from keepwell.core.sql import Sql, sql
from keepwell.metering.plans import Meter
from keepwell.tenants.context import schema_of


def totals(workspace_id: UUID, start: datetime, end: datetime, *, billed_only: bool = False) -> dict[Meter, int]:
    """Exact where both ends are midnights (UTC) or ends of billing periods. `stored_memories` is the billed peak."""
    found = sql(
        "SELECT meter, sum(amount) FROM (%s) u WHERE since >= %s AND since < %s AND (billed OR NOT %s) GROUP BY meter",
        amounts_of(workspace_id),
        start,
        end,
        billed_only,
    ).fetch()
    return dict.fromkeys(Meter, 0) | {Meter(meter): int(amount) for meter, amount in found}


def amounts_of(workspace_id: UUID) -> Sql:
    """What has been rolled up, and what is yet to be, as the roll-up will place it."""
    return sql(
        """SELECT meter, since, billed, amount FROM public.metering_total WHERE workspace_id = %s
           UNION ALL
           SELECT meter, greatest(used_at, period_start), billed IS TRUE, amount
           FROM public.metering_use LEFT JOIN public.metering_allowance USING (workspace_id) WHERE workspace_id = %s""",
        workspace_id,
        workspace_id,
    )


def stored_memories(workspace_id: UUID) -> dict[UUID, int]:
    """Counts, for each realm, the memories that are not deleted."""
    return dict(
        sql(
            f"""SELECT realm_id, count(*) FROM {schema_of(workspace_id)}.memories_memory
                WHERE known_to IS NULL AND standing <> 'deleted' GROUP BY realm_id"""
        ).fetch()
    )
