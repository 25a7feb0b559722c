"""How rules are declared and tried: the longest expression at a position wins."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from keepwell.language.dates.periods import Period
from keepwell.language.dates.tense import Tense, tense_at
from keepwell.language.dates.words import FRAGMENTS

_MAX_NESTING = 2
# A date does not stop in the middle of a word, a number or an address. An ISO time may follow it.
_CLEAN_END = re.compile(r"t[0-9]{2}:|(?![\w%@]|[.,:][0-9]|\.[a-z]{2,4}\b)")
_NEXT_WORD = re.compile(r"[ ]{1,4}([a-z]+)")


class Undatable(ValueError):
    """The words look like a date but fix none, and no shorter reading of them should be tried."""


@dataclass(frozen=True)
class Context:
    text: str  # in lower case
    original: str
    position: int
    said_at: datetime
    question: bool
    pinned: tuple[date, Tense] | None = None  # the other end of a range, and which way to look from it

    @property
    def today(self) -> date:
        return self.said_at.date()

    @cached_property
    def tense(self) -> Tense:
        tense = tense_at(self.text, self.position)
        return Tense.PAST if self.question and tense is not Tense.FUTURE else tense

    def word_after(self, position: int) -> str:
        found = _NEXT_WORD.match(self.text, position)
        return found[1] if found else ""

    def before(self, position: int) -> str:
        return self.text[max(0, position - 32) : position]


class Reading(NamedTuple):
    period: Period | None  # None for words that are undatable
    end: int


Match = re.Match[str]
Simple = Callable[[Match, Context], Period | None]
Nested = Callable[[Match, Context, Period], Period | None]


def expand(template: str) -> re.Pattern[str]:
    """Compiles a pattern in which <month> is a named fragment, <day:last> renames one, and a space is any gap."""
    pattern = re.sub(r"(?<!\?P)<([a-z]+)(?::([a-z_]+))?>", lambda m: f"(?P<{m[2] or m[1]}>{FRAGMENTS[m[1]]})", template)
    return re.compile(re.sub(r"(?<!\[) (\??)", lambda m: "[ ]{0,4}" if m[1] else "[ ]{1,4}", pattern))


class Grammar:
    def __init__(self, *parts: "Grammar") -> None:
        self._simple: list[tuple[re.Pattern[str], Simple]] = [rule for part in parts for rule in part._simple]
        self._nested: list[tuple[re.Pattern[str], Nested]] = [rule for part in parts for rule in part._nested]

    def rule(self, *templates: str) -> Callable[[Simple], Simple]:
        """Declares a whole expression. Its function returns None when the words prove not to be one."""

        def declare(resolve: Simple) -> Simple:
            self._simple += [(expand(template), resolve) for template in templates]
            return resolve

        return declare

    def prefix(self, *templates: str) -> Callable[[Nested], Nested]:
        """Declares words that modify the expression after them, as "the end of" does."""

        def declare(resolve: Nested) -> Nested:
            self._nested += [(expand(template), resolve) for template in templates]
            return resolve

        return declare

    def read(self, context: Context, position: int, depth: int = 0) -> Reading | None:
        readings = []
        for pattern, simple in self._simple:
            if (match := pattern.match(context.text, position)) and _CLEAN_END.match(context.text, match.end()):
                try:
                    if period := simple(match, context):
                        readings.append(Reading(period, match.end()))
                except (ValueError, OverflowError):  # undatable, or not on the calendar
                    readings.append(Reading(None, match.end()))
        if depth < _MAX_NESTING:
            for pattern, nested in self._nested:
                match = pattern.match(context.text, position)
                if match and (inner := self.read(context, match.end(), depth + 1)):
                    readings += _modified(inner, nested, match, context)
        return max(readings, key=lambda reading: reading.end, default=None)


def _modified(inner: Reading, resolve: Nested, match: Match, context: Context) -> list[Reading]:
    if inner.period is None:
        return [inner]
    try:
        period = resolve(match, context, inner.period)
    except (ValueError, OverflowError):
        return [Reading(None, inner.end)]
    if period is None:
        return []
    return [Reading(replace(period, relative=inner.period.relative, floating=inner.period.floating), inner.end)]
