"""Counts a project's writes, searches and failures for each hour or day of a period."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import Count, QuerySet
from django.db.models.functions import Trunc
from django.utils import timezone

from keepwell.billing.metering import usage
from keepwell.billing.metering.models import DailyUse
from keepwell.billing.metering.periods import midnight
from keepwell.billing.metering.plans import Meter
from keepwell.core.actor import Actor
from keepwell.core.sql import sql
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.recall.search import latency
from keepwell.store.memories.models import CURRENT, Memory

Step = Literal["hour", "day"]

_LENGTHS = {"hour": timedelta(hours=1), "day": timedelta(days=1)}
_MAX_LIVE_COUNT = 10_000


@dataclass(frozen=True)
class Figures:
    """Each list has an entry for each of `starts`."""

    starts: list[datetime]
    writes: list[int]
    searches: list[int]
    spreads: list[latency.Histogram]
    failed: list[int]


def figures(actor: Actor, step: Step, count: int) -> Figures:
    """Usage is metered only by the day, so hourly figures count new memories and logged searches instead."""
    now = timezone.now()
    last = midnight(now) if step == "day" else now.replace(minute=0, second=0, microsecond=0)
    starts = [last - back * _LENGTHS[step] for back in reversed(range(count))]
    spreads = latency.histograms(actor, starts[0], step)
    if step == "day":
        writes = _metered(actor, Meter.WRITES, starts[0])
        searches = _metered(actor, Meter.SEARCHES, starts[0])
    else:
        writes = _counted(Memory.objects.filter(realm_id=actor.project_id), "created_at", starts[0], step)
        searches = Counter({start: spread.count for start, spread in spreads.items()})
    failed = _counted(control.reachable(actor).filter(status=Operation.Status.FAILED), "finished_at", starts[0], step)
    return Figures(
        starts=starts,
        writes=[writes[start] for start in starts],
        searches=[searches[start] for start in starts],
        spreads=[spreads.get(start, latency.Histogram()) for start in starts],
        failed=[failed[start] for start in starts],
    )


def stored_memories(actor: Actor) -> int:
    """Counts the memories that are not deleted. For a large project, it returns metering's last count."""
    counted = Memory.objects.filter(CURRENT, realm_id=actor.project_id, hidden=False)[:_MAX_LIVE_COUNT].count()
    if counted < _MAX_LIVE_COUNT:
        return counted
    measures = DailyUse.objects.filter(
        workspace_id=actor.workspace_id, project_id=actor.project_id, meter=Meter.STORED_MEMORIES
    )
    return max(counted, measures.order_by("since").values_list("amount", flat=True).last() or 0)


def _metered(actor: Actor, meter: Meter, start: datetime) -> Counter[datetime]:
    days = sql(
        """SELECT date_trunc('day', since) AS day_start, sum(amount)::bigint AS total FROM (%(days)s) AS daily
           WHERE project_id = %(project_id)s AND meter = %(meter)s AND since >= %(start)s
           GROUP BY day_start""",
        days=usage.days_of(actor.workspace_id),
        project_id=actor.project_id,
        meter=meter.value,
        start=start,
    )
    return Counter(dict(days.fetch()))


def _counted(
    rows: QuerySet[Memory] | QuerySet[Operation], column: str, start: datetime, step: Step
) -> Counter[datetime]:
    steps = rows.filter(**{f"{column}__gte": start}).values_list(Trunc(column, step))
    return Counter(dict(steps.annotate(count=Count("id", distinct=True))))
