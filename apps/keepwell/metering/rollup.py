"""Moves single uses into the totals, the days and the outbox, in one transaction."""

from collections import Counter
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection, transaction
from django.utils import timezone

from keepwell.core.sql import sql
from keepwell.metering import usage
from keepwell.metering.models import Allowance, DailyUse, Report
from keepwell.metering.periods import midnight, period_at
from keepwell.metering.plans import Meter, hosted

MEASURED_WHEN_BUSY = timedelta(minutes=1)
MEASURED_WHEN_IDLE = timedelta(hours=1)


@transaction.atomic
def roll_up(workspace_id: UUID, *, measure: bool = False) -> Allowance:
    """The allowance stays locked until the transaction ends. No request takes that lock."""
    now = timezone.now()
    allowance, _ = Allowance.objects.select_for_update().get_or_create(
        workspace_id=workspace_id, defaults={"measure_at": now}
    )
    busy = _move_uses(allowance, now)
    due = allowance.measure_at
    if measure or (due and due - (MEASURED_WHEN_IDLE - MEASURED_WHEN_BUSY if busy else timedelta()) <= now):
        _measure(allowance, now)
    return allowance


def _move_uses(allowance: Allowance, now: datetime) -> bool:
    # Periods after the granted one all begin at the time of day at which it ends.
    turn = allowance.period_end or midnight(now)
    moved = sql(
        """WITH moved AS (
               DELETE FROM public.metering_use WHERE workspace_id = %s
               -- Work that commits just after a grant belongs to the new period.
               RETURNING project_id, key_id, meter, amount, used_at, greatest(used_at, %s::timestamptz) AS counted_at
           ), days AS (
               INSERT INTO public.metering_dailyuse AS d (workspace_id, day, project_id, key_id, meter, amount)
               SELECT %s, used_at::date, project_id, key_id, meter, sum(amount) FROM moved GROUP BY 2, 3, 4, 5
               ON CONFLICT ON CONSTRAINT daily_use_once DO UPDATE SET amount = d.amount + excluded.amount
           )
           SELECT meter, sum(amount)::bigint, max(counted_at) FROM moved
           GROUP BY meter, counted_at::date, date_bin('1 day', counted_at, %s)""",
        allowance.workspace_id,
        allowance.period_start,
        allowance.workspace_id,
        turn,
    ).fetch()
    for meter, amount, used_at in moved:
        _add(allowance, Meter(meter), amount, used_at)
    return bool(moved)


def _measure(allowance: Allowance, now: datetime) -> None:
    workspace_id, meter = allowance.workspace_id, Meter.STORED_MEMORIES
    # The lock keeps the schema from being dropped under the count.
    exists = bool(sql("SELECT FROM public.tenants_workspace WHERE id = %s FOR KEY SHARE", workspace_id).fetch())
    stored = Counter(usage.stored_memories(workspace_id) if exists else {})
    allowance.stored_memories = stored.total()
    allowance.measure_at = now + MEASURED_WHEN_IDLE if exists else None
    allowance.save(update_fields=["stored_memories", "measure_at"])

    today = {"workspace_id": workspace_id, "day": now.date(), "meter": meter}
    DailyUse.objects.filter(**today).delete()
    DailyUse.objects.bulk_create(DailyUse(**today, project_id=realm, amount=count) for realm, count in stored.items())
    if allowance.billed:
        period = period_at(allowance, now)
        rise = stored.total() - usage.totals(workspace_id, period.start, period.end)[meter]
        if rise > 0:
            _add(allowance, meter, rise, max(now, period.start))


def _add(allowance: Allowance, meter: Meter, amount: int, used_at: datetime) -> None:
    since = max(midnight(used_at), period_at(allowance, used_at).start)
    with connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO public.metering_total AS t (workspace_id, since, meter, billed, amount)
               VALUES (%s, %s, %s, %s, %s)
               ON CONFLICT ON CONSTRAINT total_once DO UPDATE SET amount = t.amount + excluded.amount""",
            [allowance.workspace_id, since, meter.value, allowance.billed, amount],
        )
    if allowance.billed and hosted():
        Report.objects.create(workspace_id=allowance.workspace_id, meter=meter, amount=amount, used_at=used_at)
