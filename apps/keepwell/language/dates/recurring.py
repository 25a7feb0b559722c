"""Chooses which Friday, March or 3 June is meant."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from keepwell.language.dates.grammar import Context, Match, Undatable
from keepwell.language.dates.periods import Period
from keepwell.language.dates.tense import Tense
from keepwell.language.dates.words import shift

# What may follow a month, a season or a day to say its year.
WHICH_YEAR = r"(?:(?:\.?,? (?:of |in )?|[,./-] ?)(?:<year>|<shift:year_shift> year\b)| '(?P<short_year>[0-9]{2}))"
ANY_YEAR = WHICH_YEAR + "?"
_NEAR_DAYS = 92


def full_year(digits: str, today: date) -> int:
    """Returns the year. Two digits mean the latest such year that is at most ten years ahead."""
    latest = today.year + 10
    return int(digits) if len(digits) == 4 else latest - (latest - int(digits)) % 100


def reference_day(context: Context) -> date:
    return context.pinned[0] if context.pinned else context.today


def by_tense(options: Sequence[Period], context: Context) -> Period:
    """Picks the latest option that has begun, or the first that is not over. Options come in calendar order."""
    day, tense = context.pinned or (context.today, context.tense)
    if tense is Tense.PAST:
        fitting = [option for option in reversed(options) if option.start <= day]
    elif tense is Tense.FUTURE:
        fitting = [option for option in options if option.end >= day]
    elif tense is Tense.HABIT:
        fitting = []
    else:
        # With no tense to go by, only particular days that are close at hand are safe.
        particular = [option for option in options if option.granularity in ("day", "range")]
        near = [option for option in particular if abs((option.start - day).days) <= _NEAR_DAYS]
        fitting = sorted(near, key=lambda option: abs(option.start - day))
    if not fitting:
        raise Undatable
    return replace(fitting[0], floating=True)


def _shifted(options: Sequence[Period], step: int, context: Context) -> Period:
    today = context.today
    if step < 0:
        fitting = [option for option in reversed(options) if option.end < today]
    elif step > 0:
        fitting = [option for option in options if option.start > today]
    else:
        fitting = [option for option in options if option.holds(today)]
        if not fitting and context.tense in (Tense.PAST, Tense.FUTURE):
            return replace(by_tense(options, context), floating=False)
        fitting = fitting or [option for option in options if option.start.year == today.year]
    if not fitting:
        raise Undatable
    return fitting[0]


def yearly(match: Match, context: Context, in_year: Callable[[int], Period]) -> Period:
    """Resolves a yearly date: by the year stated, else by "last" or "next", else by tense."""
    said = match.groupdict()
    if digits := said.get("year") or said.get("short_year"):
        return replace(in_year(full_year(digits, context.today)), relative=False)
    if said.get("year_shift"):
        return in_year(context.today.year + shift(said["year_shift"]))
    options = []
    for year in range(reference_day(context).year - 2, reference_day(context).year + 2):
        with suppress(ValueError):  # 29 February is not in every year
            options.append(in_year(year))
    return _shifted(options, shift(said["shift"]), context) if said.get("shift") else by_tense(options, context)
