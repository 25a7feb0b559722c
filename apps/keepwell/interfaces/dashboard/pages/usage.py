"""Usage: this period against the plan, and recent days by meter, project and key."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Literal

from django.utils import timezone
from django.utils.text import capfirst
from pydantic import Field

from keepwell.billing.metering import shown
from keepwell.billing.metering.plans import Meter
from keepwell.billing.metering.quota_status import STORED
from keepwell.billing.metering.shown import Breakdown, Limit, Slice, Usage
from keepwell.billing.metering.thresholds import PERCENTS
from keepwell.core.actor import Role
from keepwell.core.shapes import Paged, parse
from keepwell.interfaces.dashboard import charts
from keepwell.interfaces.dashboard.replies import Render
from keepwell.interfaces.dashboard.routing import page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.workspaces.accounts.members import addresses_behind

_SPANS = (7, 30, 90)


class UsageQuery(Paged):
    days: Annotated[int, Field(ge=1, le=max(_SPANS))] = shown.USUAL_DAYS
    by: Literal["project", "key"] | None = None


@dataclass(frozen=True)
class Gauge:
    meter: Meter
    amount: int
    limit: Limit | None

    @property
    def tone(self) -> str:
        if not self.limit or not self.limit.used or 100 * self.limit.used < min(PERCENTS) * self.limit.included:
            return ""
        return "bad" if self.limit.limit == "hard" and self.limit.used >= self.limit.included else "warn"


@page("usage", Role.ADMIN)
def usage(visit: Visit, query: UsageQuery) -> Render:
    this_period = shown.this_period(visit.actor)
    today = timezone.now().date()
    days = [today - timedelta(days=back) for back in reversed(range(query.days))]
    by = query.by or ("project" if this_period.covers == "workspace" else "key")
    span = {"start": days[0].isoformat(), "end": today.isoformat()}
    daily = shown.break_down(visit.actor, parse(Breakdown, span | {"by": "day", "limit": len(days)}))
    breakdown = span | {"by": f"project,{by}", "limit": query.limit, "cursor": query.cursor}
    sliced = shown.break_down(visit.actor, parse(Breakdown, breakdown))
    people = addresses_behind(one.key_id for one in sliced.results)
    context = {
        "usage": this_period,
        "gauges": [
            Gauge(meter, this_period.meters[meter], this_period.limits[meter] if this_period.limits else None)
            for meter in Meter
        ],
        "charts": [_chart(meter, days, daily.results, this_period) for meter in Meter],
        "spans": _SPANS,
        "query": query,
        "by": by,
        "page": sliced,
        "rows": [(one, people.get(one.key_id) if one.key_id else None) for one in sliced.results],
        "counted": [meter for meter in Meter if meter != STORED],
    }
    return Render("usage/page.html", context)


def _chart(meter: Meter, days: list[date], slices: list[Slice], this_period: Usage) -> charts.Chart:
    title = str(capfirst(meter.words))
    amounts = {one.day: one.meters[meter] for one in slices}
    if meter != STORED:
        return charts.bars(title, days, {title: [amounts.get(day, 0) for day in days]})
    # The number of stored memories is a level and not a sum. A day's slice gives 0 if it was not measured.
    amounts[days[-1]] = this_period.meters[STORED]
    return charts.lines(title, days, {title: [amounts.get(day) or None for day in days]})
