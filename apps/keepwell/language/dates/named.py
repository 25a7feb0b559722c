"""Rules for dates that go by a name or a number: "3 March", "Friday", "summer 2021", "2020-03-03"."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date

from keepwell.core.text import word_set
from keepwell.language.dates.grammar import Context, Grammar, Match, Undatable
from keepwell.language.dates.periods import DAY, Period, around, joined, moved, one_day, run, season
from keepwell.language.dates.recurring import ANY_YEAR, WHICH_YEAR, by_tense, full_year, reference_day, yearly
from keepwell.language.dates.tense import Tense
from keepwell.language.dates.words import FUNCTION_WORDS, HOLIDAYS, MONTHS, SEASONS, WEEKDAYS, any_of, number, shift

NAMED = Grammar()

_WEEKDAY = r"(?:(?:<shift:weekday_shift> )?<weekday>\.?,? )?"
_ALSO_WORDS = word_set("may march mar sat sun wed weds mon")
_ALSO_NAMES = word_set("april may june august jan")
_HOLIDAY = any_of(name.replace("'", "'?").replace("st ", r"(?:st\.? |saint )") for name in HOLIDAYS)
_HOLIDAY_DAYS = {name.replace("'", ""): day for name, day in HOLIDAYS.items()}
_UNREAD_YEAR = re.compile(r",? (?:[0-9]{4,}\b|[0-9]{1,3} (?:bce?|ad|ce)\b|of that year)")
# A weekday in a timetable or a name is no particular day: "Monday, Wednesday and Friday", "a rainy Sunday".
_ROUTINE_AFTER = re.compile(r" (?:morning|afternoon|evening|night)s\b|(?:,|,? and|,? or|/) ?[a-z]{3,6}day")
_ROUTINE_BEFORE = re.compile(
    r"(?:\b(?:mon|tues|wednes|thurs|fri|satur|sun)day(?:,|,? or|/)|(?<!to)(?<!yester)day,? and|"
    r"\b(?:it's|is it|today is|happy|easter|palm|ash|maundy|shrove|a [a-z]+y|a [a-z]+-[a-z]+)) ?$"
)
_DATE_CUE = re.compile(r"\b(?:on|in|by|from|until|till|since|of|between|before|after|due) +$")


def _ends_phrase(match: Match, context: Context) -> bool:
    word = context.word_after(match.end())
    return not word or word in FUNCTION_WORDS


def _is_other_word(match: Match, context: Context, group: str) -> bool:
    """Returns whether the match is an ordinary word, like the "may" of "these 2 may fail"."""
    return (
        match[group] in _ALSO_WORDS
        and context.original[match.start(group)].islower()
        and not (_DATE_CUE.search(context.before(match.start())) and _ends_phrase(match, context))
    )


@NAMED.rule(
    _WEEKDAY + r"<month>(?:\.? ?|[/-])(?:the )?<day>" + ANY_YEAR,
    _WEEKDAY + r"(?:the )?<day>(?: (?:day )?of |\.? ?|[/-])<month>" + ANY_YEAR,
    r"<year>(?:,? |[/-])<month>(?:\.? |[/-])<day>",
    r"<day>-<month>-(?P<short_year>[0-9]{2})",
)
def _day_of_month(match: Match, context: Context) -> Period | None:
    said = match.groupdict()
    if not (said.get("year") or match["day"][0].isdigit() != match["day"][-1].isdigit()):
        if _is_other_word(match, context, "month") and " of " not in match[0]:
            return None
        counts_things = match.end("day") == match.end() and context.word_after(match.end()).endswith("s")
        if counts_things and not _ends_phrase(match, context):
            return None  # "in March 20 students left"
    if _UNREAD_YEAR.match(context.text, match.end()):
        raise Undatable

    def in_year(year: int) -> Period:
        return one_day(date(year, MONTHS[match["month"]], number(match["day"])))

    if said.get("weekday") and not (said["year"] or said["short_year"] or said["year_shift"]):
        for step in (0, -1, 1):  # the weekday tells the year better than the tense does
            with suppress(ValueError):
                period = in_year(reference_day(context).year + step)
                if period.start.weekday() == WEEKDAYS[said["weekday"]]:
                    return replace(period, floating=True)
        raise Undatable
    return yearly(match, context, in_year)


@NAMED.rule(
    r"<month>\.? <day><to><day:last>" + ANY_YEAR,
    r"(?:the )?<day><to>(?:the )?<day:last> (?:of |in )?<month>" + ANY_YEAR,
    r"between <month>\.? <day> and (?:the )?<day:last>" + ANY_YEAR,
    r"between (?:the )?<day>(?: and |<to>)(?:the )?<day:last> (?:of |in )?<month>" + ANY_YEAR,
)
def _days_of_month(match: Match, context: Context) -> Period | None:
    month = MONTHS[match["month"]]
    first = number(match["day"])
    last = number(match["last"])
    if first >= last or context.word_after(match.end()) in MONTHS or _is_other_word(match, context, "month"):
        return None
    return yearly(
        match, context, lambda year: joined(one_day(date(year, month, first)), one_day(date(year, month, last)))
    )


@NAMED.rule(r"<year>(?P<mark>[/.-])(?P<month>[0-9]{1,2})(?P=mark)(?P<day>[0-9]{1,2})")
def _year_first(match: Match, context: Context) -> Period:
    return replace(one_day(date(int(match["year"]), int(match["month"]), int(match["day"]))), relative=False)


@NAMED.rule(
    _WEEKDAY + r"(?P<one>[0-9]{1,2})(?P<mark>[/.-])(?P<other>[0-9]{1,2})(?P=mark)<year>",
    _WEEKDAY + r"(?P<one>[0-9]{1,2})/(?P<other>[0-9]{1,2}), ?<year>",
    _WEEKDAY + r"(?P<one>[0-9]{1,2})/(?P<other>[0-9]{1,2})/(?P<short_year>[0-9]{2})(?!/)",
    r"(?:(?<=\bon[ ])|<weekday>,? )(?!24/7)(?P<one>[0-9]{1,2})/(?P<other>[0-9]{1,2})(?!/)",
)
def _numeric(match: Match, context: Context) -> Period:
    month, day = sorted((int(match["one"]), int(match["other"])))
    if month != day and day <= 12:
        raise Undatable  # 03/04 is in March or April, depending on the writer's country
    return yearly(match, context, lambda year: one_day(date(year, month, day)))


@NAMED.rule(r"<year>[/-](?P<month>0?[1-9]|1[0-2])(?![/-])", r"(?P<month>0?[1-9]|1[0-2])/<year>")
def _numeric_month(match: Match, context: Context) -> Period:
    if int(match["month"]) == int(match["year"]) % 100 + 1:
        raise Undatable  # 2010-11 is as likely a school year
    return replace(around(date(int(match["year"]), int(match["month"]), 1), "month"), relative=False)


@NAMED.rule(r"(?:<shift> )?<weekday>")
def _weekday(match: Match, context: Context) -> Period | None:
    if _is_other_word(match, context, "weekday") and not (match["shift"] and _ends_phrase(match, context)):
        return None
    today = reference_day(context) if not match["shift"] else context.today
    in_week = today + (WEEKDAYS[match["weekday"]] - today.weekday()) * DAY
    before = in_week if in_week < today else in_week - 7 * DAY
    after = in_week if in_week > today else in_week + 7 * DAY
    tense = context.pinned[1] if context.pinned else context.tense
    if match["shift"]:
        if shift(match["shift"]):
            ahead = in_week + 7 * DAY if match["shift"] == "next" else after
            return one_day(before if shift(match["shift"]) < 0 else ahead)
        if in_week == today:
            return one_day(in_week)
        return one_day(before if tense is Tense.PAST else after)
    routine = _ROUTINE_AFTER.match(context.text, match.end()) or _ROUTINE_BEFORE.search(context.before(match.start()))
    if routine or tense in (Tense.HABIT, Tense.UNKNOWN):
        raise Undatable
    if tense is not Tense.PAST:
        day = after
    elif context.pinned and in_week == today:
        day = in_week
    else:
        day = before
    return replace(one_day(day), floating=True, bare=not match["weekday"].endswith("day"))


@NAMED.rule(
    r"<weekday>,? (?:of )?(?:the )?<shift> week",
    r"<shift> week(?:'s|,)? (?:on )?<weekday>",
    r"<shift> week,? (?:from |between )?<weekday>(?:<to>| and )<weekday:last>",
)
def _weekday_of_week(match: Match, context: Context) -> Period | None:
    if _is_other_word(match, context, "weekday"):
        return None
    week = around(moved(context.today, shift(match["shift"]), "week"), "week")
    first = WEEKDAYS[match["weekday"]]
    last = WEEKDAYS[match.groupdict().get("last", match["weekday"])]
    return run(week.start + first * DAY, week.start + (first + (last - first) % 7) * DAY)


@NAMED.rule(r"<weekday>,? (?:the )?<ordinal>", r"(?:(?<=\bon[ ])|(?<=\buntil[ ])|(?<=\bby[ ]))the (?=[0-9])<ordinal>")
def _day_number(match: Match, context: Context) -> Period | None:
    weekday = match.groupdict().get("weekday")
    if not _ends_phrase(match, context) or context.word_after(match.end()) in ("of", "and", "or"):
        return None  # "on the 3rd floor"
    options = []
    for step in range(-2, 3):
        with suppress(ValueError):  # not every month has a 31st
            options.append(one_day(moved(reference_day(context), step, "month").replace(day=number(match["ordinal"]))))
    if weekday:
        return by_tense([option for option in options if option.start.weekday() == WEEKDAYS[weekday]], context)
    if context.tense is Tense.PRESENT:
        options = [option for option in options if option.start >= reference_day(context)]
    return by_tense(options, context)


@NAMED.rule(r"(?:the month of )?(?:<shift> )?<month>" + ANY_YEAR, r"<year> <month>")
def _month(match: Match, context: Context) -> Period | None:
    said = match.groupdict()
    alone = match[0] == match["month"]
    if match.end("month") == match.end():
        rest = context.original[match.end() : match.end() + 3]
        if match["month"] in _ALSO_NAMES and alone and re.match(r"['’]s| [A-Z][a-z]", rest):
            return None  # "in April's car", "from June Carter"
        lower = match["month"] in _ALSO_WORDS and context.original[match.start("month")].islower()
        if lower and (not _ends_phrase(match, context) or context.word_after(match.end()) == "have"):
            return None  # "this may take a while"
        if lower and said.get("shift") == "this" and context.word_after(match.end()) in ("or", "also", "is", "was"):
            return None
    return replace(yearly(match, context, lambda y: around(date(y, MONTHS[match["month"]], 1), "month")), bare=alone)


@NAMED.rule(r"(?:the )?(?:<shift> )?<season>" + ANY_YEAR, r"(?:the )?(?P<season>winter) (?:of )?<year>[/-][0-9]{2,4}")
def _season(match: Match, context: Context) -> Period | None:
    alone = match.end("season") == match.end() and not match["shift"]
    if alone and (not _ends_phrase(match, context) or context.word_after(match.end()) == "of"):
        return None  # "in summer camp", "the fall of Rome"
    return replace(yearly(match, context, lambda year: season(year, SEASONS[match["season"]])), bare=alone)


@NAMED.rule(rf"(?:<shift> )?(?P<holiday>{_HOLIDAY})" + ANY_YEAR)
def _holiday(match: Match, context: Context) -> Period | None:
    alone = match[0] == match["holiday"]
    if alone and not _ends_phrase(match, context):
        return None  # "on Christmas presents"
    name = " ".join(re.sub(r"['.]", "", match["holiday"]).replace("saint", "st").split())
    return replace(yearly(match, context, lambda year: one_day(date(year, *_HOLIDAY_DAYS[name]))), bare=alone)


@NAMED.rule(r"(?P<kind>[qh])(?P<nth>[1-4])" + WHICH_YEAR, r"<year>[ -]?(?P<kind>[qh])(?P<nth>[1-4])")
@NAMED.rule(r"(?:(?<=\bin[ ])|(?<=\bof[ ]))(?P<kind>q)(?P<nth>[1-4])")
@NAMED.rule(r"<year>,? (?:the )?<ordinal:nth> (?P<kind>quarter)")
def _quarter_or_half(match: Match, context: Context) -> Period:
    unit = "half" if match["kind"] == "h" else "quarter"
    nth = number(match["nth"])
    month = (nth - 1) * (6 if unit == "half" else 3) + 1
    return yearly(match, context, lambda year: around(date(year, month, 1), unit))


@NAMED.rule(r"week (?P<nth>[0-9]{1,2})" + WHICH_YEAR, r"<year>-w(?P<nth>[0-9]{2})")
def _week_number(match: Match, context: Context) -> Period:
    return yearly(match, context, lambda year: around(date.fromisocalendar(year, int(match["nth"]), 1), "week"))


@NAMED.rule(r"(?P<label>(?:the )?(?:calendar )?year (?:of )?)?<year>")
def _year(match: Match, context: Context) -> Period | None:
    word = context.word_after(match.end())
    year = int(match["year"])
    # Round numbers are mostly amounts, and a plural after any number is what it counts.
    if not _ends_phrase(match, context) and (word.endswith("s") or year % 100 == 0 or len(word) <= 2 or word == "rpm"):
        return None
    if re.match(r" ?[x*+=] ?[0-9]", context.text[match.end() : match.end() + 4]):
        return None
    return replace(around(date(year, 1, 1), "year"), relative=False, bare=not match["label"])


@NAMED.rule(r"(?:the )?(?P<decade>(?:19|20)[0-9]0)'?s", r"the '?(?P<decade>[2-9]0)'?s")
def _decade(match: Match, context: Context) -> Period | None:
    if not _ends_phrase(match, context) or (len(match["decade"]) == 2 and context.tense is not Tense.PAST):
        return None  # "it is in the 80s today"
    return replace(around(date(full_year(match["decade"], context.today), 1, 1), "decade"), relative=False, bare=True)
