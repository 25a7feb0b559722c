"""Computes the playground's bars: a result's score by strategy, and a search's time by stage."""

from collections.abc import Mapping
from dataclasses import dataclass

from keepwell.recall.search.query import Strategy
from keepwell.recall.search.results import Explanation

# The names of a strategy's features start with one of these prefixes.
_FEATURE_PREFIXES: dict[Strategy, tuple[str, ...]] = {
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
    """Returns what each strategy's features add to a result's score, and then what all other features add."""
    by_feature = explanation.contributions
    shares = [
        Share(
            strategy.capitalize(),
            round(sum(amount for feature, amount in by_feature.items() if feature.startswith(prefixes)), 2),
            explanation.ranks.get(strategy),
        )
        for strategy, prefixes in _FEATURE_PREFIXES.items()
    ]
    return [*shares, Share("Other", round(sum(by_feature.values()) - sum(share.amount for share in shares), 2))]


def stages(milliseconds: Mapping[str, float]) -> list[Share]:
    return [Share(_STAGES.get(stage, stage.capitalize()), amount) for stage, amount in milliseconds.items()]


def largest(*groups: list[Share]) -> float:
    """Returns the amount that a full bar stands for."""
    return max((share.amount for shares in groups for share in shares if share.amount > 0), default=1)
