"""Lays out the timeline of a memory and those that it replaced or contradicts. Positions are percentages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from keepwell.store.memories.shown import Memory

_MIN_SPAN = timedelta(days=4)
_TICKS = 5
_MIN_BAR_WIDTH = 1.0
_DAY_STEPS = (1, 2, 7, 14)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)))


@dataclass(frozen=True)
class Row:
    relation: str
    """How this memory relates to the page's own: "before", "this", "rival" or "after"."""
    memory: Memory
    end: datetime | None
    x: float
    past_width: float
    """The width of the bar up to now."""
    width: float
    sightings: list[float]


@dataclass(frozen=True)
class Timeline:
    rows: list[Row]
    ticks: list[tuple[float, str]]
    now: float
    as_of: float | None


def timeline(
    entries: Sequence[tuple[str, Memory, Sequence[datetime]]], *, now: datetime, as_of: datetime | None
) -> Timeline:
    """Each of `entries` gives a row's relation, its memory, and the times at which that was said."""
    edges = [at for _, one, sighted_at in entries for at in (one.valid_from, _end(one), *sighted_at) if at]
    moments = [now, as_of or now, *edges]
    span = max(max(moments) - min(moments), _MIN_SPAN)
    first = (max(moments) - span * 1.02).astimezone(UTC)
    last = max(moments) + span * 0.1

    def position(moment: datetime) -> float:
        return round(100 * (moment - first) / (last - first), 2)

    rows = []
    for relation, memory, sighted_at in entries:
        end = _end(memory)
        x = position(memory.valid_from)
        # A memory that was never true still needs a visible bar.
        width = max(position(end or last) - x, _MIN_BAR_WIDTH)
        past_width = min(width, max(position(now) - x, _MIN_BAR_WIDTH))
        rows.append(
            Row(relation, memory, end, x, round(past_width, 2), round(width, 2), [position(at) for at in sighted_at])
        )
    ticks = [(position(at), label) for at, label in _ticks(first, last) if 6 < position(at) < 94]
    return Timeline(rows, ticks, position(now), position(as_of) if as_of else None)


def _end(memory: Memory) -> datetime | None:
    return min(filter(None, (memory.valid_to, memory.expires_at)), default=None)


def _ticks(first: datetime, last: datetime) -> list[tuple[datetime, str]]:
    """Returns a few labelled ticks, at the start of days, months or years."""
    days = (last - first).days
    for step in _DAY_STEPS:
        if days <= step * _TICKS:
            midnight = datetime(first.year, first.month, first.day, tzinfo=UTC)
            return [(at, f"{at.day} {at:%b}") for at in (midnight + timedelta(day) for day in range(1, days + 2, step))]
    start = 12 * first.year + first.month
    end = 12 * last.year + last.month
    step = next(step for step in _MONTH_STEPS if end - start <= step * _TICKS)
    months = [datetime(one // 12, one % 12 + 1, 1, tzinfo=UTC) for one in range(start + -start % step, end, step)]
    return [(at, f"{at:%b %Y}" if step < 12 else str(at.year)) for at in months]
