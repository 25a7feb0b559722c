"""Lets recorded feedback move a ranking. Reading alone teaches nothing."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepwell.core.actor import Origin
from keepwell.core.sql import sql
from keepwell.recall.search.bounds import Authority
from keepwell.recall.search.corpus import Corpus, Indexes, Scores, name_hash
from keepwell.recall.search.pool import MEMORY, REF_TYPES, Pool, rows_of
from keepwell.recall.search.question import Question
from keepwell.store.memories.clocks import Clocks
from keepwell.store.passages.space import ActiveSpace
from keepwell.writing.feedback import weighing
from keepwell.writing.feedback.sketches import Sketch, sketch_of
from keepwell.writing.work.record import NAMESPACES


@dataclass(frozen=True)
class Votes:
    by_ref: dict[int, float]
    favoured: list[int]
    """Those that served a like query, best first."""

    def on(self, corpus: Corpus, records: Indexes) -> Scores:
        """A message shares the votes of its memories, or it would take the place of one that fell."""
        refs = corpus.records["ref"]
        own = np.zeros(len(corpus))
        voted = np.flatnonzero(np.isin(refs, list(self.by_ref)))
        own[voted] = [self.by_ref[ref] for ref in refs[voted].tolist()]
        votes: Scores = np.where(corpus.is_memory, own, np.bincount(corpus.anchor, own, len(corpus)))[records]
        return votes


def sketched(space: ActiveSpace, question: Question, query: Scores, speakers: Collection[int]) -> Sketch:
    """A query's vector says nothing of which speaker it asks about, and little of which days. So those must agree."""
    named = sorted(set(speakers).intersection(map(name_hash, question.phrases)))
    return sketch_of(space.id, query, " ".join(map(str, [*named, *(question.days or ())])))


def votes_for(pool: Pool, query: Sketch | None, clocks: Clocks) -> Votes:
    """Only on memories that the search may return."""
    rows = sql(
        """SELECT ref, vote, asked FROM (%s) votes, LATERAL (SELECT %s FROM %s OFFSET 0) AS r (ref)
           ORDER BY vote DESC, ref""",
        weighing.votes(pool.feedback, query, clocks),
        pool.memories.ref,
        pool.memories.where(sql("id = votes.memory_id")),
    ).fetch()
    return Votes({ref: vote for ref, vote, _ in rows}, [ref for ref, vote, asked in rows if asked and vote > 0])


def authorities(refs: NDArray[np.int64]) -> dict[int, Authority]:
    """By their places among `refs`, the memories that may overrule another or be overruled."""
    places = {ref: place for place, ref in enumerate(refs.tolist())}
    rows = sql(
        f"""SELECT row * {REF_TYPES} + {MEMORY}, id, origin, kind, namespace, key, conflicts_with FROM memories_memory
            WHERE row = ANY(%s::bigint[])
              AND (namespace = ANY(%s) OR key <> '' OR conflicts_with <> '{{}}' OR kind = 'procedural')""",
        rows_of(MEMORY, refs),
        list(NAMESPACES.values()),
    ).fetch()
    return {places[ref]: Authority(id_, Origin(origin), *rest) for ref, id_, origin, *rest in rows}
