"""Measures tuned weights as the product runs them, in 8 bits, and chooses their leaning. Nothing here needs torch."""

import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from keepwell.language.marking.marker import Marker, Tagged
from keepwell.language.marking.marks import Leaning
from training.keep.examples import Example
from training.keep.lessons import message_of
from training.keep.scoring import rates

BUILT = Path(__file__).parent.parent / ".models"
LEANINGS = [Leaning(*numbers) for numbers in product([0, 0.5, 1, 2, 4], [0, 0.5, 1, 1.5, 2, 2.5, 3], [0, 2, 4])]


def load(weights: Path) -> Marker:
    return Marker(weights, BUILT, threads=os.cpu_count() or 1)


def tag(marker: Marker, examples: Sequence[Example]) -> list[Tagged]:
    return marker.tag(list(map(message_of, examples)))


def measure(examples: Sequence[Example], tagged: Sequence[Tagged], leaning: Leaning) -> dict[str, float]:
    return rates(examples, [one.marks(leaning) for one in tagged])


def best_leaning(examples: Sequence[Example], tagged: Sequence[Tagged]) -> Leaning:
    """Returns the leaning at which facts kept most exceed junk kept and words kept for nothing."""

    def gain(leaning: Leaning) -> float:
        measured = measure(examples, tagged, leaning)
        return measured["facts_kept"] - measured["junk_kept"] - measured["extra_words"] / 2

    return max(LEANINGS, key=gain)
