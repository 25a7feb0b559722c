"""Rules that pick from or move another expression: "the first week of May", "late 2019", "two days before Friday"."""

from dataclasses import replace

from keepwell.language.dates.counted import AMOUNT, shifted_by
from keepwell.language.dates.grammar import Context, Grammar, Match, Undatable
from keepwell.language.dates.periods import DAY, Period, around, moved, one_day, portion, run
from keepwell.language.dates.tense import Tense
from keepwell.language.dates.words import WEEKDAYS, number, unit

PARTS = Grammar()

_NTH = r"(?:the )?(?:<ordinal>|last|final)"
_OF = r"(?: of| in|(?= (?:this|next|last) )) "
_EDGE = r"(?:the )?(?:very )?(?P<part>beginning|start|middle|end) of "
_PART_NAMES = {"start": "beginning", "middle": "mid"}


def _part(whole: Period, word: str) -> Period:
    if whole.granularity == "day":
        return whole
    part = _PART_NAMES.get(word, word)
    start, end = portion(whole, part)
    if part in ("beginning", "end"):
        return Period(start, end, "run", f"the {part} of {whole.name}", "at")
    if whole.name.startswith("the "):
        return Period(start, end, "run", f"the {'middle' if part == 'mid' else part + ' part'} of {whole.name}")
    return Period(start, end, "run", f"{part} {whole.name}")


@PARTS.prefix(r"(?:the )?(?P<part>early|mid|late)(?: in |-| )", _EDGE)
def _portion(match: Match, context: Context, whole: Period) -> Period | None:
    return None if whole.granularity == "day" and match["part"] in ("early", "late") else _part(whole, match["part"])


@PARTS.rule(_EDGE + r"(?:the )?(?P<size>week|month|quarter|year)")
def _portion_of_current(match: Match, context: Context) -> Period:
    part = _part(around(context.today, match["size"]), match["part"])
    if context.tense is Tense.HABIT or context.word_after(match.end()) == "of":
        raise Undatable
    if context.tense is Tense.PAST and part.start > context.today:
        raise Undatable
    if context.tense is not Tense.PAST and part.end < context.today:
        return _part(around(moved(context.today, 1, match["size"]), match["size"]), match["part"])
    return part


@PARTS.prefix(r"(?P<way>earlier|later) (?:in )?")
def _earlier_or_later(match: Match, context: Context, whole: Period) -> Period | None:
    if whole.granularity == "day" or not whole.holds(context.today):
        return None if whole.bare else whole
    return run(whole.start, context.today) if match["way"] == "earlier" else run(context.today, whole.end)


@PARTS.prefix(_NTH + " <weekday>" + _OF)
def _nth_weekday(match: Match, context: Context, whole: Period) -> Period | None:
    return None if whole.granularity == "day" else _nth(match, whole, WEEKDAYS[match["weekday"]], "day")


def _nth(match: Match, whole: Period, weekday: int, size: str) -> Period:
    if match["ordinal"]:
        day = whole.start + ((weekday - whole.start.weekday()) % 7 + 7 * (number(match["ordinal"]) - 1)) * DAY
    else:
        day = whole.end - (whole.end.weekday() - weekday) % 7 * DAY
    if not whole.holds(day):
        raise Undatable
    return around(day, size)


@PARTS.prefix(_NTH + r" (?P<size>day|weekend|week|month|quarter|half)" + _OF)
def _nth_unit(match: Match, context: Context, whole: Period) -> Period | None:
    size = match["size"]
    nth = number(match["ordinal"]) if match["ordinal"] else 0
    if whole.granularity in ("day", size):
        return None
    if size == "weekend":
        return _nth(match, whole, WEEKDAYS["saturday"], size)
    if size == "week":
        # A week belongs to the month or year that has its Thursday. People also count in sevens from the 1st, and a
        # search has to cover both.
        week = _nth(match, whole, WEEKDAYS["thursday"], size)
        first = whole.start + 7 * (nth - 1) * DAY if nth else whole.end - 6 * DAY
        return run(min(week.start, first), max(week.end, first + 6 * DAY)) if context.question else week
    if size == "half" and whole.granularity != "year":
        return run(*portion(whole, "early" if nth == 1 else "late"))
    day = moved(whole.start, nth - 1, size) if nth else whole.end
    if not whole.holds(day):
        raise Undatable
    return around(day, size)


@PARTS.prefix(r"(?:the )?(?P<edge>first|last|final) <count> <units>" + _OF)
def _first_or_last_units(match: Match, context: Context, whole: Period) -> Period:
    count = number(match["count"])
    size = unit(match["units"])
    if match["edge"] == "first":
        return run(whole.start, min(whole.end, moved(whole.start, count, size) - DAY))
    return run(max(whole.start, moved(whole.end + DAY, -count, size)), whole.end)


@PARTS.prefix(
    r"(?:the )?<ordinal:day> (?:of )?(?=(?:this|next|last) month)",
    r"(?:between )?(?:the )?<day>(?:<to>| and )(?:the )?<day:last> (?:of |in )?(?=(?:this|next|last) month)",
)
def _days_of(match: Match, context: Context, month: Period) -> Period:
    last = match.groupdict().get("last", match["day"])
    return run(month.start.replace(day=number(match["day"])), month.start.replace(day=number(last)))


@PARTS.prefix(r"(?:the )?(?P<size>weekend|week|month) (?:of|beginning|starting|commencing)(?: on)? ")
def _unit_of_day(match: Match, context: Context, day: Period) -> Period | None:
    return around(day.start, match["size"]) if day.granularity == "day" else None


@PARTS.prefix(r"(?:the )?(?P<time>morning|afternoon|evening|night) of ")
def _time_of(match: Match, context: Context, day: Period) -> Period | None:
    return replace(day, name=f"the {match['time']} of {day.name}") if day.granularity == "day" else None


@PARTS.prefix(
    r"(?:(?P<less>less than|fewer than|within) |(?P<more>more than) )?"
    + AMOUNT
    + r" (?P<way>before|prior to|after|from) "
)
def _offset(match: Match, context: Context, base: Period) -> Period | None:
    if base.granularity != "day":
        return None
    if match["more"]:
        raise Undatable
    day = shifted_by(base.start, match["amount"], 1 if match["way"] in ("after", "from") else -1)
    return run(*sorted((base.start, day))) if match["less"] else one_day(day)


@PARTS.prefix(r"(?:the |last )?<unit> (?P<way>before|prior to|after) ")
def _unit_beside(match: Match, context: Context, base: Period) -> Period | None:
    size = unit(match["unit"])
    day = base.start
    back = match["way"] != "after"
    if base.granularity != "day":
        return None
    if size == "weekend":
        return around(day - 7 * DAY if back else day + 2 * DAY, size)
    return run(moved(day, -1, size), day - DAY) if back else run(day + DAY, moved(day, 1, size))


_STARTING = r"(?:starting|beginning|commencing)(?: from| on| in)? "


@PARTS.prefix(r"for " + AMOUNT + rf",? (?:from |{_STARTING})", AMOUNT + ",? " + _STARTING)
def _lasting(match: Match, context: Context, first: Period) -> Period:
    return run(first.start, shifted_by(first.start, match["amount"], 1) - DAY)


@PARTS.prefix(r"<weekday>,? (?=in )")
def _weekday_in(match: Match, context: Context, later: Period) -> Period | None:
    week = around(later.start + (later.end - later.start) // 2, "week")
    return one_day(week.start + WEEKDAYS[match["weekday"]] * DAY) if later.granularity == "day" else None


@PARTS.prefix(r"(?:the |last )?<weekday> (?P<way>before|after) ")
def _weekday_beside(match: Match, context: Context, base: Period) -> Period:
    weekday = WEEKDAYS[match["weekday"]]
    if match["way"] == "before":
        return one_day(base.start - ((base.start.weekday() - weekday - 1) % 7 + 1) * DAY)
    return one_day(base.end + ((weekday - base.end.weekday() - 1) % 7 + 1) * DAY)
