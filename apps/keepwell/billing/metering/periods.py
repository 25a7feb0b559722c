"""The span of time that limits and bills apply to."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count

from keepwell.billing.metering.models import Allowance


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime


def period_at(allowance: Allowance, moment: datetime) -> Period:
    """Returns the granted period, or else the calendar month. Past its end, a period is taken to renew monthly."""
    start = allowance.period_start
    end = allowance.period_end
    if start is None or end is None:
        start = midnight(moment).replace(day=1)
        return Period(start, _months_after(start, 1))
    if moment < end:
        return Period(start, end)
    # A monthly period counts from its start, so that the one after 31 January to 28 February ends on 31 March.
    anchor = start if _months_after(start, 1) == end else end
    months = next(months for months in count() if moment < _months_after(anchor, months + 1))
    return Period(_months_after(anchor, months), _months_after(anchor, months + 1))


def midnight(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def _months_after(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year=year, month=month + 1, day=min(moment.day, monthrange(year, month + 1)[1]))
