"""Fits the rescoring's weights, and measures them on histories that they were not fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepwell.conversations.models import Message
from keepwell.core.actor import Actor
from keepwell.evaluation.datasets import Case, History
from keepwell.memories.clocks import Clocks
from keepwell.recall import rescoring
from keepwell.recall.pool import MESSAGE, REF_TYPES
from keepwell.recall.query import Search, Strategy
from keepwell.recall.ranking import rank

FOLDS = 5
SHRINKAGE = 0.003
_STEPS = 12

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    """One question's candidates, a row for each message."""

    case: Case
    fold: int
    weight: float
    names: list[str]
    features: Array
    gold: NDArray[np.bool_]

    def recall(self, totals: Array, count: int = 10) -> float:
        return float(self.gold[np.argsort(-totals, kind="stable")[:count]].sum() / len(self.case.evidence))


def examples(
    actor: Actor, user_id: str, history: History, strategies: Sequence[Strategy], *, fold: int, weight: float
) -> Iterator[Example]:
    messages = Message.objects.filter(realm_id=actor.project_id, user_id=user_id).values_list(
        "conversation_id", "id", "row"
    )
    refs = {(conversation, id_): row * REF_TYPES + MESSAGE for conversation, id_, row in messages}
    for case in history.cases:
        asked = Search(
            query=case.query,
            user_id=user_id,
            asked_at=case.asked_at,
            include=["memories", "messages"],
            strategies=list(strategies),
            rerank=False,
        )
        ranking = rank(actor, asked, Clocks())
        corpus, names = ranking.field.corpus, [name for name in ranking.features if name not in rescoring.CHOSEN]
        if ranking.signals and names:
            anchors, first = np.unique(corpus.anchor[ranking.signals.candidates], return_index=True)
            features = np.array([ranking.features[name][first] for name in names], np.float64).T
            gold = np.isin(corpus.records["ref"][anchors], [refs[one] for one in case.evidence])
            yield Example(case, fold, weight, names, features, gold)


def fit(training: Sequence[Example]) -> Array:
    """Each piece of evidence should win a softmax against the question's other candidates. By Newton's method."""
    usable = [example for example in training if example.gold.any()]
    total, size = sum(example.weight for example in usable), len(usable[0].names)
    weights = np.zeros(size)
    for step in range(_STEPS):
        gradient, curvature = SHRINKAGE * weights, SHRINKAGE * np.eye(size)
        for example in usable:
            share = example.weight / total / len(example.case.evidence)
            for evidence in np.flatnonzero(example.gold):
                rivals = ~example.gold
                rivals[evidence] = True
                rows = example.features[rivals] - example.features[evidence]
                totals = rows @ weights
                chances = np.exp(totals - totals.max())
                chances /= chances.sum()
                mean = chances @ rows
                gradient += share * mean
                curvature += share * ((rows.T * chances) @ rows - np.outer(mean, mean))
        # Far from the optimum, a full step overshoots.
        weights -= min(0.15 * (step + 1), 1) * np.linalg.solve(curvature, gradient)
    return weights


def cross_validate(everything: Sequence[Example]) -> list[Array]:
    """Each example's totals, by weights that were fitted without its fold."""
    folds = {example.fold for example in everything}
    weights = {fold: fit([one for one in everything if one.fold != fold] or everything) for fold in folds}
    return [example.features @ weights[example.fold] for example in everything]
