"""Sums an explanation by strategy, and a search's time by stage, into bars."""

from collections.abc import Mapping
from dataclasses import dataclass

from keepwell.recall.search.query import Strategy
from keepwell.recall.search.results import Explanation

# How the names of each strategy's features begin.
_FEATURES: dict[Strategy, tuple[str, ...]] = {
    "semantic": ("meaning",),
    "lexical": ("words", "coverage", "conversation_words"),
    "graph": ("graph",),
    "temporal": ("speaks_of_date", "said_at_date", "activation"),
}
_STAGES = {
    "gather": "Gathering",
    "embed": "Embedding",
    "rescore": "Scoring",
    "rerank": "Reranking",
    "read": "Reading",
    "log": "Logging",
}


@dataclass(frozen=True)
class Share:
    name: str
    amount: float
    rank: int | None = None


def contributions(explanation: Explanation) -> list[Share]:
    """What each strategy's features add to a result's total, and then what all the others add."""
    weighed = explanation.contributions
    shares = [
        Share(
            strategy.capitalize(),
            round(sum(amount for feature, amount in weighed.items() if feature.startswith(beginnings)), 2),
            explanation.ranks.get(strategy),
        )
        for strategy, beginnings in _FEATURES.items()
    ]
    return [*shares, Share("Other", round(sum(weighed.values()) - sum(share.amount for share in shares), 2))]


def stages(milliseconds: Mapping[str, float]) -> list[Share]:
    return [Share(_STAGES.get(stage, stage.capitalize()), amount) for stage, amount in milliseconds.items()]


def largest(*groups: list[Share]) -> float:
    """What a full bar stands for."""
    return max((share.amount for shares in groups for share in shares if share.amount > 0), default=1)
