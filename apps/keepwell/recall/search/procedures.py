"""Finds the procedures whose triggers match a situation, and the lessons of similar episodes."""

from typing import Annotated, Self
from uuid import UUID

import numpy as np
from django.conf import settings
from pydantic import BaseModel, Field, model_validator

from keepwell.billing.metering import charges
from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.shapes import Count, Flag, JsonObject, Scoped, stated
from keepwell.recall.search import bounds, learning, log
from keepwell.recall.search.cache import Cache
from keepwell.recall.search.corpus import Indexes, Scores, top
from keepwell.recall.search.query import Search
from keepwell.recall.search.ranking import Ranking, Skipped, rank, try_stage
from keepwell.recall.search.results import MemoryResult, read_results
from keepwell.store.memories import shown
from keepwell.store.memories.clocks import Clocks, Timed
from keepwell.store.memories.kinds import Prose
from keepwell.store.passages.space import embedder_of
from keepwell.workspaces.projects.settings import settings_of
from keepwell.writing.feedback import weighing

MAX_COMPARED = 20
"""How many procedures have their triggers compared with the situation."""
MIN_MATCH = 0.5
"""The least similarity of a trigger, on the embedder's own scale, where 0 is an unrelated text and 1 an answer."""
DEFAULT_LIMIT = 3

_trigger_vectors = Cache[Scores](capacity=settings.SEARCH_CACHE_BYTES // 8, seconds=600)


class Situation(Scoped, Timed):
    situation: Annotated[Prose, stated(maxLength=limits.QUERY_CHARACTERS)]
    """What has come up, in plain words."""
    limit: Annotated[Count, Field(ge=1, le=MAX_COMPARED)] = DEFAULT_LIMIT
    """The most procedures to return, and likewise the most lessons."""
    all_runs: Flag = False

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        limits.require_within(len(self.situation), limits.QUERY_CHARACTERS, field="situation", unit="characters")
        return self

    def search(self, filters: JsonObject) -> Search:
        return Search(
            query=self.situation, filters=filters, **self.model_dump(exclude={"situation"}, exclude_unset=True)
        )


class Offer(weighing.Worth):
    memory: shown.Memory
    match: float
    """From 0 to 1: how well its best trigger fits the situation."""


class Lesson(BaseModel):
    memory: shown.Memory
    score: float


class Guidance(BaseModel):
    recall_id: UUID
    procedures: list[Offer]
    lessons: list[Lesson]
    """Similar episodes that have a lesson or an outcome, whether they went well or not."""
    skipped: list[Skipped] = Field([], exclude_if=lambda skipped: not skipped)


def guidance(actor: Actor, request: Situation) -> Guidance:
    """Ranks procedures and episodes separately, so that many episodes cannot crowd out the procedures."""
    project_settings = settings_of(actor)
    clocks = Clocks(request.as_of, request.known_at, project_settings.stale_after)
    search = request.search({"kind": "procedural"}).model_copy(update={"rerank": False})
    has_lesson: JsonObject = {"or": [{f"episode.{part}": {"exists": True}} for part in ("lesson", "outcome")]}
    with charges.one_search(actor):
        ranking = rank(actor, search, clocks)
        episodes = rank(actor, request.search(has_lesson), clocks)
        offered = offers(actor, ranking, clocks)[: request.limit]
        learnt = lessons(actor, episodes, clocks, request.limit)
    skipped = list({one.stage: one for one in [*ranking.skipped, *episodes.skipped]}.values())
    logged = [log.of_memory(one.memory, one.match) for one in offered]
    logged += [log.of_memory(one.memory, one.score) for one in learnt]
    recall_id = log.record(
        actor, search, clocks, logged, project_settings, degraded=bool(skipped), query=ranking.sketch or episodes.sketch
    )
    return Guidance(recall_id=recall_id, procedures=offered, lessons=learnt, skipped=skipped)


def offers(actor: Actor, ranking: Ranking, clocks: Clocks) -> list[Offer]:
    """Returns the matching procedures, best first. A procedure's value moves its match as feedback moves a score."""
    is_procedure = ranking.search_set.corpus.records["procedure"][ranking.records]
    positions, memories = _read_memories(actor, ranking, np.flatnonzero(is_procedure)[:MAX_COMPARED], clocks)
    records = ranking.records[positions]
    matches = np.array(
        [_trigger_match(ranking, record, memory) for record, memory in zip(records, memories, strict=True)]
    )
    order = np.argsort(-matches, kind="stable")[: np.count_nonzero(matches >= MIN_MATCH)]
    if not len(order):
        return []
    worths = weighing.worths(ranking.visible.feedback, [memories[index].id for index in order], clocks)
    found = [
        Offer(memory=memories[index], match=min(matches[index], 1), **dict(worths[memories[index].id]))
        for index in order
    ]
    authorities = learning.authorities(ranking.refs[positions[order]])
    adjusted = bounds.apply_votes(matches[order], np.array([offer.value for offer in found]), authorities, 0)
    return [found[index] for index in np.argsort(-adjusted, kind="stable")]


def lessons(actor: Actor, ranking: Ranking, clocks: Clocks, limit: int) -> list[Lesson]:
    """Returns the best lessons by their scores before feedback, so that a later failure does not hide a lesson."""
    scores = ranking.scores_before_feedback
    relevant = ranking.search_set.corpus.records["lesson"][ranking.records] & (scores >= bounds.RELEVANT_SCORE)
    positions, memories = _read_memories(actor, ranking, top(scores, relevant, limit), clocks)
    return [Lesson(memory=memory, score=scores[position]) for position, memory in zip(positions, memories, strict=True)]


def _read_memories(
    actor: Actor, ranking: Ranking, positions: Indexes, clocks: Clocks
) -> tuple[Indexes, list[MemoryResult]]:
    """Reads the memories at these positions of the ranking, and returns those that still exist with their positions."""
    refs = ranking.refs[positions].tolist()
    found = read_results(actor, refs, clocks)
    results = [found.get(ref) for ref in refs]
    return positions[[ref in found for ref in refs]], [one for one in results if isinstance(one, MemoryResult)]


def _trigger_match(ranking: Ranking, record: int, memory: shown.Memory) -> float:
    """Returns how well the procedure's best trigger fits the query.

    A procedure without triggers is matched by its text. If the embedder is not available, the match is the share of the
    query's words that the procedure has.
    """
    assert ranking.signals
    if ranking.query_vector is not None and not (memory.procedure and memory.procedure.triggers):
        return float(ranking.signals.semantic.similarity[record])
    if ranking.query_vector is not None and memory.procedure:
        key = (ranking.space, memory.id, memory.updated_at)
        triggers = memory.procedure.triggers
        vectors = _trigger_vectors.get(key)
        if vectors is None and not any(one.stage == "semantic" for one in ranking.skipped):
            vectors = try_stage(
                "semantic", lambda: embedder_of(ranking.space).embed_passages(triggers), ranking.skipped
            )
        if vectors is not None:
            _trigger_vectors.put(key, vectors, vectors.nbytes)
            return float((vectors @ ranking.query_vector).max())
    return float(ranking.signals.lexical.coverage[record])
