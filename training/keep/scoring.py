"""Compares the marks that a model found with the labelled ones."""

from collections.abc import Sequence
from statistics import fmean

from keepwell.language.marking.marks import Mark
from training.keep.examples import Example

ENOUGH = 0.9
"""The share of a mark's characters that must be found for its fact to count as kept."""


def rates(examples: Sequence[Example], found: Sequence[Sequence[Mark]]) -> dict[str, float]:
    kept = []
    alone = []
    same_sort = []
    junk = []
    extra = []
    for example, marks in zip(examples, found, strict=True):
        if not example.marks:
            junk.append(bool(marks))
        else:
            extra += [1 - sum(_overlap(mark, wanted) for wanted in example.marks) / _length(mark) for mark in marks]
        for wanted in example.marks:
            kept.append(is_kept(wanted, marks))
            matches = [mark for mark in marks if _overlap(wanted, mark) >= ENOUGH * max(map(_length, (wanted, mark)))]
            alone.append(bool(matches))
            same_sort += [mark.sort == wanted.sort for mark in matches]
    named: dict[str, Sequence[float]] = {
        "facts_kept": kept,
        "kept_as_one_mark": alone,
        "right_sort": same_sort,
        "junk_kept": junk,
        "extra_words": extra,
    }
    return {name: round(fmean(hits), 3) if hits else 0.0 for name, hits in named.items()}


def is_kept(wanted: Mark, found: Sequence[Mark]) -> bool:
    return sum(_overlap(wanted, mark) for mark in found) >= ENOUGH * _length(wanted)


def _length(mark: Mark) -> int:
    return mark.end - mark.start


def _overlap(one: Mark, other: Mark) -> int:
    return max(0, min(one.end, other.end) - max(one.start, other.start))
