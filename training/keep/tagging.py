"""Converts between a message's marks and the tags of its tokens. Nothing here needs torch."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from training.keep.examples import SORTS, Example, Mark

Offsets = Sequence[tuple[int, int]]

# A token is outside every mark, continues one, or opens one. The opening tag says what the mark needs.
OUTSIDE = 0
INSIDE = 1
OPENS = {"": 2, "+": 3, "?": 4}
PLACES = 2 + len(OPENS)
ALL_SORTS = (*SORTS["user"], *SORTS["assistant"])
NO_TAG = -100
"""Torch's losses skip a token that has this tag."""

# Scripts from U+2E80 on are written without spaces, so a mark may start or end between any two of their letters.
_TWO_LETTERS = re.compile(r"[^\W\u2e80-\U0010ffff]{2}")


def tags_of(example: Example, offsets: Offsets) -> tuple[list[int], list[int]]:
    """Returns each token's place, and its sort."""
    places = [OUTSIDE] * len(offsets)
    sorts = [NO_TAG] * len(offsets)
    for mark in example.marks:
        tokens = [index for index, (start, end) in enumerate(offsets) if start < mark.end and end > mark.start]
        for index in tokens:
            places[index] = OPENS[mark.needs] if index == tokens[0] else INSIDE
            sorts[index] = ALL_SORTS.index(mark.sort)
    return places, sorts


def marks_of(example: Example, offsets: Offsets, logits: NDArray[np.float32], *, caution: float) -> list[Mark]:
    """Returns the likeliest marks. `logits` has a row for each token: its places, then its sorts.

    `caution` is added to the logit of being outside, so a greater one keeps less.
    """
    scores = logits[:, :PLACES].copy()
    scores[:, OUTSIDE] += caution
    marks = []
    for first, last in _runs(_likeliest_places(scores, _inside_words(example.text, offsets))):
        by_sort = dict(zip(ALL_SORTS, logits[first : last + 1, PLACES:].sum(axis=0), strict=True))
        by_need = {needs: scores[first, tag] for needs, tag in OPENS.items()}
        sort = max(SORTS[example.role], key=by_sort.__getitem__)
        needs = max(by_need, key=by_need.__getitem__)
        end = offsets[last][1]
        words = example.text[offsets[first][0] : end].lstrip()
        marks.append(Mark(end - len(words), end, sort, needs))
    return marks


def _inside_words(text: str, offsets: Offsets) -> list[bool]:
    """Says of each token whether it continues the word of the token before it."""
    return [start > 0 and bool(_TWO_LETTERS.match(text, start - 1)) for start, _ in offsets]


def _likeliest_places(scores: NDArray[np.float32], inside_words: Sequence[bool]) -> list[int]:
    """Finds by Viterbi's method the best tags in which every mark is opened, and none starts or ends inside a word.

    The three opening tags count as one here.
    """
    opening = np.logaddexp.reduce(scores[:, INSIDE + 1 :], axis=1)
    emissions = np.column_stack([scores[:, OUTSIDE], scores[:, INSIDE], opening])
    never = -np.inf
    # A row is the tag before, and a column is the next: outside, inside and opening.
    between_words = np.array([[0, never, 0], [0, 0, 0], [0, 0, 0]])
    within_a_word = np.array([[0, never, never], [never, 0, never], [never, 0, never]])
    best = np.array([0, never, never])
    came_from = []
    for emission, inside_word in zip(emissions, inside_words, strict=True):
        totals = best[:, None] + (within_a_word if inside_word else between_words)
        came_from.append(totals.argmax(axis=0))
        best = totals.max(axis=0) + emission
    places = []
    place = int(best.argmax())
    for earlier in reversed(came_from):
        places.append(place)
        place = int(earlier[place])
    return places[::-1]


def _runs(places: Sequence[int]) -> list[tuple[int, int]]:
    """Returns the first and last token of each mark."""
    runs: list[tuple[int, int]] = []
    for index, place in enumerate(places):
        if place == INSIDE:
            runs[-1] = (runs[-1][0], index)
        elif place != OUTSIDE:
            runs.append((index, index))
    return runs
