"""Lays out the picture of when a memory and its rivals were true. Places are percentages of its width."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from keepwell.store.memories.shown import Memory

_SHORTEST = timedelta(days=4)
_TICKS = 5
_THINNEST = 1.0
_DAY_STEPS = (1, 2, 7, 14)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)))


@dataclass(frozen=True)
class Lane:
    part: str
    """How it stands to the memory that the picture is about."""
    memory: Memory
    end: datetime | None
    x: float
    past: float
    """The width of its bar up to now."""
    whole: float
    sightings: list[float]


@dataclass(frozen=True)
class Timeline:
    lanes: list[Lane]
    ticks: list[tuple[float, str]]
    now: float
    as_of: float | None


def timeline(
    parts: Sequence[tuple[str, Memory, Sequence[datetime]]], *, now: datetime, as_of: datetime | None
) -> Timeline:
    """Each part is a lane's name, its memory, and the times to mark on it."""
    edges = [at for _, one, said in parts for at in (one.valid_from, _end(one), *said) if at]
    moments = [now, as_of or now, *edges]
    span = max(max(moments) - min(moments), _SHORTEST)
    first = (max(moments) - span * 1.02).astimezone(UTC)
    last = max(moments) + span * 0.1

    def place(moment: datetime) -> float:
        return round(100 * (moment - first) / (last - first), 2)

    lanes = []
    for part, memory, said in parts:
        end = _end(memory)
        x = place(memory.valid_from)
        # What was never true still needs a bar that can be seen.
        whole = max(place(end or last) - x, _THINNEST)
        past = min(whole, max(place(now) - x, _THINNEST))
        lanes.append(Lane(part, memory, end, x, round(past, 2), round(whole, 2), [place(at) for at in said]))
    ticks = [(place(at), label) for at, label in _ticks(first, last) if 6 < place(at) < 94]
    return Timeline(lanes, ticks, place(now), place(as_of) if as_of else None)


def _end(memory: Memory) -> datetime | None:
    return min(filter(None, (memory.valid_to, memory.expires_at)), default=None)


def _ticks(first: datetime, last: datetime) -> list[tuple[datetime, str]]:
    """At the start of days, months or years, whichever gives a few."""
    days = (last - first).days
    for step in _DAY_STEPS:
        if days <= step * _TICKS:
            midnight = datetime(first.year, first.month, first.day, tzinfo=UTC)
            return [(at, f"{at.day} {at:%b}") for at in (midnight + timedelta(day) for day in range(1, days + 2, step))]
    start, end = (12 * moment.year + moment.month for moment in (first, last))
    step = next(step for step in _MONTH_STEPS if end - start <= step * _TICKS)
    months = [datetime(one // 12, one % 12 + 1, 1, tzinfo=UTC) for one in range(start + -start % step, end, step)]
    return [(at, f"{at:%b %Y}" if step < 12 else str(at.year)) for at in months]
