"""Tells the tense of the words around a date: past, future, present or habitual."""

import re
from enum import Enum
from itertools import pairwise

from keepwell.core.text import word_set

_REACH = 160  # characters read on each side, which keeps the whole search linear


class Tense(Enum):
    PAST = "past"
    FUTURE = "future"
    PRESENT = "present"
    HABIT = "habit"
    UNKNOWN = "unknown"


_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n")
_CLAUSE_BREAK = re.compile(r"\b(?:but|because|although|though|and (?=i\b|we\b))| - ")
_HABIT = word_set("every each usually always often typically normally generally annually annual yearly weekly born")
_PAST = word_set(
    "was were wasn't weren't did didn't had hadn't been went got came saw met took made gave found left bought sold "
    "ran won lost began ate drank drove flew rode swam wrote spoke told said sent spent paid felt fell broke built "
    "brought caught chose taught thought threw woke wore sang slept stood sat held heard kept knew became drew grew "
    "forgot led done gone seen taken since ago"
)
_FUTURE = word_set(
    "will won't shall gonna wanna let's plan plans planning planned hope hoping want wants need needs must should "
    "upcoming due scheduled rescheduled postponed expecting intend aiming remind please soon wait forward considering"
)
_PRESENT = word_set(
    "am is are isn't aren't i'm we're they're you're he's she's it's there's have has can could starts begins ends "
    "opens leaves arrives expires"
)
_BE = word_set("am is are i'm we're they're you're he's she's im")
_NOT_PAST = word_set(
    "excited stoked thrilled pumped psyched interested worried tired scared supposed united red bed speed feed "
    "indeed hundred wed ted fred ned jared ahmed mohammed seed shed beloved advanced limited detailed related"
)
_ORDERS = word_set("arrange book bring buy call cancel come email find meet pay pick reserve schedule see send text")
_AHEAD = word_set("going thinking like love")


def _tense_of(words: list[str], at: int) -> Tense | None:
    word = words[at]
    before = words[max(0, at - 2) : at]
    after = words[at + 1 : at + 2]
    if word in _FUTURE or word.endswith("'ll"):
        return Tense.FUTURE
    if word in _AHEAD and after in (["of"], ["about"], ["to"]) and not {"was", "were"} & set(before):
        return Tense.FUTURE
    if word in _PAST or (word.endswith("ed") and word not in _NOT_PAST):
        if {"be", "get", "getting", "to"} & set(before[-1:]) or _BE & set(before[-1:]):
            return None  # a participle, whose auxiliary has the tense: "will be closed", "is booked"
        return Tense.PRESENT if word == "got" and before and before[-1].endswith("'ve") else Tense.PAST
    if word.endswith("ing") and _BE & set(before):
        return Tense.FUTURE
    return Tense.PRESENT if word in _PRESENT else None


def _nearest(words: list[str], *, backwards: bool) -> Tense | None:
    order = range(len(words) - 1, -1, -1) if backwards else range(len(words))
    return next((tense for at in order if (tense := _tense_of(words, at))), None)


def _is_anniversary(words: list[str]) -> bool:
    return any(word in ("birthday", "anniversary") and verb == "is" for word, verb in pairwise(words[-4:]))


def tense_at(text: str, position: int) -> Tense:
    """Returns the tense of the nearest verb before `position` in its clause, or else of the nearest after it."""
    sentence = _SENTENCE_END.split(text[max(0, position - _REACH) : position])[-1]
    before = _WORD.findall(_CLAUSE_BREAK.split(sentence)[-1])
    after = _WORD.findall(_SENTENCE_END.split(text[position : position + _REACH], maxsplit=1)[0])
    if _HABIT.intersection(before[-8:]) or {"every", "each"}.intersection(after[:5]):
        return Tense.HABIT
    ordered = Tense.FUTURE if _ORDERS.intersection(before[:1]) else None
    tense = _nearest(before, backwards=True) or ordered or _nearest(after, backwards=False) or Tense.UNKNOWN
    if "used to" in sentence[-60:] or (tense is not Tense.PAST and _is_anniversary(before)):
        return Tense.HABIT
    if tense is Tense.PAST and before[-1:] == ["for"]:
        return Tense.UNKNOWN  # in "booked a table for Friday" the booking is past, and Friday need not be
    return tense


def same_sentence(text: str, start: int, end: int) -> bool:
    return end - start <= _REACH and not _SENTENCE_END.search(text[start : end + 1])
