"""Merges the strategies' rankings by reciprocal rank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from keepwell.recall.pool import Hit, Ref

DAMPING = 20


@dataclass
class Candidate:
    ref: Ref
    score: float = 0
    """From 0 to 1."""
    ranks: dict[str, int] = field(default_factory=dict)
    passage_ids: set[int] = field(default_factory=set)


def fuse(rankings: Mapping[str, Sequence[Hit]]) -> list[Candidate]:
    candidates: dict[Ref, Candidate] = {}
    for strategy, hits in rankings.items():
        for rank, hit in enumerate(hits, 1):
            candidate = candidates.setdefault(hit.ref, Candidate(hit.ref))
            candidate.score += (DAMPING + 1) / (DAMPING + rank) / len(rankings)
            candidate.ranks[strategy] = rank
            candidate.passage_ids.add(hit.passage_id)
    return best_first(list(candidates.values()))


def best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)
