"""Finds the date expressions in a text, and decides from the words around each whether it really is a date."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime

from keepwell.core.text import word_set
from keepwell.language.dates.grammar import Context, Reading
from keepwell.language.dates.periods import Period
from keepwell.language.dates.ranges import read_expression
from keepwell.language.dates.tense import Tense, same_sentence
from keepwell.language.dates.words import FUNCTION_WORDS, KEY_WORDS, MONTHS, OPENERS

_TOKEN = re.compile(r"[a-z]+|[0-9]+")
_LONGEST_OPENING = 7  # tokens before an expression's first key word: "in about two and a half years"
# Each replacement is one character, so that offsets hold. Only a dotted capital I has a longer lower case.
_PLAIN = {"İ": "i", "’": "'", "–": "-", "—": "-", "\N{NO-BREAK SPACE}": " ", "\t": " "}
_INSIDE_SOMETHING = re.compile(r"(?:[\w$£€#@/\\=]|[0-9][.,:-]|\w[.])$")
_LEAD = re.compile(r"(?:\b(?P<word>[a-z]+) {1,4})?$")
_TIME_OF_DAY = re.compile(r" (morning|afternoon|evening|night)\b")
_NARROWING = re.compile(r",? (?:(?!and |but |or )[a-z]{1,12} ){0,2}(?:on|in|around|from) ")
# These take no preposition, so one before them belongs to the verb: "the shop I called at yesterday".
_ADVERB = re.compile(r".* ago|yesterday|today|tonight|tomorrow")
_AS_SUBJECT = re.compile(r" (?:was|is|has|had|will|marks|marked)\b")

_NOT_A_DATE_AFTER = word_set("every each any my your his our their its that a an per black good cyber")
_ABSORBED = word_set("on in at during over")
_KEPT = word_set(
    "for from of about to until till til by before after since than through around between throughout toward towards"
)
_CUES = word_set("in during since until till by before after from throughout through around")


@dataclass(frozen=True)
class DateSpan:
    """A date expression found in a text."""

    start: date
    end: date  # inclusive
    span: tuple[int, int]  # character offsets of the whole expression, with its "on" or "in"
    relative: bool  # whether it depends on when it was said
    wording: str  # absolute, to replace the expression in its sentence
    boundary: bool  # the text speaks of the time before or after these days


def find_dates(text: str, said_at: datetime, *, question: bool = False) -> list[DateSpan]:
    """Returns every date expression, in order. With `question`, a date that has no tense is taken to be past."""
    plain = text
    if not text.isascii() or "\t" in text:
        for character, replacement in _PLAIN.items():
            plain = plain.replace(character, replacement)
    plain = plain.lower()
    found: list[DateSpan] = []
    done = 0
    for position in _start_positions(plain):
        if position < done or _INSIDE_SOMETHING.search(plain[max(0, position - 2) : position]):
            continue
        context = Context(plain, text, position, said_at, question)
        if reading := read_expression(context):
            period, end = _inside_previous(reading, context, found[-1]) if found else reading
            if period and _is_plausible(period, context, end, found[-1] if found else None):
                found.append(_span(period, context, end, done))
                end = found[-1].span[1]
            done = end
    return found


def occurred(text: str, said_at: datetime, *, question: bool = False) -> tuple[date, date] | None:
    """Returns the one range that the text speaks of: its first date, or for a question a range that covers them all."""
    spans = [span for span in find_dates(text, said_at, question=question) if not span.boundary]
    if question:
        spans = [span for span in spans if not span.relative] or spans
    if not spans:
        return None
    start = spans[0].start
    end = spans[0].end
    for span in spans[1:]:
        if question:
            start = min(start, span.start)
            end = max(end, span.end)
        elif start <= span.start and span.end <= end and same_sentence(text, spans[0].span[1], span.span[0]):
            start = span.start
            end = span.end
    return start, end


def _start_positions(text: str) -> Iterator[int]:
    """Yields the positions where an expression could begin: at a key word or a number, or shortly before one."""
    waiting: list[int] = []
    if KEY_WORDS.isdisjoint(_TOKEN.findall(text)) and not re.search(r"[0-9]", text):
        return
    for token in _TOKEN.finditer(text):
        word = token[0]
        if word in KEY_WORDS or word[0].isdigit():
            yield from waiting[-_LONGEST_OPENING:]
            yield token.start()
            waiting = []
        elif word in OPENERS:
            waiting.append(token.start())
        else:
            waiting = []


def _inside_previous(reading: Reading, context: Context, previous: DateSpan) -> Reading:
    """Reads an expression within the one before it. In "last month, on the 15th", the month says which 15th."""
    unsettled = reading.period is None or reading.period.floating
    adjoining = _NARROWING.fullmatch(context.text, previous.span[1], context.position)
    if unsettled and adjoining and previous.start < previous.end:
        inner = read_expression(replace(context, pinned=(previous.end, Tense.PAST)))
        if inner and inner.period and previous.start <= inner.period.start <= previous.end:
            return inner
    return reading


def _word_before(context: Context) -> tuple[str, int]:
    """Returns the word before the expression, and how far back it starts."""
    lead = _LEAD.search(context.before(context.position))
    return (lead["word"] or "", len(lead[0])) if lead else ("", 0)


def _is_plausible(period: Period, context: Context, end: int, previous: DateSpan | None) -> bool:
    lead, _ = _word_before(context)
    words = context.text[context.position : end]
    if lead in _NOT_A_DATE_AFTER and (period.floating or (lead != "that" and words.startswith(("last", "next")))):
        return False  # "every Monday", "my last week"
    if period.floating and lead in ("the", "first", "other") and words.endswith("day"):
        return False
    if period.follows and previous:
        return False
    if period.floating and previous and same_sentence(context.text, previous.span[1], context.position):
        # In "we toured Peru in 2019, arriving in May", that is not the latest May.
        distant = abs((previous.start - context.today).days) > 366 or (previous.end - previous.start).days >= 364
        if distant and not previous.start <= period.start <= previous.end:
            return False
    return not period.bare or _has_cue(period, context, lead, end)


def _has_cue(period: Period, context: Context, lead: str, end: int) -> bool:
    """Returns whether the words around a bare expression, such as "May" or "2019", show that it is a date."""
    words = context.text[context.position : end]
    if period.granularity == "day":
        return lead in _CUES or lead in ("on", "at", "for", "over")
    if period.granularity == "range":
        return lead in _CUES or (not period.relative and "-" in words and period.start.year % 100 != 0)
    if period.granularity == "year":
        year = period.start.year
        next_word = context.word_after(end)
        if year > context.today.year + 50:
            return False
        if lead in ("in", "during", "since"):
            return True
        alone = year % 100 != 0 and year > 1900 and (not next_word or next_word in FUNCTION_WORDS)
        return alone and (lead in _CUES or (lead in ("of", "for") and abs(year - context.today.year) <= 10))
    if period.granularity == "month" and words in MONTHS:
        if words in ("april", "may", "june", "august", "jan", "mar"):
            return lead in _CUES - {"from", "by", "around", "after", "before"}  # "a gift from April"
        return lead in _CUES or lead in ("for", "of") or (len(words) > 5 and not context.word_after(end))
    return lead in _CUES - {"by"} or lead == "over"


def _span(period: Period, context: Context, end: int, done: int) -> DateSpan:
    lead, length = _word_before(context)
    start = context.position
    time = _TIME_OF_DAY.match(context.text, end)
    if time and period.granularity == "day" and period.name[0].isdigit():
        period = replace(period, name=f"the {time[1]} of {period.name}")
        end = time.end()
    wording = f"{period.preposition} {period.name}"
    last = period.end
    words = context.text[start:end]
    stranded = (lead in _ABSORBED and _ADVERB.fullmatch(words)) or (lead == "at" and words.startswith(("last", "next")))
    if stranded or start - length < done:
        lead = ""
    if context.text.startswith("'s", end) or (not lead and _AS_SUBJECT.match(context.text, end)):
        wording = period.name
    elif lead in _ABSORBED or (lead in ("from", "between") and period.granularity == "range"):
        start -= length
    elif lead == "since" and period.start <= context.today:
        start = start - length
        wording = f"since {period.name}"
        last = context.today
    elif lead in _KEPT:
        wording = period.name
    return DateSpan(period.start, last, (start, end), period.relative, wording, lead in ("before", "after"))
