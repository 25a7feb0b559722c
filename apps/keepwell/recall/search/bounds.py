"""Keeps what feedback does to scores within its bounds, and within policy. Nothing here touches the database."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from keepwell.core.actor import Origin
from keepwell.recall.search.corpus import Mask, Scores
from keepwell.writing.work.record import NAMESPACES

MOST = 2.0
"""No amount of feedback multiplies or divides a score by more."""
RELEVANT = 0.1
"""Below this score, a result is most likely unrelated."""


@dataclass(frozen=True)
class Authority:
    """What decides whether one memory may pass another."""

    id: UUID
    origin: Origin
    kind: str
    namespace: str
    key: str
    conflicts_with: list[UUID]

    @property
    def is_ruling(self) -> bool:
        return self.origin == Origin.ADMIN and self.namespace in NAMESPACES.values()

    def overrules(self, other: "Authority") -> bool:
        same_key = self.key != "" and self.key == other.key
        disputed = other.id in self.conflicts_with or self.id in other.conflicts_with
        prescribed = self.origin == Origin.ADMIN and self.kind == other.kind == "procedural"
        return self.origin.rank > other.origin.rank and (same_key or disputed or prescribed)


def moved(scores: Scores, votes: Scores, authorities: Mapping[int, Authority], min_score: float) -> Scores:
    """`scores` are best first, and `authorities` go by place. Sort the result stably: a tie is a place kept."""
    scores = scores.astype(np.float64)
    new: Scores = scores * MOST ** np.clip(votes, -1, 1)
    for line in (RELEVANT, min(min_score, RELEVANT)):
        new = np.where(scores < line, np.minimum(new, np.maximum(scores, 0.99 * line)), new)
    for place, authority in sorted(authorities.items()):
        under = _under(place, authorities, len(scores))
        new[place] = max(new[place], scores[place] if authority.is_ruling else scores[under].max(initial=0))
        new[under] = np.minimum(new[under], new[place])
    return new


def _under(place: int, authorities: Mapping[int, Authority], count: int) -> Mask:
    """Those that come after this memory, and must stay there."""
    authority = authorities[place]
    under = np.zeros(count, np.bool_)
    if authority.is_ruling:
        under[:] = True
    else:
        under[[at for at, other in authorities.items() if authority.overrules(other)]] = True
    under[: place + 1] = False
    return under
