"""Fits the rescoring's weights, and measures them on histories that they were not fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid
from keepwell.evaluation.datasets.histories import Case, History
from keepwell.recall.search import rescoring
from keepwell.recall.search.query import Search, Strategy
from keepwell.recall.search.ranking import rank
from keepwell.recall.search.visible_records import MESSAGE, REF_TYPES
from keepwell.store.memories.clocks import Clocks
from keepwell.writing.conversations.models import Message

FOLDS = 5
SHRINKAGE = 0.003  # the strength of the L2 penalty
_NEWTON_STEPS = 7

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    """One question's candidates, with a row of features for each message. `gold` marks the evidence."""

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
        request = Search(
            query=case.query,
            user_id=user_id,
            asked_at=case.asked_at,
            include=["memories", "messages"],
            strategies=list(strategies),
            rerank=False,
        )
        ranking = rank(actor, request, Clocks())
        corpus = ranking.search_set.corpus
        names = [name for name in ranking.features if name not in rescoring.HAND_SET_WEIGHTS]
        if ranking.signals and names:
            anchors, first = np.unique(corpus.anchor[ranking.signals.candidates], return_index=True)
            features = np.array([ranking.features[name][first] for name in names], np.float64).T
            gold = np.isin(corpus.records["ref"][anchors], [refs[one] for one in case.evidence])
            yield Example(case, fold, weight, names, features, gold)


def fit(training: Sequence[Example]) -> Array:
    """Fits weights by Newton's method, so that each piece of evidence wins a softmax against the other candidates."""
    # Each piece of evidence makes a group with the question's non-evidence. Features are relative to that piece.
    groups = []
    for example in training:
        for evidence in np.flatnonzero(example.gold):
            in_group = ~example.gold | (np.arange(len(example.gold)) == evidence)
            groups.append((example.features[in_group] - example.features[evidence], example))
    if not groups:
        raise Invalid("No question's evidence was among its candidates, so there is nothing to fit.")
    rows = np.concatenate([differences for differences, _ in groups])
    sizes = [len(differences) for differences, _ in groups]
    starts = np.cumsum([0, *sizes[:-1]])
    group_weights = np.array([example.weight / len(example.case.evidence) for _, example in groups])
    group_weights /= group_weights.sum()

    def loss(weights: Array) -> float:
        return float(group_weights @ np.logaddexp.reduceat(rows @ weights, starts) + SHRINKAGE * weights @ weights / 2)

    weights = np.zeros(rows.shape[1])
    for _ in range(_NEWTON_STEPS):
        totals = rows @ weights
        weighted_rows = rows.T * np.exp(totals - np.repeat(np.logaddexp.reduceat(totals, starts), sizes))
        means = np.add.reduceat(weighted_rows, starts, axis=1)
        hessian = (weighted_rows * np.repeat(group_weights, sizes)) @ rows - (means * group_weights) @ means.T
        gradient = means @ group_weights + SHRINKAGE * weights
        step = np.linalg.solve(hessian + SHRINKAGE * np.eye(len(weights)), gradient)
        # Far from the optimum, a full step overshoots.
        weights = min((weights - step / divisor for divisor in (1, 2, 4, 16)), key=loss)
    return weights


def cross_validate(all_examples: Sequence[Example]) -> list[Array]:
    """Returns each example's scores, by weights that were fitted without its fold."""
    folds = {example.fold for example in all_examples}
    weights = {fold: fit([one for one in all_examples if one.fold != fold] or all_examples) for fold in folds}
    return [example.features @ weights[example.fold] for example in all_examples]
