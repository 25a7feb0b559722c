"""Scores records by meaning."""

from dataclasses import dataclass

import numpy as np

from keepwell.recall.search.corpus import Scores
from keepwell.recall.search.search_set import SearchSet

# In a handful of records, mean and spread say little. So they start from this many imagined, unrelated ones.
PRIOR_RECORDS = 10
PRIOR_MEAN = 0.05
PRIOR_SPREAD = 0.2


@dataclass(frozen=True)
class Meaning:
    passages: Scores
    likeness: Scores
    """On the model's own scale: 0 is usual for an unrelated text, and 1 for an answer."""
    standard: Scores
    """Standard deviations above the others of its type."""


def meaning(field: SearchSet, query: Scores | None) -> Meaning:
    corpus = field.corpus
    vectors = corpus.passages["vector"]
    if query is None:
        return Meaning(np.zeros(len(vectors), np.float32), *[np.zeros(len(corpus), np.float32)] * 2)
    passages = vectors @ query
    likeness = corpus.best_of_passages(passages)
    return Meaning(passages, likeness, _standardised(field, likeness))


def _standardised(field: SearchSet, scores: Scores) -> Scores:
    standard = np.zeros(len(scores), np.float32)
    for kind in (field.corpus.is_memory, ~field.corpus.is_memory):
        own = scores[kind]
        weights = field.weights[kind]
        if len(own):
            count = weights.sum() + PRIOR_RECORDS
            mean = (own @ weights + PRIOR_RECORDS * PRIOR_MEAN) / count
            variance = ((own - mean) ** 2 @ weights + PRIOR_RECORDS * PRIOR_SPREAD**2) / count
            standard[kind] = (own - mean) / np.sqrt(variance)
    return standard
