"""Turns an order into scores that mean the same in every scope.

The rescoring only compares candidates with each other, and some candidate is always first. So a score is the chance
that a record bears on the query at all, from measures that ignore the others, lowered by how far it trails the first.
"""

import numpy as np

from keepwell.recall.corpus import Corpus, Indexes, Scores
from keepwell.recall.signals import Signals

# A constant, then the weights of likeness and of coverage, and of the cross-encoder's logit where there is one.
UNREAD = (-5.0, 6.0, 3.0)
READ = (-1.0, 4.0, 2.0, 0.35)
TRAILING = 6.0


def scores(corpus: Corpus, signals: Signals, ranked: Indexes, totals: Scores, logits: Scores) -> Scores:
    """`totals` and `logits` are in the order of `ranked`, best first, and so is the result."""
    likeness = signals.meaning.likeness[ranked]
    coverage = signals.wording.coverage[ranked]
    unread = UNREAD[0] + UNREAD[1] * likeness + UNREAD[2] * coverage
    read = READ[0] + READ[1] * likeness + READ[2] * coverage + READ[3] * logits
    bearing = 1 / (1 + np.exp(-np.clip(np.where(np.isnan(logits), unread, read), -30, 30)))
    # What is ranked above a relevant record is taken to be at least as relevant.
    bearing = np.maximum.accumulate(bearing[::-1])[::-1]
    calibrated: Scores = bearing * np.exp((totals - totals[0]) / TRAILING)
    return calibrated
