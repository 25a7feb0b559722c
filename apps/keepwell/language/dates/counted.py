"""Rules for dates counted from the day of speaking: "yesterday", "next month", "two weeks ago", "the past 3 days"."""

import re
from dataclasses import replace
from datetime import date, timedelta

from keepwell.language.dates.grammar import Context, Grammar, Match, Undatable, expand
from keepwell.language.dates.periods import DAY, Period, around, day_name, moved, one_day, run, season
from keepwell.language.dates.tense import Tense
from keepwell.language.dates.words import FRAGMENTS, NAMED_DAYS, SEASONS, WEEKDAYS, any_of, number, shift, unit

COUNTED = Grammar()

_ROUGHLY = r"(?:(?:about|around|roughly|approximately|almost|nearly|exactly) )?"
_TERM = expand(r"<count>(?P<half> and a half)?[ -]?<units>(?P<half_after> and a half)?")
_ANY_TERM = rf"{FRAGMENTS['count']}(?: and a half)?[ -]?{FRAGMENTS['units']}(?: and a half)?"
AMOUNT = rf"(?P<amount>{_ANY_TERM}(?:,? (?:and )?{_ANY_TERM}){{0,3}})"
_HALVES = {"week": (3, "day"), "month": (15, "day"), "year": (6, "month"), "decade": (5, "year")}
_SLACK_DAYS = {"week": 3, "fortnight": 3, "month": 15, "quarter": 45, "year": 182, "decade": 730}
_PART_OF_LARGER_AMOUNT = re.compile(r"(?:\b(?:hundred|thousand|million|half)(?: and)?|[0-9] (?:or|to)|\bor) $")


@COUNTED.rule(rf"(?:(?:earlier|later) )?(?P<name>{any_of(NAMED_DAYS)})")
def _named_day(match: Match, context: Context) -> Period:
    if re.match(r"'s (?:world|society|age|economy|youth|fast|digital)", context.text[match.end() : match.end() + 12]):
        raise Undatable
    return one_day(context.today + NAMED_DAYS[match["name"]] * DAY)


@COUNTED.rule(r"(?:(?:earlier|later) )?(?P<which>this|last) (?P<time>morning|afternoon|evening|night)")
def _time_of_day(match: Match, context: Context) -> Period:
    if context.word_after(match.end()) == "of" or context.before(match.start()).endswith("the "):
        raise Undatable
    day = context.today + shift(match["which"]) * DAY
    return replace(one_day(day), name=f"the {match['time']} of {day_name(day)}")


def _weekend(step: int, context: Context) -> Period:
    if step == 0 and context.tense is Tense.PAST and context.today.weekday() < 5:
        step = -1
    return around(moved(context.today, step, "week"), "weekend")


def _window(count: int, size: str, step: int, today: date) -> Period:
    if size == "weekend":
        raise Undatable
    return run(moved(today, -count, size), today) if step < 0 else run(today + DAY, moved(today, count, size))


@COUNTED.rule(r"(?P<the>the )?<shift> (?P<working>work ?|working |business )?(?:calendar )?<unit>")
def _shifted_unit(match: Match, context: Context) -> Period | None:
    size = unit(match["unit"])
    step = shift(match["shift"])
    if size == "day":
        recent = step < 0 and (match["shift"] == "past" or context.before(match.start()).endswith("in "))
        return _window(1, size, step, context.today) if recent and context.word_after(match.end()) != "of" else None
    narrated = match["shift"] == "following" or (match["the"] and match["shift"] in ("previous", "next"))
    if (step and context.word_after(match.end()) == "of") or (narrated and context.tense is Tense.PAST):
        raise Undatable  # "the last year of school" and "the next year we moved" count from something else
    if match["the"] and context.word_after(match.end()) in ("after", "before"):
        raise Undatable
    if size == "weekend":
        return _weekend(0 if "coming" in match["shift"] and context.today.weekday() < 5 else step, context)
    rolling = match["the"] and match["shift"] in ("last", "next")
    if rolling or "past" in match["shift"] or size == "fortnight":
        return _window(1, size, step, context.today)
    period = around(moved(context.today, step, size), size)
    if match["working"] and size == "week":
        return run(period.start, period.end - 2 * DAY)
    return replace(period, follows=match["shift"] in ("previous", "following"))


@COUNTED.rule(r"(?:the )?(?:next|following) day", r"(?<!to[ ])(?P<same>this) day")
def _next_day(match: Match, context: Context) -> Period | None:
    if context.tense is not Tense.FUTURE or context.word_after(match.end()) in ("of", "delivery", "shipping"):
        return None
    return replace(one_day(context.today if match.groupdict() else context.today + DAY), follows=True)


@COUNTED.rule(r"the weekend")
def _the_weekend(match: Match, context: Context) -> Period | None:
    if context.tense not in (Tense.PAST, Tense.FUTURE) or context.word_after(match.end()) in ("of", "before", "after"):
        return None
    return replace(_weekend(0, context), floating=True)


@COUNTED.rule(r"(?:the )?<unit> (?:(?P<back>before last)|after next)(?! <unit:other>)")
def _next_but_one(match: Match, context: Context) -> Period:
    size = unit(match["unit"])
    return around(moved(context.today, -2 if match["back"] else 2, size), size)


@COUNTED.rule(r"(?:the )?<shift> <count> ?<units>", r"(?:the )?(?!an? )<count> <shift> (?=[a-z]+s\b)<units>")
def _rolling(match: Match, context: Context) -> Period | None:
    step = shift(match["shift"])
    if context.word_after(match.end()) == "of" or (step > 0 and context.tense is Tense.PAST and not context.question):
        raise Undatable
    return _window(number(match["count"]), unit(match["units"]), step, context.today) if step else None


@COUNTED.rule(r"(?:within|in (?:less than|under)) " + AMOUNT, r"within (?:the )?(?P<next>next|coming) " + AMOUNT)
def _within(match: Match, context: Context) -> Period | None:
    ahead = context.tense is Tense.FUTURE or (match.groupdict().get("next") and context.tense is not Tense.PAST)
    if not ahead or context.word_after(match.end()) in ("of", "after", "from"):
        return None
    return run(context.today, shifted_by(context.today, match["amount"], 1))


@COUNTED.rule(r"(?:(?P<less>less than|fewer than|under|within)|more than|over) " + AMOUNT + r" (?P<way>ago|from now)")
def _bounded(match: Match, context: Context) -> Period:
    if not match["less"]:
        raise Undatable  # "more than a year ago" has no start
    direction = -1 if match["way"] == "ago" else 1
    other_end = shifted_by(context.today, match["amount"], direction)
    return run(*sorted((context.today, other_end)))


def shifted_by(day: date, amount: str, direction: int) -> date:
    """Returns the day moved by an amount such as "a week and a half" or "1 year, 2 months"."""
    for term in _TERM.finditer(amount):
        size = unit(term["units"])
        day = moved(day, direction * number(term["count"]), size)
        if term["half"] or term["half_after"]:
            count, smaller = _HALVES.get(size, (0, "day"))
            day = moved(day, direction * count, smaller)
    return day


def _counted(match: Match, context: Context, direction: int) -> Period:
    if _PART_OF_LARGER_AMOUNT.search(context.before(match.start())):
        raise Undatable
    day = shifted_by(context.today, match["amount"], direction)
    size = [unit(term["units"]) for term in _TERM.finditer(match["amount"])][-1]
    if size in ("day", "weekend"):
        return around(day, size)
    # "Two months ago" is rarely exact, so its wording claims no day, and a search looks on both sides.
    name = around(day, {"week": "day", "fortnight": "day", "quarter": "month", "decade": "year"}.get(size, size)).name
    slack = _SLACK_DAYS[size] * DAY if context.question else timedelta()
    return Period(day - slack, day + slack, "day", name, "around")


@COUNTED.rule(_ROUGHLY + AMOUNT + r"(?: or so)? (?:ago|back(?! (?:to|and)\b))")
def _ago(match: Match, context: Context) -> Period:
    return _counted(match, context, -1)


@COUNTED.rule(r"(?:in )?" + _ROUGHLY + AMOUNT + r" (?:from (?:now|today)|hence)")
def _from_now(match: Match, context: Context) -> Period:
    return _counted(match, context, 1)


@COUNTED.rule(r"in " + _ROUGHLY + AMOUNT + r"(?:'s? time| time)?", AMOUNT + " later")
def _in_amount(match: Match, context: Context) -> Period | None:
    # "I read it in two days" and "I can do it in a day" are durations.
    if context.tense not in (Tense.FUTURE, Tense.PRESENT) or context.word_after(match.end()) in ("of", "old", "ago"):
        return None
    if re.search(r"\b(?:can|could|first|times|once|twice|haven't|hasn't)\b", context.before(match.start())):
        return None
    return replace(_counted(match, context, 1), follows=match[0].endswith("later"))


@COUNTED.rule(r"<count> ?(?:(?P<hours>hours?|hrs?)|minutes?|mins?) ago")
def _hours_ago(match: Match, context: Context) -> Period:
    elapsed = timedelta(minutes=number(match["count"]) * (60 if match["hours"] else 1))
    return one_day((context.said_at - elapsed).date())


@COUNTED.rule(r"(?:the )?(?:rest|remainder) of (?:the |this |my )?(?:current )?<unit>")
def _rest(match: Match, context: Context) -> Period:
    if context.tense is Tense.PAST and "this" not in match[0]:
        raise Undatable
    period = around(context.today, unit(match["unit"]))
    return run(max(context.today, period.start), period.end)


@COUNTED.rule(r"(?:the |this )?<unit>[ -]to[ -]date", r"so far this <unit>", r"ytd")
def _so_far(match: Match, context: Context) -> Period:
    return run(around(context.today, unit(match.groupdict().get("unit", "year"))).start, context.today)


@COUNTED.rule(r"<count> (?P<name>[a-z]{6,9})s ago")
def _occurrences_ago(match: Match, context: Context) -> Period | None:
    today = context.today
    earlier = number(match["count"]) - 1
    if match["name"] in WEEKDAYS:
        return one_day(today - ((today.weekday() - WEEKDAYS[match["name"]] - 1) % 7 + 1 + 7 * earlier) * DAY)
    if match["name"] in SEASONS:
        month = SEASONS[match["name"]]
        latest = max(year for year in range(today.year - 2, today.year + 1) if season(year, month).end < today)
        return season(latest - earlier, month)
    return None
