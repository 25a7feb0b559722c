"""Calendar arithmetic on runs of whole days, and their English names."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta

from keepwell.language.dates.words import MONTHS

DAY = timedelta(days=1)
_DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12, "decade": 120}
# The calendar module's names follow the server's locale; these are always English.
_MONTH_NAMES = {number: name.title() for name, number in reversed(MONTHS.items())}


@dataclass(frozen=True)
class Period:
    start: date
    end: date
    granularity: str
    name: str
    preposition: str = "in"
    relative: bool = True
    floating: bool = False  # it recurs, and tense chose which one: "Friday", "3 March"
    bare: bool = False  # the words are a date only after a preposition: "May", "2019"
    follows: bool = False  # it counts from the date before it, when there is one: "the next day"

    def holds(self, day: date) -> bool:
        return self.start <= day <= self.end


def moved(day: date, count: int, unit: str) -> date:
    """Returns the day `count` units later, or the last day of the month if that month is too short."""
    if unit in _DAYS_IN:
        return day + count * _DAYS_IN[unit] * DAY
    year, month = divmod(day.year * 12 + day.month - 1 + count * _MONTHS_IN[unit], 12)
    first = date(year, month + 1, 1)
    return first.replace(day=min(day.day, monthrange(year, month + 1)[1]))


def day_name(day: date) -> str:
    return f"{day.day} {_MONTH_NAMES[day.month]} {day.year}"


def one_day(day: date) -> Period:
    return Period(day, day, "day", day_name(day), "on")


def run(start: date, end: date) -> Period:
    if end < start:
        raise ValueError("The period ends before it starts.")
    if start == end:
        return one_day(start)
    return Period(start, end, "run", f"the period from {day_name(start)} to {day_name(end)}")


def joined(first: Period, last: Period) -> Period:
    """Returns a range whose two ends were both named."""
    return Period(first.start, last.end, "range", f"{first.name} to {last.name}", "from")


def around(day: date, unit: str) -> Period:
    """Returns the calendar unit that holds `day`. For a weekend, it is the one that ends that day's week."""
    if unit == "day":
        return one_day(day)
    if unit in _DAYS_IN:
        monday = day - day.weekday() * DAY
        start = monday + 5 * DAY if unit == "weekend" else monday
        name = f"the {unit} of {day_name(start)}"
        return Period(start, moved(monday, 1, unit) - DAY, unit, name, "on" if unit == "weekend" else "in")
    start = moved(day.replace(day=1), -((day.year * 12 + day.month - 1) % _MONTHS_IN[unit]), "month")
    nth = ("first", "second", "third", "fourth")[(start.month - 1) // _MONTHS_IN[unit] % 4]
    names = {"month": f"{_MONTH_NAMES[day.month]} {day.year}", "year": str(day.year), "decade": f"the {start.year}s"}
    return Period(start, moved(start, 1, unit) - DAY, unit, names.get(unit, f"the {nth} {unit} of {day.year}"))


def season(year: int, first_month: int) -> Period:
    start = date(year, first_month, 1)
    name = {3: "spring", 6: "summer", 9: "autumn", 12: "winter"}[first_month]
    years = f"{year}-{(year + 1) % 100:02}" if name == "winter" else year
    return Period(start, moved(start, 3, "month") - DAY, "season", f"{name} {years}")


def portion(whole: Period, part: str) -> tuple[date, date]:
    """Returns a part of a period.

    Early and late are halves, mid is the half between them, and a beginning or an end is a third.
    """
    low, high = {"early": (0, 6), "mid": (3, 9), "late": (6, 12), "beginning": (0, 4), "end": (8, 12)}[part]
    if whole.granularity in ("year", "decade"):
        months = _MONTHS_IN[whole.granularity] // 12
        return moved(whole.start, low * months, "month"), moved(whole.start, high * months, "month") - DAY
    days = (whole.end - whole.start).days + 1
    first = days * low // 12
    return whole.start + first * DAY, whole.start + max(first, days * high // 12 - 1) * DAY
