"""Turns labelled messages into the model's inputs, with the tags that it should give. Nothing here needs torch."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from keepwell.language.inference.tokenizer import Tokenizer
from keepwell.language.marking.framing import Message, Window, windows_of
from keepwell.language.marking.marks import ALL_SORTS, INSIDE, OPENS, OUTSIDE, Offsets
from training.keep.examples import Example

NO_TAG = -100
"""The loss skips a word that has this tag."""
ENOUGH_FOR_A_LANGUAGE = 50  # characters
UNRELATED_SHARE = 0.25
"""So many of the messages that open an exchange are given another before them, as most have in a conversation."""
FRIEND_SHARE = 0.08
"""So many of the users' marked messages are said to a friend instead, where they are no less worth keeping."""


@dataclass(frozen=True)
class Lesson:
    window: Window
    places: list[int]
    sorts: list[int]
    foreign: bool


def varied(examples: Sequence[Example], shuffler: random.Random) -> list[Example]:
    """Returns the examples, some of them in other surroundings that leave their labels true."""
    statements = [example for example in examples if example.text.endswith((".", "。")) and "?" not in example.text]
    result = []
    for example in examples:
        if not example.before and shuffler.random() < UNRELATED_SHARE:
            example = replace(example, before=shuffler.choice(statements))
        if example.role == "user" and example.marks and shuffler.random() < FRIEND_SHARE:
            example = replace(example, role="friend")
        result.append(example)
    return result


def strung_together(examples: Sequence[Example], count: int, shuffler: random.Random) -> list[Example]:
    """Returns messages made of several short, plain ones, most of them marked, as in an introduction."""
    short = [example for example in examples if _is_plain(example)]
    marked = [example for example in short if example.marks]
    result = []
    for _ in range(count):
        text = ""
        marks = []
        for _ in range(shuffler.randint(2, 5)):
            part = shuffler.choice(marked if shuffler.random() < 0.8 else short)
            marks += [replace(mark, start=mark.start + len(text), end=mark.end + len(text)) for mark in part.marks]
            text += part.text + (" " if part.text.endswith((".", "!", "?")) else shuffler.choice([". ", ", ", "\n"]))
        result.append(Example("user", text.rstrip(", \n"), tuple(marks), None))
    return result


def _is_plain(example: Example) -> bool:
    """Tells whether its label holds whatever stands beside it."""
    is_sentence = re.fullmatch(r"[\w' ,]{5,70}[.!?]?", example.text) is not None
    own = all(mark.sort not in ("private", "forget", "proxy") for mark in example.marks)
    return example.role == "user" and not example.before and is_sentence and own


def message_of(example: Example) -> Message:
    return Message(example.role, example.text, example.before.text if example.before else "")


def lessons_of(example: Example, tokenizer: Tokenizer, *, foreign: bool) -> list[Lesson]:
    windows, offsets = windows_of(message_of(example), tokenizer)
    places, sorts = tags_of(example, offsets)
    return [Lesson(window, places[window.words], sorts[window.words], foreign) for window in windows if window.rows]


def language_lessons_of(example: Example, tokenizer: Tokenizer) -> list[Lesson]:
    """Returns lessons that teach only that the message is not in English."""
    opening = replace(example, text=example.text[:ENOUGH_FOR_A_LANGUAGE], marks=())
    lessons = lessons_of(opening, tokenizer, foreign=True)
    return [replace(lesson, places=[NO_TAG] * len(lesson.places)) for lesson in lessons]


def tags_of(example: Example, offsets: Offsets) -> tuple[list[int], list[int]]:
    """Returns each word's place, and its sort."""
    places = [OUTSIDE] * len(offsets)
    sorts = [NO_TAG] * len(offsets)
    for mark in example.marks:
        words = [index for index, (start, end) in enumerate(offsets) if start < mark.end and end > mark.start]
        for index in words:
            places[index] = OPENS[mark.needs] if index == words[0] else INSIDE
            sorts[index] = ALL_SORTS.index(mark.sort)
    return places, sorts
