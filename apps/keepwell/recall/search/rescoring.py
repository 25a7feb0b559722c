"""Orders candidates by a weighted sum of their features. `keepwell eval fit` makes weights.json."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from keepwell.recall.search.corpus import Corpus, Indexes, Scores

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
CHOSEN = {
    "behind_its_group": -0.4,
    "recency": 0.05,
    "recency_when_asked": 0.5,
    "doubt": -1.0,
    "origin": 0.15,
    "stale": -2.0,
}
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_text()) | CHOSEN

# What a record loses for following its own message or memory, and for following another memory of its message.
RETOLD = 4.0
SIBLING = 0.5


def rescore(features: Mapping[str, Scores]) -> Scores:
    totals: Scores = np.array([WEIGHTS[name] for name in features], np.float32) @ np.array(
        list(features.values()), np.float32
    )
    return totals


def crowding(corpus: Corpus, candidates: Indexes, totals: Scores) -> Scores:
    """What each candidate loses so that one piece of evidence does not fill the results."""
    order = np.argsort(-totals, kind="stable")
    _, first, group = np.unique(corpus.anchor[candidates[order]], return_index=True, return_inverse=True)
    is_memory = corpus.is_memory[candidates[order]]
    losses = np.empty(len(order), np.float32)
    losses[order] = np.where(
        first[group] == np.arange(len(order)), 0, np.where(is_memory & is_memory[first[group]], SIBLING, RETOLD)
    )
    return losses
