"""Applies feedback to scores, within fixed bounds and within policy. Nothing here touches the database."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from keepwell.core.actor import Origin
from keepwell.recall.search.corpus import Mask, Scores
from keepwell.writing.work.record import NAMESPACES

MAX_FACTOR = 2.0
"""No amount of feedback multiplies or divides a score by more."""
RELEVANT_SCORE = 0.1
"""Below this score, a result is most likely unrelated."""


@dataclass(frozen=True)
class Authority:
    """The fields of a memory that decide whether feedback may lift another memory above it."""

    id: UUID
    origin: Origin
    kind: str
    namespace: str
    key: str
    conflicts_with: list[UUID]

    @property
    def is_ruling(self) -> bool:
        """Whether this is an admin's rule or decision. Feedback lifts nothing past one of those."""
        return self.origin == Origin.ADMIN and self.namespace in NAMESPACES.values()

    def overrules(self, other: "Authority") -> bool:
        same_key = self.key != "" and self.key == other.key
        disputed = other.id in self.conflicts_with or self.id in other.conflicts_with
        admins_procedure = self.origin == Origin.ADMIN and self.kind == other.kind == "procedural"
        return self.origin.rank > other.origin.rank and (same_key or disputed or admins_procedure)


def apply_votes(scores: Scores, votes: Scores, authorities: Mapping[int, Authority], min_score: float) -> Scores:
    """Returns the scores after feedback.

    `scores` are best first, and `authorities` are keyed by index into them. Sort the result stably, because a record
    that must stay behind another may get the same score.
    """
    scores = scores.astype(np.float64)
    adjusted: Scores = scores * MAX_FACTOR ** np.clip(votes, -1, 1)
    # Feedback does not make an unrelated record relevant.
    for threshold in (RELEVANT_SCORE, min(min_score, RELEVANT_SCORE)):
        ceiling = np.maximum(scores, 0.99 * threshold)
        adjusted = np.where(scores < threshold, np.minimum(adjusted, ceiling), adjusted)
    for index, authority in sorted(authorities.items()):
        behind = _must_stay_behind(index, authorities, len(scores))
        floor = scores[index] if authority.is_ruling else scores[behind].max(initial=0)
        adjusted[index] = max(adjusted[index], floor)
        adjusted[behind] = np.minimum(adjusted[behind], adjusted[index])
    return adjusted


def _must_stay_behind(index: int, authorities: Mapping[int, Authority], count: int) -> Mask:
    """Marks the records that rank below the memory at `index`, and that feedback may not lift above it."""
    authority = authorities[index]
    behind = np.zeros(count, np.bool_)
    if authority.is_ruling:
        behind[:] = True
    else:
        behind[[other_index for other_index, other in authorities.items() if authority.overrules(other)]] = True
    behind[: index + 1] = False
    return behind
