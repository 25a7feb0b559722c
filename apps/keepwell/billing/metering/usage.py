"""Reads usage. Each sum is one statement, so a roll-up that runs meanwhile neither hides nor doubles anything."""

from datetime import datetime
from uuid import UUID

from keepwell.billing.metering.plans import Meter
from keepwell.core.sql import Sql, sql
from keepwell.workspaces.tenants.context import schema_of


def totals(workspace_id: UUID, start: datetime, end: datetime) -> dict[Meter, int]:
    """Exact where both ends are midnights (UTC) or ends of billing periods. `stored_memories` is the billed peak."""
    found = sql(
        "SELECT meter, sum(amount) FROM (%s) u WHERE since >= %s AND since < %s GROUP BY meter",
        amounts_of(workspace_id),
        start,
        end,
    ).fetch()
    return dict.fromkeys(Meter, 0) | {Meter(meter): int(amount) for meter, amount in found}


def amounts_of(workspace_id: UUID) -> Sql:
    return _with_unrolled("metering_total", "meter, since, billed, amount", workspace_id)


def days_of(workspace_id: UUID) -> Sql:
    return _with_unrolled("metering_dailyuse", "project_id, key_id, meter, since, billed, amount", workspace_id)


def placed(uses: Sql) -> Sql:
    """Single uses, as they count.

    Work that commits just after a grant belongs to the new period. A short-lived key stands for one end user, so it
    counts as the key that minted it.
    """
    return sql(
        """SELECT u.workspace_id, u.project_id, coalesce(k.created_by_id, u.key_id) AS key_id, meter, amount,
                  greatest(used_at, period_start) AS since, billed IS TRUE AS billed
           FROM %s u LEFT JOIN public.metering_allowance USING (workspace_id)
           LEFT JOIN public.projects_key k ON k.id = u.key_id AND k.short_lived""",
        uses,
    )


def stored_memories(workspace_id: UUID) -> dict[UUID, int]:
    """Counts, for each realm, the memories that are not deleted."""
    return dict(
        sql(
            f"""SELECT realm_id, count(*) FROM {schema_of(workspace_id)}.memories_memory
                WHERE known_to IS NULL AND standing <> 'deleted' GROUP BY realm_id"""
        ).fetch()
    )


def _with_unrolled(table: str, columns: str, workspace_id: UUID) -> Sql:
    return sql(
        f"""SELECT {columns} FROM public.{table} WHERE workspace_id = %s
            UNION ALL SELECT {columns} FROM (%s) unrolled WHERE workspace_id = %s""",
        workspace_id,
        placed(sql("public.metering_use")),
        workspace_id,
    )
