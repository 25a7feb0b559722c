"""Offers the procedures whose triggers match a situation, best first, and the lessons of like episodes."""

from dataclasses import dataclass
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
from keepwell.recall.search.ranking import Ranking, Skipped, optional, rank
from keepwell.recall.search.results import MemoryResult, read_results
from keepwell.store.memories import shown
from keepwell.store.memories.clocks import Clocks, Timed
from keepwell.store.memories.kinds import Prose
from keepwell.store.passages.space import embedder_of
from keepwell.workspaces.projects.settings import settings_of
from keepwell.writing.feedback import weighing

JUDGED = 20
"""How many procedures have their triggers compared with the situation."""
MATCHING = 0.5
"""On the embedder's own scale, where 0 is an unrelated text and 1 an answer."""
USUAL = 3

_triggers = Cache[Scores](capacity=settings.SEARCH_CACHE_BYTES // 8, seconds=600)


class Situation(Scoped, Timed):
    situation: Annotated[Prose, stated(maxLength=limits.QUERY_CHARACTERS)]
    """What has come up, in plain words."""
    limit: Annotated[Count, Field(ge=1, le=JUDGED)] = USUAL
    """Of procedures, and likewise of lessons."""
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
    """Like episodes that have a lesson or an outcome, whether they went well or not."""
    skipped: list[Skipped] = Field([], exclude_if=lambda skipped: not skipped)


@dataclass(frozen=True)
class _Read:
    places: Indexes
    memories: list[MemoryResult]


def guidance(actor: Actor, asked: Situation) -> Guidance:
    """Two rankings, so that many episodes cannot crowd out the procedures."""
    project = settings_of(actor)
    clocks = Clocks(asked.as_of, asked.known_at, project.stale_after)
    search = asked.search({"kind": "procedural"}).model_copy(update={"rerank": False})
    told: JsonObject = {"or": [{f"episode.{part}": {"exists": True}} for part in ("lesson", "outcome")]}
    with charges.one_search(actor):
        ranking = rank(actor, search, clocks)
        episodes = rank(actor, asked.search(told), clocks)
        offered = offers(actor, ranking, clocks)[: asked.limit]
        learnt = lessons(actor, episodes, clocks, asked.limit)
    skipped = list({one.stage: one for one in [*ranking.skipped, *episodes.skipped]}.values())
    noted = [log.of_memory(one.memory, one.match) for one in offered]
    noted += [log.of_memory(one.memory, one.score) for one in learnt]
    recall_id = log.record(
        actor, search, clocks, noted, project, degraded=bool(skipped), query=ranking.sketch or episodes.sketch
    )
    return Guidance(recall_id=recall_id, procedures=offered, lessons=learnt, skipped=skipped)


def offers(actor: Actor, ranking: Ranking, clocks: Clocks) -> list[Offer]:
    """By their match, which their value moves as feedback moves a score."""
    records = ranking.field.corpus.records
    read = _read(actor, ranking, np.flatnonzero(records["procedure"][ranking.records])[:JUDGED], clocks)
    matches = np.array(
        [_match(ranking, *pair) for pair in zip(ranking.records[read.places], read.memories, strict=True)]
    )
    order = np.argsort(-matches, kind="stable")[: np.count_nonzero(matches >= MATCHING)]
    if not len(order):
        return []
    worths = weighing.worths(ranking.pool.feedback, [read.memories[at].id for at in order], clocks)
    found = [
        Offer(memory=read.memories[at], match=min(matches[at], 1), **dict(worths[read.memories[at].id])) for at in order
    ]
    authorities = learning.authorities(records["ref"][ranking.records[read.places[order]]])
    moved = bounds.moved(matches[order], np.array([one.value for one in found]), authorities, 0)
    return [found[at] for at in np.argsort(-moved, kind="stable")]


def lessons(actor: Actor, ranking: Ranking, clocks: Clocks, limit: int) -> list[Lesson]:
    """By their scores before feedback: a failure that followed a lesson must not bury it."""
    scores = ranking.unmoved
    told = ranking.field.corpus.records["lesson"][ranking.records] & (scores >= bounds.RELEVANT)
    read = _read(actor, ranking, top(scores, told, limit), clocks)
    return [Lesson(memory=one, score=scores[place]) for place, one in zip(read.places, read.memories, strict=True)]


def _read(actor: Actor, ranking: Ranking, places: Indexes, clocks: Clocks) -> _Read:
    refs = ranking.field.corpus.records["ref"][ranking.records[places]].tolist()
    found = read_results(actor, refs, clocks)
    return _Read(
        places[[ref in found for ref in refs]], [one for ref in refs if isinstance(one := found.get(ref), MemoryResult)]
    )


def _match(ranking: Ranking, record: int, memory: shown.Memory) -> float:
    """One without triggers is matched by its text. Without the embedder, the share of the query's words stands in."""
    assert ranking.signals
    if ranking.query is not None and not (memory.procedure and memory.procedure.triggers):
        return float(ranking.signals.meaning.likeness[record])
    if ranking.query is not None and memory.procedure:
        key = (ranking.space, memory.id, memory.updated_at)
        triggers = memory.procedure.triggers
        vectors = _triggers.get(key)
        if vectors is None and not any(one.stage == "semantic" for one in ranking.skipped):
            vectors = optional("semantic", lambda: embedder_of(ranking.space).embed_passages(triggers), ranking.skipped)
        if vectors is not None:
            _triggers.put(key, vectors, vectors.nbytes)
            return float((vectors @ ranking.query).max())
    return float(ranking.signals.wording.coverage[record])
