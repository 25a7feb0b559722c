"""Reads usage. Each sum is one statement, so a roll-up that runs meanwhile neither hides nor doubles anything."""

from datetime import datetime
from uuid import UUID

from keepwell.billing.metering.plans import Meter
from keepwell.core.sql import Sql, sql
from keepwell.workspaces.tenants.context import schema_of


def totals(workspace_id: UUID, start: datetime, end: datetime) -> dict[Meter, int]:
    """Returns the usage between two moments. For `stored_memories`, it is the billed peak.

    The result is exact if each moment is a midnight (UTC) or the end of a billing period.
    """
    found = sql(
        """SELECT meter, sum(amount) AS amount FROM (%(amounts)s) amounts
           WHERE since >= %(start)s AND since < %(end)s GROUP BY meter""",
        amounts=amounts_of(workspace_id),
        start=start,
        end=end,
    ).fetch()
    return dict.fromkeys(Meter, 0) | {Meter(meter): int(amount) for meter, amount in found}


def amounts_of(workspace_id: UUID) -> Sql:
    return _with_pending_uses("metering_total", "meter, since, billed, amount", workspace_id)


def days_of(workspace_id: UUID) -> Sql:
    return _with_pending_uses("metering_dailyuse", "project_id, key_id, meter, since, billed, amount", workspace_id)


def attributed(uses: Sql) -> Sql:
    """Selects single uses with the time and the key that they count for.

    Work that commits just after a grant belongs to the new period. A short-lived key stands for one end user, so it
    counts as the key that minted it.
    """
    return sql(
        """SELECT u.workspace_id, u.project_id, coalesce(k.created_by_id, u.key_id) AS key_id, meter, amount,
                  greatest(used_at, period_start) AS since, billed IS TRUE AS billed
           FROM %(uses)s u LEFT JOIN public.metering_allowance USING (workspace_id)
           LEFT JOIN public.projects_key k ON k.id = u.key_id AND k.short_lived""",
        uses=uses,
    )


def stored_memories(workspace_id: UUID) -> dict[UUID, int]:
    """Counts, for each realm, the memories that are not deleted."""
    return dict(
        sql(
            f"""SELECT realm_id, count(*) AS memories FROM {schema_of(workspace_id)}.memories_memory
                WHERE known_to IS NULL AND standing <> 'deleted' GROUP BY realm_id"""
        ).fetch()
    )


def _with_pending_uses(table: str, columns: str, workspace_id: UUID) -> Sql:
    """Selects the workspace's rows of a table of totals, and its single uses that are not rolled up yet."""
    return sql(
        f"""SELECT {columns} FROM public.{table} WHERE workspace_id = %(workspace_id)s
            UNION ALL SELECT {columns} FROM (%(uses)s) pending WHERE workspace_id = %(workspace_id)s""",
        workspace_id=workspace_id,
        uses=attributed(sql("public.metering_use")),
    )
