"""Holds a workspace to its plan's requests a minute. A minute starts with a request, and not by the clock."""

from keepwell.billing.metering.allowances import plan_of
from keepwell.core.actor import Actor
from keepwell.core.http_errors import RateLimited
from keepwell.core.sql import sql


def admit(actor: Actor) -> Actor:
    """Counts a request, or refuses it and counts nothing. Call before its transaction, which would hold the row."""
    plan = plan_of(actor.workspace_id)
    limit = plan.requests_per_minute if plan else None
    if limit is None:
        return actor
    # This one statement commits itself and the table is unlogged, so the row lock waits for no round trip or disk.
    # The clock is the database's, which all web processes share.
    counted = sql(
        """INSERT INTO public.projects_ratewindow AS w (workspace_id, ends_at, used)
           VALUES (%(workspace_id)s, now() + interval '1 minute', 1)
           ON CONFLICT (workspace_id) DO UPDATE
           SET ends_at = CASE WHEN w.ends_at <= now() THEN excluded.ends_at ELSE w.ends_at END,
               used = CASE WHEN w.ends_at <= now() THEN 1 ELSE w.used + 1 END
           WHERE w.ends_at <= now() OR w.used < %(limit)s RETURNING used""",
        workspace_id=actor.workspace_id,
        limit=limit,
    )
    if counted.fetch():
        return actor
    [(now, ends_at)] = sql(
        """SELECT now(), coalesce(min(ends_at), now()) AS ends_at
           FROM public.projects_ratewindow WHERE workspace_id = %(workspace_id)s""",
        workspace_id=actor.workspace_id,
    ).fetch()
    raise RateLimited(limit=limit, now=now, ends_at=ends_at)
