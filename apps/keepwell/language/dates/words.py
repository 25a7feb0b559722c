"""The English words for numbers, days, months and units, and the pattern fragments made of them."""

import re
from collections.abc import Iterable

from keepwell.core.text import word_set


def _numbered(names: str, first: int) -> dict[str, int]:
    """Numbers space-separated groups from `first`. The spellings within a group are separated by bars."""
    return {name: number for number, group in enumerate(names.split(), first) for name in group.split("|")}


MONTHS = _numbered(
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug september|sept|sep "
    "october|oct november|nov december|dec",
    1,
)
WEEKDAYS = _numbered(
    "monday|mon tuesday|tues|tue wednesday|weds|wed thursday|thurs|thur|thu friday|fri saturday|sat sunday|sun", 0
)
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
NAMED_DAYS = {
    **dict.fromkeys(("yesterday", "yday"), -1),
    **dict.fromkeys(("today", "tonight", "tonite"), 0),
    **dict.fromkeys(("tomorrow", "tommorow", "tomorow", "tommorrow", "tmrw", "tmr", "tmw"), 1),
}
HOLIDAYS = {
    "new year's day": (1, 1),
    "valentine's day": (2, 14),
    "st patrick's day": (3, 17),
    "halloween": (10, 31),
    "christmas eve": (12, 24),
    "christmas day": (12, 25),
    "christmas": (12, 25),
    "xmas": (12, 25),
    "boxing day": (12, 26),
    "new year's eve": (12, 31),
}
UNITS = {
    **{unit: unit for unit in ("day", "week", "weekend", "fortnight", "month", "quarter", "year", "decade")},
    "night": "day",
    "wk": "week",
    "wknd": "weekend",
    "mo": "month",
    "mth": "month",
    "yr": "year",
}
SHIFTS = {
    **dict.fromkeys(("last", "past", "this past", "this last", "previous"), -1),
    **dict.fromkeys(("this", "current"), 0),
    **dict.fromkeys(("next", "following", "coming", "this coming", "upcoming", "this upcoming", "this next"), 1),
}
_SMALL = _numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
    1,
)
_TENS = {name: 10 * n for name, n in _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 2).items()}
_ORDINALS = {
    **_numbered(
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
        "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
        1,
    ),
    "thirtieth": 30,
}
_VALUES = {**_SMALL, **_TENS, **_ORDINALS, "couple": 2}

# Words that can follow a date but not a number that counts things: "in 2000 we moved", against "in 2000 words".
FUNCTION_WORDS = word_set(
    "a about after ago also an and are as at because before but by during for from had has have he i if in is it "
    "my of on or our she since so that the their then there they this though through till to too until was we were "
    "when where which while who will with you"
)


def number(words: str) -> int:
    """Returns the value of "21", "21st", "twenty-one", "twenty first", "a couple of" or "a"."""
    if digits := re.match(r"[0-9]+", words):
        return int(digits[0])
    return sum(_VALUES.get(word, 0) for word in re.split(r"[ -]+", words)) or 1


def unit(word: str) -> str:
    return UNITS[word.removesuffix("s")]


def shift(words: str) -> int:
    return SHIFTS[" ".join(words.split())]


def any_of(words: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


_ORDINAL = rf"(?:[0-9]{{1,2}}(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?{any_of(_ORDINALS)})\b"
_CARDINAL = rf"(?:{any_of(_TENS)}(?:[ -]{any_of(_SMALL)})?|{any_of(_SMALL)})"
FRAGMENTS = {
    "month": rf"{any_of(MONTHS)}(?![a-z])",
    "weekday": rf"{any_of(WEEKDAYS)}\b",
    "season": rf"{any_of(SEASONS)}\b",
    "unit": rf"{any_of(UNITS)}\b",
    "units": rf"{any_of(UNITS)}s?\b",
    "shift": any_of(SHIFTS),
    "ordinal": _ORDINAL,
    "day": rf"(?:{_ORDINAL}|[0-9]{{1,2}}(?![0-9]|:[0-9]|[ ]?[ap]\.?m\b))",
    "year": r"(?:1[5-9]|2[01])[0-9]{2}(?![0-9])",
    "count": rf"(?:[0-9]{{1,12}}|(?:a )?couple(?: of)?|{_CARDINAL}|an?\b)",
    "to": r"(?: (?:to|until|till|til|through|thru) | ?(?:--?|~) ?)",
}

# Every expression holds one of these or a digit, so text without them is dismissed at once.
KEY_WORDS = frozenset(
    [
        *MONTHS,
        *WEEKDAYS,
        *SEASONS,
        *NAMED_DAYS,
        *UNITS,
        *(f"{name}s" for name in [*UNITS, *WEEKDAYS, *SEASONS]),
        *_ORDINALS,
    ]
) | word_set(
    "morning afternoon evening now christmas xmas halloween workweek ytd hour hours hr hrs minute minutes min mins"
)
# The words that can come before an expression's first key word.
OPENERS = frozenset([*_VALUES, *" ".join(SHIFTS).split()]) | word_set(
    "a an the of in and half about around roughly approximately almost nearly exactly within between early mid late "
    "earlier later very beginning start middle end final rest remainder my so far following work working business "
    "calendar q h new valentine valentines st saint patrick patricks s boxing "
    "less fewer more than over under for starting beginning from on"
)
