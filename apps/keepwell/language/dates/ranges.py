"""Joins two expressions into one range, in which either end can give the year: "between June and August 2023"."""

import re
from dataclasses import replace

from keepwell.language.dates.counted import AMOUNT, COUNTED, shifted_by
from keepwell.language.dates.grammar import Context, Grammar, Reading, expand
from keepwell.language.dates.named import NAMED
from keepwell.language.dates.parts import PARTS
from keepwell.language.dates.periods import DAY, joined, one_day, run
from keepwell.language.dates.tense import Tense

_GRAMMAR = Grammar(NAMED, COUNTED, PARTS)
_TO = expand(r"\.?<to>")
_AND = expand(r"\.?(?: and |<to>)")
_FOR = expand(",? for " + AMOUNT)
_NOW = re.compile(r"(?:now|the present|present)\b")
# In "moved it from Monday to Friday" the two days are not the ends of anything.
_MOVED = re.compile(r"\b(?:moved?|changed?|pushed|rescheduled?|postponed?|shifted|switched)\b")


def _end_at(context: Context, position: int) -> Reading | None:
    now = _NOW.match(context.text, position)
    return Reading(one_day(context.today), now.end()) if now else _GRAMMAR.read(context, position)


def _settled(reading: Reading) -> bool:
    return reading.period is not None and not reading.period.floating


def _lasting(first: Reading, context: Context, before: str) -> Reading:
    """Extends a start by the length that follows it: "from Monday for two weeks"."""
    length = _FOR.match(context.text, first.end)
    if not (first.period and length and before.endswith(("from ", "starting ", "starting on ", "beginning "))):
        return first
    try:
        period = run(first.period.start, shifted_by(first.period.start, length["amount"], 1) - DAY)
    except (ValueError, OverflowError):
        return Reading(None, length.end())
    return Reading(replace(period, relative=first.period.relative), length.end())


def read_expression(context: Context) -> Reading | None:
    """Reads the expression at the context's position, with the other end of its range if it has one."""
    before = context.before(context.position)
    opens_range = before.endswith(("between ", "from "))
    first = _end_at(context, context.position) if opens_range else _GRAMMAR.read(context, context.position)
    if first is None:
        return None
    link = (_AND if before.endswith("between ") else _TO).match(context.text, first.end)
    last = link and not _MOVED.search(before) and _end_at(context, link.end())
    if not link or not last:
        return None if _NOW.match(context.text, context.position) else _lasting(first, context, before)
    start = first.period
    end = last.period
    if end and not _settled(first) and (_settled(last) or context.tense is Tense.FUTURE):
        again = _GRAMMAR.read(replace(context, pinned=(end.end, Tense.PAST)), context.position)
        start = again.period if again else None
    elif start and not _settled(last):
        again = _end_at(replace(context, pinned=(start.start, Tense.FUTURE)), link.end())
        end = again.period if again else None
    if not (start and end):
        return Reading(None, last.end)
    if end.end < start.start or (start.holds(end.start) and start.end > end.end):
        return first
    bare = start.bare and end.bare and not opens_range
    relative = (start.relative or end.relative) and not (
        (start.floating and not end.relative) or (end.floating and not start.relative)
    )
    floating = start.floating and end.floating
    if floating and context.tense is Tense.PRESENT and context.text.endswith("day", 0, first.end):
        return Reading(None, last.end)  # "we are open Monday to Friday"
    return Reading(replace(joined(start, end), relative=relative, floating=floating, bare=bare), last.end)
