"""Orders candidates by a weighted sum of their features. `keepwell eval fit` makes weights.json."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from keepwell.recall.search.corpus import Corpus, Indexes, Scores

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
HAND_SET_WEIGHTS = {
    "behind_its_group": -0.4,
    "recency": 0.05,
    "recency_when_asked": 0.5,
    "doubt": -1.0,
    "origin": 0.15,
    "stale": -2.0,
}
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_text()) | HAND_SET_WEIGHTS

RESTATEMENT_PENALTY = 4.0
"""What a memory loses if its message ranks higher, and a message if one of its memories does."""
SIBLING_PENALTY = 0.5
"""What a memory loses if another memory of the same message is the best of their group."""


def rescore(features: Mapping[str, Scores]) -> Scores:
    weights = np.array([WEIGHTS[name] for name in features], np.float32)
    totals: Scores = weights @ np.array(list(features.values()), np.float32)
    return totals


def redundancy_penalty(corpus: Corpus, candidates: Indexes, totals: Scores) -> Scores:
    """Returns what each candidate loses, so that one message and its memories do not fill the results."""
    order = np.argsort(-totals, kind="stable")
    _, first, group = np.unique(corpus.anchor[candidates[order]], return_index=True, return_inverse=True)
    is_memory = corpus.is_memory[candidates[order]]
    best_of_group = first[group]
    if_not_best = np.where(is_memory & is_memory[best_of_group], SIBLING_PENALTY, RESTATEMENT_PENALTY)
    penalties = np.empty(len(order), np.float32)
    penalties[order] = np.where(best_of_group == np.arange(len(order)), 0, if_not_best)
    return penalties
