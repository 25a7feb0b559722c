"""Turns an order into scores that mean the same in every scope.

The rescoring only compares candidates with each other, and some candidate is always first. So a score is the chance
that a record bears on the query at all, from measures that ignore the others, lowered by how far it trails the first.
"""

import numpy as np

from keepwell.recall.search.corpus import Indexes, Scores
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.signals import Signals

# The weights of: a constant, likeness, coverage, and the logarithm of the number of records, since the best of many
# unrelated ones looks better by chance. Where the cross-encoder has read a record, also of its logit.
UNREAD = np.array([-4.4, 6, 3, -0.45], np.float32)
READ = np.array([4.3, 5, 1, -0.6], np.float32)
LOGIT = 0.7
TRAILING = 8
_FEWEST = 5


def scores(field: SearchSet, signals: Signals, ranked: Indexes, totals: Scores, logits: Scores) -> Scores:
    """`totals` and `logits` are in the order of `ranked`, best first, and so is the result."""
    coverage = signals.wording.coverage[ranked]
    likeness = signals.meaning.likeness[ranked] if signals.meaning.likeness.any() else coverage
    ones = np.ones_like(coverage)
    measures = np.array([ones, likeness, coverage, ones * np.log(max(field.contenders, _FEWEST))])
    odds = np.where(np.isnan(logits), UNREAD @ measures, READ @ measures + LOGIT * logits)
    bearing = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
    # What is ranked above a relevant record is taken to be at least as relevant. But the first measures are the
    # cruder, so they do not overrule the cross-encoder.
    unread = np.isnan(logits)
    if not unread.all():
        bearing[unread] = np.minimum(bearing[unread], bearing[~unread].max())
    calibrated: Scores = np.maximum.accumulate(bearing[::-1])[::-1] * np.exp((totals - totals[0]) / TRAILING)
    return calibrated
