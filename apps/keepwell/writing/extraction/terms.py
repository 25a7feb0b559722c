"""Parts a statement into its topic and the values that it gives, so that two wordings can be compared."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from keepwell.core.text import word_set
from keepwell.writing.extraction import sorts
from keepwell.writing.extraction.sameness import stem

NUMBER = "#"
NAME = "name"
DAY = "day"
_COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNT = rf"(?:\d+(?:[.,:/-]\d+)*|(?:{'|'.join(_COUNTS)})\b)"
MONTH = r"(?:january|february|march|april|(?-i:May)|june|july|august|september|october|november|december)"
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_VALUES = re.compile(
    rf"""(?P<email>[\w.+-]+@[\w.-]+\w)
    | \b(?P<rate>(?:once|twice|{_COUNT}\ (?:times|days))\ (?:a|per)\ \w+|every\ (?:other\ \w+|day|week)|daily|weekly)\b
    | \b(?P<day>(?:\d\d?(?:st|nd|rd|th)?\ (?:of\ )?)?{MONTH}(?:\ \d\d?(?:st|nd|rd|th)?\b)?(?:,?\ \d{{4}})?
        |{WEEKDAY}s?|weekends|(?<=the\ )\d\d?(?:st|nd|rd|th)\b(?!\ (?!at|of|now)\w))
    | (?<![\w.])(?P<number>{_COUNT})(?:st\b|nd\b|rd\b|th\b|\ ?[ap]m\b|\ o'clock)?(?=\ ?(?P<unit>[a-z]*))""",
    re.I | re.X,
)
_WHICH = re.compile(
    r"(\w+) (year(?= at| of)|grade|desk|team|department|plan|tier|shift|floor|office|seat|diet|size"
    r"|class|branch|level)s?\b"
)
_WORD = re.compile(r"\d+|[^\W_]+(?:[&'][^\W_]{2,})?[+#]*")
_EMPTY = word_set("""
    a an the my our their his her its i we me us myself them it this that these those of to in on at by for from with
    as about around into up down out off over back and or am is are was were be been being do does did has have had
    will can not no any some all much very so too quite pretty really just only also still actually currently now
    anymore again usually mostly mainly always often fully completely totally officially finally already new own per
    called named instead ever longer more s get got every each lot big huge user others cannot please having your
""")
_SYNONYMS = {
    "bike": "bicycle cycle cycling cyclist",
    "earn": "salary wage wages income",
    "collect": "collection",
    "renovate": "renovation renovations",
    "pain": "hurt hurts ache aches",
    "pay": "cost costs",
    "intern": "internship",
    "nurse": "nursing",
    "weigh": "weight",
    "allergy": "allergic allergies",
    "fear": "afraid scared terrified phobia",
    "kid": "kids child children",
    "mum": "mom mother",
    "dad": "father",
    "boss": "manager supervisor report reports",
    "roommate": "flatmate housemate",
    "phone": "mobile cell",
    "film": "movie movies",
    "favourite": "favorite",
    "colour": "color",
    "answer": "reply replies response responses",
    "smoke": "cigarette cigarettes cigs",
    "run": "jog jogging",
    "code": "program programming",
    "alcohol": "booze",
    "kg": "kilo kilos",
    "lb": "lbs pounds",
    "flat": "apartment",
    "football": "soccer",
    "university": "uni college",
    "medication": "meds medicine",
    "therapy": "therapist counselling",
    "work": "commute commutes commuting",
    "like": "love loves enjoy enjoys adore adores prefer prefers fan fond keen obsessed",
    "eat": "eaten ate",
    "drink": "drunk drank",
    "ride": "ridden",
    "go": "goes going gone went",
    "use": "uses using used",
    "take": "taken took",
    "wear": "worn",
}
_STANDARD = {word: standard for standard, words in _SYNONYMS.items() for word in words.split()}


@lru_cache(maxsize=8192)
def root(word: str) -> str:
    """The same for "smokes", "smoked" and "cigarettes"."""
    word = _STANDARD.get(word := word.lower(), word)
    return stem(re.sub(r"(?<=\w\w[^e])ed$", "ing", word))


def roots(text: str) -> frozenset[str]:
    return frozenset(root(word) for word in _WORD.findall(text) if word.lower() not in _EMPTY)


# Holding a membership of a gym, or taking lessons in Czech, is all about the gym or Czech.
WRAPPERS = roots("""
    membership member subscription subscribed account class lesson course session practice habit trip holiday vacation
    plan idea diet fan gear kit app altogether thing business stuff premium pill tablet medication problem issue
""")
# With these, the object says everything.
LIGHT = roots("use go take need attend practise practice keep suffer run make put") - {"run"}


@dataclass(frozen=True)
class Terms:
    topic: frozenset[str]
    values: Mapping[str, frozenset[str]]
    """By sort. That of a number includes what it counts, as in "#cat"."""


def terms(text: str) -> Terms:
    values: dict[str, set[str]] = defaultdict(set)

    def taken(found: re.Match[str]) -> str:
        if number := (found["number"] or "").lower():
            figure = str(_COUNTS.index(number) + 1) if number in _COUNTS else re.sub(r",|:00$", "", number)
            values[NUMBER + "".join(roots(found["unit"]))].add(figure)
        else:
            values[found.lastgroup or ""].add(found[0].lower().removesuffix("s"))
        return " "

    text = re.sub(r"\bgets? up\b", "wake", re.sub(r"\b(?:midnight|noon)\b", "12", text))
    text = _VALUES.sub(taken, text)
    for which, noun in _WHICH.findall(text):
        if (
            roots(which)
            and not sorts.sorts_in(which)
            and which.islower()
            and not any(sorts.rivals_in(f"{which} {noun}"))
        ):
            values[f"which {root(noun)}"] |= roots(which)
            text = text.replace(f"{which} {noun}", noun)
    if field := re.search(r"(?:(?<=work in )|(?<=works in ))(?!the |an? )[a-z]+$", text):
        values["field"], text = set(roots(field[0])), text[: field.start()]
    for found in reversed(list(sorts.rivals_in(text))):
        values[found.lastgroup or ""] |= roots(found[0])
        text = text[: found.start()] + text[found.end() :]
    names = roots(" ".join(word for word in _WORD.findall(text) if not word.islower()))
    if names:
        values[NAME] |= names
    return Terms(roots(text) - names, {sort: frozenset(own) for sort, own in values.items()})
