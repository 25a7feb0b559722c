"""Moves single uses into the totals, the days and the outbox, in one transaction."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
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
    """The allowance stays locked until the transaction ends. No metered request takes that lock."""
    now = timezone.now()
    allowance, _ = Allowance.objects.select_for_update().get_or_create(
        workspace_id=workspace_id, defaults={"measure_at": now}
    )
    wrote = _move_uses(allowance, now) - {Meter.SEARCHES}
    due = allowance.measure_at
    if measure or (due and due <= now):
        _measure(allowance, now)
    elif due and wrote:
        allowance.measure_at = min(due, now + MEASURED_AFTER_WRITING)
    allowance.moved = True
    allowance.save()
    return allowance


@contextmanager
def changing(workspace_id: UUID) -> Iterator[Allowance]:
    """What was used so far is settled on the old terms. The next roll-up looks at the new ones."""
    with transaction.atomic():
        allowance = roll_up(workspace_id, measure=True)
        yield allowance
        allowance.measure_at = timezone.now()
        allowance.save()


def withdraw_unsent_rises(allowance: Allowance) -> None:
    """They would be billed under the next plan, on top of its first measure, which includes them."""
    own = {"workspace_id": allowance.workspace_id, "meter": Meter.STORED_MEMORIES}
    for rise in Report.objects.filter(**own, sent_at=None).select_for_update():
        total = Total.objects.filter(**own, since=_since(allowance, rise.used_at))
        total.update(amount=F("amount") - rise.amount)
        rise.delete()


def _move_uses(allowance: Allowance, now: datetime) -> set[Meter]:
    moved = sql(
        """WITH moved AS (DELETE FROM public.metering_use WHERE workspace_id = %s RETURNING *)
           SELECT project_id, key_id, meter, sum(amount)::bigint, max(since) FROM (%s) placed
           GROUP BY project_id, key_id, meter, since::date, date_bin('1 day', since, %s)""",
        allowance.workspace_id,
        usage.placed(sql("moved")),
        allowance.period_end or midnight(now),  # the time of day at which any period from here on ends
    ).fetch()
    amounts = Counter[tuple[Meter, datetime]]()
    latest: dict[tuple[Meter, datetime], datetime] = {}
    days: list[list[Any]] = []
    for project_id, key_id, meter, amount, used_at in moved:
        since = _since(allowance, used_at)
        days.append([allowance.workspace_id, since, allowance.billed, project_id, key_id, meter, amount])
        amounts[total := (Meter(meter), since)] += amount
        latest[total] = max(used_at, latest.get(total, used_at))
    with connection.cursor() as cursor:
        cursor.executemany(
            """INSERT INTO public.metering_dailyuse AS d
                   (workspace_id, since, billed, project_id, key_id, meter, amount) VALUES (%s, %s, %s, %s, %s, %s, %s)
               ON CONFLICT ON CONSTRAINT daily_use_once DO UPDATE SET amount = d.amount + excluded.amount""",
            days,
        )
    for total, amount in amounts.items():
        _add(allowance, total[0], amount, latest[total])
    return {meter for meter, _ in amounts}


def _measure(allowance: Allowance, now: datetime) -> None:
    workspace_id = allowance.workspace_id
    meter = Meter.STORED_MEMORIES
    period = period_at(allowance, now)
    # The lock keeps the schema from being dropped under the count.
    if not sql("SELECT FROM public.tenants_workspace WHERE id = %s FOR KEY SHARE", workspace_id).fetch():
        allowance.stored_memories = 0
        allowance.measure_at = None
        return
    stored = usage.stored_memories(workspace_id)
    allowance.stored_memories, allowance.measure_at = sum(stored.values()), min(now + MEASURED_WHEN_IDLE, period.end)
    today = {"workspace_id": workspace_id, "since": midnight(now), "billed": False, "meter": meter}
    DailyUse.objects.filter(**today).delete()
    DailyUse.objects.bulk_create(DailyUse(**today, project_id=realm, amount=count) for realm, count in stored.items())
    if allowance.billed:
        rise = allowance.stored_memories - usage.totals(workspace_id, period.start, period.end)[meter]
        if rise > 0:
            _add(allowance, meter, rise, max(now, period.start))


def _add(allowance: Allowance, meter: Meter, amount: int, used_at: datetime) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO public.metering_total AS t (workspace_id, since, meter, billed, amount)
               VALUES (%s, %s, %s, %s, %s)
               ON CONFLICT ON CONSTRAINT total_once DO UPDATE SET amount = t.amount + excluded.amount""",
            [allowance.workspace_id, _since(allowance, used_at), meter.value, allowance.billed, amount],
        )
    if allowance.billed and hosted():
        Report.objects.create(workspace_id=allowance.workspace_id, meter=meter, amount=amount, used_at=used_at)


def _since(allowance: Allowance, used_at: datetime) -> datetime:
    return max(midnight(used_at), period_at(allowance, used_at).start)
