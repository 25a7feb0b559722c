"""What a mark is, and how marks are read from the logits that the model gives for each word."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from keepwell.core.text import word_set

UserSort = Literal[
    "constraint", "instruction", "identity", "preference", "convention", "fact", "event", "plan", "issue", "proxy"
]
AssistantSort = Literal["outcome", "commitment"]
Sort = Literal[UserSort, AssistantSort]
"""What sort of statement a memory is."""
SORTS: dict[str, tuple[str, ...]] = {
    # The last two are requests, and never become memories.
    "user": (*get_args(UserSort), "forget", "private"),
    "assistant": get_args(AssistantSort),
}
ALL_SORTS = (*SORTS["user"], *SORTS["assistant"])
# A friend is a user who is talking to another person, and more of whose talk is worth keeping.
SORTS["friend"] = SORTS["user"]

# A word's row of logits has its places, then its sorts, and then whether the message is in another language.
# In place, a word is outside every mark, continues one, or opens one. The opening tag says what the mark needs.
OUTSIDE = 0
INSIDE = 1
OPENS = {"": 2, "+": 3, "?": 4}
PLACES = slice(0, 2 + len(OPENS))
SORT_COLUMNS = slice(PLACES.stop, PLACES.stop + len(ALL_SORTS))
FOREIGN = SORT_COLUMNS.stop
COLUMNS = FOREIGN + 1

Offsets = list[tuple[int, int]]
"""Where each word starts and ends in its text."""
_CONJUNCTIONS = word_set("and but so because since btw y pero und aber et mais e mas")
_CLOSING = ".,!?;:…，。！？、；："


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    sort: str
    needs: str
    """Empty if the words stand alone, "+" if they need earlier words, and "?" if they need the message before."""


@dataclass(frozen=True)
class Leaning:
    """The numbers that calibration chooses. All are in logits."""

    caution: float
    """How much a mark's words must speak for it, together. The greater it is, the fewer statements are kept."""
    reach: float
    """What each word gains by being in a mark. The greater it is, the less often a mark drops a word."""
    cohesion: float
    """What it costs to start or end a mark where no punctuation or conjunction is."""


def marks_of(role: str, text: str, offsets: Offsets, logits: NDArray[np.float32], leaning: Leaning) -> list[Mark]:
    """Returns the likeliest marks, without their closing punctuation. `logits` has a row for each word."""
    gains = logits[:, PLACES] - logits[:, [OUTSIDE]]
    insides = gains[:, INSIDE]
    openings = np.logaddexp.reduce(gains[:, INSIDE + 1 :], axis=1)
    evidence = np.logaddexp(insides, openings).clip(min=0)
    costs = [0.0 if is_break else leaning.cohesion for is_break in _breaks(text, offsets)]
    marks = []
    for first, last in _runs(_likeliest_tags(insides + leaning.reach, openings + leaning.reach, costs)):
        by_sort = dict(zip(ALL_SORTS, logits[first : last + 1, SORT_COLUMNS].sum(axis=0), strict=True))
        by_need = {needs: logits[first, tag] for needs, tag in OPENS.items()}
        sort = max(SORTS[role], key=by_sort.__getitem__)
        needs = max(by_need, key=by_need.__getitem__)
        start = offsets[first][0]
        words = text[start : offsets[last][1]].rstrip(_CLOSING).rstrip()
        if words and evidence[first : last + 1].sum() > leaning.caution:
            marks.append(Mark(start, start + len(words), sort, needs))
    return marks


def _breaks(text: str, offsets: Offsets) -> list[bool]:
    """Says of each word whether a clause can be expected to start with it."""
    breaks = [True] if offsets else []
    for (start, end), (next_start, next_end) in pairwise(offsets):
        is_punctuated = not (text[end - 1].isalnum() and text[next_start].isalnum()) or "\n" in text[end:next_start]
        joined = {text[start:end].lower(), text[next_start:next_end].lower()} & _CONJUNCTIONS
        breaks.append(is_punctuated or bool(joined))
    return breaks


def _likeliest_tags(insides: NDArray[np.float32], openings: NDArray[np.float32], costs: Sequence[float]) -> list[int]:
    """Finds by Viterbi's method the best tags in which every mark is opened. The three opening tags count as one."""
    # These are the best scores of the words so far, if the last of them is outside every mark, and if it is in one.
    out = 0.0
    marked = -math.inf
    steps = []
    for inside, opening, cost in zip(insides.tolist(), openings.tolist(), costs, strict=True):
        ended = marked - cost
        marked, tag, follows_mark = max(
            (marked + inside, INSIDE, True),
            (ended + opening, OPENS[""], True),
            (out - cost + opening, OPENS[""], False),
        )
        steps.append({True: (tag, follows_mark), False: (OUTSIDE, ended > out)})
        out = max(out, ended)
    tags = []
    is_marked = marked > out
    for step in reversed(steps):
        tag, is_marked = step[is_marked]
        tags.append(tag)
    return tags[::-1]


def _runs(tags: Sequence[int]) -> list[tuple[int, int]]:
    """Returns the first and last word of each mark."""
    runs: list[tuple[int, int]] = []
    for index, tag in enumerate(tags):
        if tag == INSIDE:
            runs[-1] = (runs[-1][0], index)
        elif tag != OUTSIDE:
            runs.append((index, index))
    return runs
