"""Measures whether memories share a subject or only a word, as air miles and running miles do."""

from collections.abc import Sequence
from functools import cached_property
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from keepwell.core.sql import sql
from keepwell.store.memories.state import State
from keepwell.store.passages.space import current_space
from keepwell.writing.consolidation import lookup_keys, topics
from keepwell.writing.consolidation.backlog import ScopeNamespace

Vectors = NDArray[np.float32]

_SAMPLE = 100
_SAMPLED_FROM = 2_000


class Baseline:
    """What the memories of a scope namespace have in common anyway, such as their style.

    Similarity is measured after this has been subtracted.
    """

    def __init__(self, scope_namespace: ScopeNamespace) -> None:
        self._scope_namespace = scope_namespace

    def agreement(self, evidence: Sequence[State]) -> dict[UUID, float]:
        """Returns how similar each memory is to those of other occasions: about 0 if unrelated, and 1 if equal."""
        own = self._vectors([state.id for state in evidence])
        rest = [vector for id_, vector in self._sample.items() if id_ not in own]
        if len(own) < len(evidence) or not rest:
            return {}
        occasions = [topics.occasion(state) for state in evidence]
        scores = agreement(np.array([own[state.id] for state in evidence]), np.mean(rest, axis=0), occasions)
        return {state.id: float(score) for state, score in zip(evidence, scores, strict=True)}

    @cached_property
    def _space_id(self) -> int:
        """The vector space is read once, so that sample and evidence share it even if the workspace switches."""
        return current_space().id

    @cached_property
    def _sample(self) -> dict[UUID, Vectors]:
        key = lookup_keys.evidence_key(self._scope_namespace)
        memory_ids = lookup_keys.latest([key], each=_SAMPLED_FROM)[key]
        # Ids are random, so the lowest are a fair sample, and much the same one next time.
        return self._vectors(sorted(memory_ids)[:_SAMPLE])

    def _vectors(self, memory_ids: Sequence[UUID]) -> dict[UUID, Vectors]:
        rows = sql(
            """SELECT memory.id, passage.embedding::real[] AS embedding FROM memories_memory memory
               JOIN passages_passage passage
                   ON passage.key = memory.passage_key AND passage.space_id = %(space_id)s AND passage.position = 0
               WHERE memory.realm_id = %(realm_id)s AND memory.known_to IS NULL AND memory.id = ANY(%(ids)s)""",
            space_id=self._space_id,
            realm_id=self._scope_namespace.realm_id,
            ids=list(memory_ids),
        ).fetch()
        return {memory_id: np.array(vector, dtype=np.float32) for memory_id, vector in rows}


def agreement(vectors: Vectors, usual: Vectors, occasions: Sequence[str]) -> Vectors:
    """Returns each vector's mean cosine with those of other occasions, after `usual` is subtracted from all."""
    centred = vectors - usual
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
    apart = np.array([[one != other for other in occasions] for one in occasions])
    if not apart.any():
        apart = ~np.eye(len(occasions), dtype=bool)
    scores: Vectors = (centred @ centred.T * apart).sum(axis=1) / apart.sum(axis=1)
    return scores
