"""Scores records by the similarity of their vectors to the query's."""

from dataclasses import dataclass

import numpy as np

from keepwell.recall.search.corpus import Scores
from keepwell.recall.search.search_set import SearchSet

# The mean and spread of a handful of records say little, so they are smoothed with a prior of unrelated records.
PRIOR_RECORDS = 10
PRIOR_MEAN = 0.05
PRIOR_SPREAD = 0.2


@dataclass(frozen=True)
class SemanticScores:
    passages: Scores
    """The similarity of each passage. The other arrays have a score for each record."""
    similarity: Scores
    """The best passage's similarity, on the model's own scale: about 0 for an unrelated text, and 1 for an answer."""
    z_score: Scores
    """The standard deviations above the mean. Memories are compared with memories, and other records with the rest."""


def score(search_set: SearchSet, query: Scores | None) -> SemanticScores:
    corpus = search_set.corpus
    vectors = corpus.passages["vector"]
    if query is None:
        zeros = np.zeros(len(corpus), np.float32)
        return SemanticScores(np.zeros(len(vectors), np.float32), zeros, zeros)
    passages = vectors @ query
    similarity = corpus.best_of_passages(passages)
    return SemanticScores(passages, similarity, _z_scores(search_set, similarity))


def _z_scores(search_set: SearchSet, scores: Scores) -> Scores:
    z_score = np.zeros(len(scores), np.float32)
    for of_type in (search_set.corpus.is_memory, ~search_set.corpus.is_memory):
        own = scores[of_type]
        weights = search_set.weights[of_type]
        if len(own):
            count = weights.sum() + PRIOR_RECORDS
            mean = (own @ weights + PRIOR_RECORDS * PRIOR_MEAN) / count
            variance = ((own - mean) ** 2 @ weights + PRIOR_RECORDS * PRIOR_SPREAD**2) / count
            z_score[of_type] = (own - mean) / np.sqrt(variance)
    return z_score
