"""Decides whether two statements contradict each other, for those that have no relation or key to tell by."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from keepwell.core.text import word_set
from keepwell.store.memories.relations import USER
from keepwell.writing.extraction.sameness import ANYMORE, NOT, OWNS, PAST, Gist, gist, same, stem

NEGATIONS = word_set(f"{NOT} never no {ANYMORE}")


class Clash(Enum):
    POSSIBLE = auto()
    """Both may be true, as two homes can be."""
    CERTAIN = auto()
    """One of them says that things have changed."""


@dataclass(frozen=True)
class Answer:
    """What a statement says to a question that usually has one answer at a time."""

    question: tuple[str, ...]
    words: frozenset[str]
    changed: bool


def _stems(phrase: str) -> tuple[str, ...]:
    return tuple(map(stem, phrase.split()))


# Each is followed by a name.
_VERBS = {
    _stems(phrase): question
    for question, phrases in {
        "home": ["live in", "moved to", "have moved to", "relocated to"],
        "employer": ["work in"],
        "birthplace": [f"{PAST} born in"],
        "name": ["named"],
        "spouse": ["married to"],
        "manager": ["report to"],
    }.items()
    for phrase in phrases
}
_ATTRIBUTES = [
    *map(_stems, ["email address", "phone number", "home address", "time zone"]),
    *map(_stems, ["email", "address", "timezone", "birthday", "manager"]),
]
_LONGEST_ANSWER = 9  # words, with the question's
_OF_CHANGE = word_set("now moved relocated")
_OF_A_PART = word_set("also too both sometimes part second another other might may will would if")
# A number that measures something, unlike one that names an order or a room.
_MEASURE = re.compile(
    r"\b(?:is|are|am|'m|has|have|at|costs?|weighs?|earns?|pays?|takes?) "
    r"(?:about |now )?[$€£]?(?=\d|(?:two|three|four|five)\b)",
    re.IGNORECASE,
)


def clash(one: str, other: str) -> Clash | None:
    ours, theirs = gist(one), gist(other)
    if _negated(ours) != _negated(theirs) and same(affirmed(ours), affirmed(theirs)):
        return Clash.CERTAIN if any(word.stem == ANYMORE for word in ours + theirs) else Clash.POSSIBLE
    first, second = answer(one), answer(other)
    if first and second and first.question == second.question:
        if first.words <= second.words or second.words <= first.words:
            return None  # Cork, and Cork in Ireland
        return Clash.CERTAIN if first.changed or second.changed else Clash.POSSIBLE
    if measures(one) and measures(other) and len(ours) == len(theirs):
        differing = [pair for pair in zip(ours, theirs, strict=True) if not pair[0].matches(pair[1])]
        if len(differing) == 1 and all(word.is_number for word in differing[0]):
            return Clash.POSSIBLE if _measured(one) != _measured(other) else None
    return None


def affirmed(words: Gist) -> Gist:
    return tuple(word for word in words if word.stem not in NEGATIONS)


def answer(text: str) -> Answer | None:
    said = gist(text)
    if len(said) > _LONGEST_ANSWER or _negated(said) or not _OF_A_PART.isdisjoint(re.findall(r"\w+", text.lower())):
        return None
    changed = any(word.said in _OF_CHANGE for word in said)
    words = [word for word in said if word.said != "now"]
    stems = tuple(word.stem for word in words)
    for start in range(min(len(words), 4)):
        subject = tuple(one for one in stems[:start] if one not in (USER, OWNS))
        for phrase, question in _VERBS.items():
            rest = words[start + len(phrase) :]
            if stems[start : start + len(phrase)] == phrase and rest and rest[0].capital:
                # Anything more, such as "in summer", may be what lets both be true.
                plain = all(word.capital or word.said in ("in", "of") for word in rest)
                named = frozenset(word.said for word in rest if word.capital)
                return Answer((*subject, question), named, changed) if plain else None
        favourite = [stems[start : start + 2]] if stems[start] == stem("favourite") else []
        for phrase in [*favourite, *_ATTRIBUTES]:
            rest = words[start + len(phrase) :]
            owned = not start or stems[start - 1] == OWNS
            if (
                owned
                and stems[start : start + len(phrase)] == phrase
                and rest
                and _is_followed_by_is(text, words[start + len(phrase) - 1].said)
            ):
                if phrase == _stems("manager") and not all(word.capital for word in rest):
                    return None
                return Answer((*subject, *phrase), frozenset(word.stem for word in rest), changed)
    return None


def measures(text: str) -> bool:
    """Whether it gives a present amount. Two amounts in the past are two events."""
    past = any(word.stem == PAST or word.said.endswith("ed") or word.said == "had" for word in gist(text))
    return not past and bool(_MEASURE.search(text))


def _measured(text: str) -> list[str]:
    return [text[found.end() :].split()[0].rstrip(".,") for found in _MEASURE.finditer(text)]


def _is_followed_by_is(text: str, word: str) -> bool:
    spelling = "colou?r" if word == "colour" else "(?:film|movie)" if word == "film" else re.escape(word)
    return bool(re.search(rf"\b{spelling}(?: is\b|:)", text, re.IGNORECASE))


def _negated(words: Gist) -> bool:
    return any(word.stem in NEGATIONS for word in words)
