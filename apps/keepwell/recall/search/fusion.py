"""Combines the strategies' rankings into one score for each record, by reciprocal rank fusion."""

from collections.abc import Mapping

import numpy as np

from keepwell.recall.search.corpus import Indexes, Scores
from keepwell.recall.search.query import Strategy

DAMPING = 60


def fuse(rankings: Mapping[Strategy, Indexes], size: int) -> Scores:
    fused = np.zeros(size, np.float32)
    for ranked in rankings.values():
        fused[ranked] += 1 / (DAMPING + np.arange(1, len(ranked) + 1))
    return fused
