"""Moves single uses into the totals, the daily usage and the outbox, in one transaction."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from keepwell.billing.metering import usage
from keepwell.billing.metering.models import Allowance, DailyUse, Report, Total
from keepwell.billing.metering.periods import midnight, period_at
from keepwell.billing.metering.plans import Meter, hosted
from keepwell.core.sql import sql

MEASURED_AFTER_WRITING = timedelta(minutes=1)
MEASURED_WHEN_IDLE = timedelta(hours=1)


@transaction.atomic
def roll_up(workspace_id: UUID, *, measure: bool = False) -> Allowance:
    """Rolls up the workspace's uses, and counts its memories if that is due or `measure` is set.

    The allowance that it returns stays locked until the transaction ends. No metered request takes that lock.
    """
    now = timezone.now()
    allowance, _ = Allowance.objects.select_for_update().get_or_create(
        workspace_id=workspace_id, defaults={"measure_at": now}
    )
    written_meters = _move_uses(allowance, now) - {Meter.SEARCHES}
    due = allowance.measure_at
    if measure or (due and due <= now):
        _measure(allowance, now)
    elif due and written_meters:
        allowance.measure_at = min(due, now + MEASURED_AFTER_WRITING)
    allowance.moved = True
    allowance.save()
    return allowance


@contextmanager
def changing_allowance(workspace_id: UUID) -> Iterator[Allowance]:
    """Yields the locked allowance for the block to change, after rolling up the usage so far on the old terms."""
    with transaction.atomic():
        allowance = roll_up(workspace_id, measure=True)
        yield allowance
        allowance.measure_at = timezone.now()
        allowance.save()


def withdraw_unsent_rises(allowance: Allowance) -> None:
    """Deletes the unsent reports of a rise in stored memories, before the plan changes.

    They would be billed under the next plan, on top of its first count, which includes them.
    """
    of_stored_memories = {"workspace_id": allowance.workspace_id, "meter": Meter.STORED_MEMORIES}
    for rise in Report.objects.filter(**of_stored_memories, sent_at=None).select_for_update():
        total = Total.objects.filter(**of_stored_memories, since=_total_start(allowance, rise.used_at))
        total.update(amount=F("amount") - rise.amount)
        rise.delete()


def _move_uses(allowance: Allowance, now: datetime) -> set[Meter]:
    """Moves the single uses into the totals, and returns the meters that had any."""
    moved = sql(
        """WITH moved AS (DELETE FROM public.metering_use WHERE workspace_id = %(workspace_id)s RETURNING *)
           SELECT project_id, key_id, meter, sum(amount)::bigint AS amount, max(since) AS used_at FROM (%(uses)s) uses
           GROUP BY project_id, key_id, meter, since::date, date_bin('1 day', since, %(period_end)s)""",
        workspace_id=allowance.workspace_id,
        uses=usage.attributed(sql("moved")),
        # Every later period ends at the same time of day, so no group spans two periods.
        period_end=allowance.period_end or midnight(now),
    ).fetch()
    amounts = Counter[tuple[Meter, datetime]]()
    latest: dict[tuple[Meter, datetime], datetime] = {}
    daily_rows = []
    for project_id, key_id, meter, amount, used_at in moved:
        since = _total_start(allowance, used_at)
        daily_rows.append(
            {
                "workspace_id": allowance.workspace_id,
                "since": since,
                "billed": allowance.billed,
                "project_id": project_id,
                "key_id": key_id,
                "meter": meter,
                "amount": amount,
            }
        )
        total = (Meter(meter), since)
        amounts[total] += amount
        latest[total] = max(used_at, latest.get(total, used_at))
    with connection.cursor() as cursor:
        cursor.executemany(
            """INSERT INTO public.metering_dailyuse AS d
                   (workspace_id, since, billed, project_id, key_id, meter, amount)
               VALUES (%(workspace_id)s, %(since)s, %(billed)s, %(project_id)s, %(key_id)s, %(meter)s, %(amount)s)
               ON CONFLICT ON CONSTRAINT daily_use_once DO UPDATE SET amount = d.amount + excluded.amount""",
            daily_rows,
        )
    for (meter, since), amount in amounts.items():
        _add_to_total(allowance, meter, amount, latest[meter, since])
    return {meter for meter, _ in amounts}


def _measure(allowance: Allowance, now: datetime) -> None:
    """Counts the stored memories. On a paid plan, it reports any rise above the period's peak."""
    workspace_id = allowance.workspace_id
    meter = Meter.STORED_MEMORIES
    period = period_at(allowance, now)
    # The lock keeps the schema from being dropped under the count.
    if not sql("SELECT FROM public.tenants_workspace WHERE id = %s FOR KEY SHARE", workspace_id).fetch():
        allowance.stored_memories = 0
        allowance.measure_at = None
        return
    stored = usage.stored_memories(workspace_id)
    allowance.stored_memories = sum(stored.values())
    allowance.measure_at = min(now + MEASURED_WHEN_IDLE, period.end)
    today = {"workspace_id": workspace_id, "since": midnight(now), "billed": False, "meter": meter}
    DailyUse.objects.filter(**today).delete()
    DailyUse.objects.bulk_create(DailyUse(**today, project_id=realm, amount=count) for realm, count in stored.items())
    if allowance.billed:
        rise = allowance.stored_memories - usage.totals(workspace_id, period.start, period.end)[meter]
        if rise > 0:
            _add_to_total(allowance, meter, rise, max(now, period.start))


def _add_to_total(allowance: Allowance, meter: Meter, amount: int, used_at: datetime) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO public.metering_total AS t (workspace_id, since, meter, billed, amount)
               VALUES (%(workspace_id)s, %(since)s, %(meter)s, %(billed)s, %(amount)s)
               ON CONFLICT ON CONSTRAINT total_once DO UPDATE SET amount = t.amount + excluded.amount""",
            {
                "workspace_id": allowance.workspace_id,
                "since": _total_start(allowance, used_at),
                "meter": meter.value,
                "billed": allowance.billed,
                "amount": amount,
            },
        )
    if allowance.billed and hosted():
        Report.objects.create(workspace_id=allowance.workspace_id, meter=meter, amount=amount, used_at=used_at)


def _total_start(allowance: Allowance, used_at: datetime) -> datetime:
    """Returns the `since` of a use's total: the start of its day, or of its period if that is later."""
    return max(midnight(used_at), period_at(allowance, used_at).start)
