"""Finds the sentence around some words, and the question that a message answers."""

import re
from itertools import pairwise

REACH = 240  # characters
_SHORTEST_QUESTION = 5  # words; "And you?" says nothing without the sentence before it
_BREAK = re.compile(r"(?<=[.!?…])[\"”')]?\s+(?![a-z]\.)|(?<=[。！？])|\s*\n\s*|(?<=[\]>])\s*")
_TITLE = re.compile(r"\b(?:mrs?|ms|dr|prof|st|vs|e\.g|i\.e|approx)\.$", re.I)


def split(text: str) -> list[str]:
    cuts = [0, *_cuts(text, 0, len(text)), len(text)]
    return [piece for start, end in pairwise(cuts) if (piece := text[start:end].strip())]


def start_of(text: str, position: int) -> int:
    """Returns where the sentence that has this position starts, or a word some way back if it runs on."""
    earliest = max(0, position - REACH)
    if cuts := [cut for cut in _cuts(text, earliest, position + 1) if cut <= position]:
        return cuts[-1]
    return max(earliest, text.find(" ", earliest, position) + 1) if earliest else 0


def opening_of(text: str) -> str:
    """Returns the first sentences of a message, as many as fit."""
    text = " ".join(text[: 2 * REACH].split())
    return text if len(text) <= REACH else text[: start_of(text, REACH)].strip()


def prompt_in(text: str) -> str:
    """Returns the last question of a message, or else its last sentence."""
    text = text.rstrip()
    last = split(text[start_of(text, max(0, len(text) - REACH)) :])
    asked = [index for index, sentence in enumerate(last) if sentence.endswith(("?", "？"))]
    index = asked[-1] if asked else len(last) - 1
    if index > 0 and len(last[index].split()) < _SHORTEST_QUESTION and last[index].isascii():
        return " ".join(last[index - 1 : index + 1])
    return last[index] if last else ""


def _cuts(text: str, start: int, end: int) -> list[int]:
    breaks = _BREAK.finditer(text, start, end)
    return [found.end() for found in breaks if not _TITLE.search(text[max(0, found.start() - 8) : found.start()])]
