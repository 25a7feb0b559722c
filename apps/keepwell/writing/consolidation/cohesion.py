"""Tells a subject from a word that memories merely share, as air miles and running miles do."""

from collections.abc import Sequence
from functools import cached_property
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from keepwell.core.sql import sql
from keepwell.store.memories.state import State
from keepwell.store.passages.space import current_space
from keepwell.writing.consolidation import clues, topics
from keepwell.writing.consolidation.backlog import ScopeNamespace

Vectors = NDArray[np.float32]

_SAMPLE = 100
_SAMPLED_FROM = 2_000


class Backdrop:
    """What a shelf's memories have in common anyway, such as their subject and style, which likeness must exceed."""

    def __init__(self, shelf: ScopeNamespace) -> None:
        self._shelf = shelf

    def agreement(self, evidence: Sequence[State]) -> dict[UUID, float]:
        """For each, how like it is to those of other occasions: about 0 for unrelated ones, and 1 for equal ones."""
        own = self._vectors([state.id for state in evidence])
        rest = [vector for id_, vector in self._sample.items() if id_ not in own]
        if len(own) < len(evidence) or not rest:
            return {}
        occasions = [topics.occasion(state) for state in evidence]
        scores = agreement(np.array([own[state.id] for state in evidence]), np.mean(rest, axis=0), occasions)
        return {state.id: float(score) for state, score in zip(evidence, scores, strict=True)}

    @cached_property
    def _space_id(self) -> int:
        """Read once, so that the sample and the evidence share a space even if the workspace switches."""
        return current_space().id

    @cached_property
    def _sample(self) -> dict[UUID, Vectors]:
        census = clues.census_key(self._shelf)
        # Ids are random, so the lowest are a fair sample, and much the same one next time.
        return self._vectors(sorted(clues.latest([census], each=_SAMPLED_FROM)[census])[:_SAMPLE])

    def _vectors(self, memory_ids: Sequence[UUID]) -> dict[UUID, Vectors]:
        rows = sql(
            """SELECT m.id, p.embedding::real[] FROM memories_memory m
               JOIN passages_passage p ON p.key = m.passage_key AND p.space_id = %s AND p.position = 0
               WHERE m.realm_id = %s AND m.known_to IS NULL AND m.id = ANY(%s)""",
            self._space_id,
            self._shelf.realm_id,
            list(memory_ids),
        ).fetch()
        return {memory_id: np.array(vector, dtype=np.float32) for memory_id, vector in rows}


def agreement(vectors: Vectors, usual: Vectors, occasions: Sequence[str]) -> Vectors:
    centred = vectors - usual
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
    apart = np.array([[one != other for other in occasions] for one in occasions])
    if not apart.any():
        apart = ~np.eye(len(occasions), dtype=bool)
    scores: Vectors = (centred @ centred.T * apart).sum(axis=1) / apart.sum(axis=1)
    return scores
