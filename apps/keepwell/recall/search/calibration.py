"""Converts the rescoring's totals into scores from 0 to 1 that mean the same in every scope.

The rescoring only compares candidates with each other, and some candidate is always first. So a score is the
probability that a record is relevant at all, from measures that ignore the other candidates, lowered by how far its
total is behind the first.
"""

import numpy as np

from keepwell.recall.search.corpus import Indexes, Scores
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.signals import Signals

# The weights of a logistic model, for: a constant, similarity, coverage, and the logarithm of the number of records
# (the best of many unrelated records looks better by chance). A reranked record also has the cross-encoder's logit.
WEIGHTS_NOT_RERANKED = np.array([-4.4, 6, 3, -0.45], np.float32)
WEIGHTS_RERANKED = np.array([4.3, 5, 1, -0.6], np.float32)
LOGIT_WEIGHT = 0.7
DECAY_DISTANCE = 8
"""A score is divided by e when its total is this far behind the first."""
_MIN_RECORDS = 5


def scores(search_set: SearchSet, signals: Signals, ranked: Indexes, totals: Scores, logits: Scores) -> Scores:
    """Returns a score for each record of `ranked`, which is best first. `totals` and `logits` are in the same order."""
    coverage = signals.lexical.coverage[ranked]
    similarity = signals.semantic.similarity[ranked] if signals.semantic.similarity.any() else coverage
    ones = np.ones_like(coverage)
    measures = np.array([ones, similarity, coverage, ones * np.log(max(search_set.effective_size, _MIN_RECORDS))])
    not_reranked = np.isnan(logits)
    odds = np.where(not_reranked, WEIGHTS_NOT_RERANKED @ measures, WEIGHTS_RERANKED @ measures + LOGIT_WEIGHT * logits)
    relevance = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
    # The cross-encoder is the better judge, so a record that it did not read cannot beat the best one that it did.
    if not not_reranked.all():
        relevance[not_reranked] = np.minimum(relevance[not_reranked], relevance[~not_reranked].max())
    # A record that ranks above a relevant one is taken to be at least as relevant.
    relevance = np.maximum.accumulate(relevance[::-1])[::-1]
    calibrated: Scores = relevance * np.exp((totals - totals[0]) / DECAY_DISTANCE)
    return calibrated
