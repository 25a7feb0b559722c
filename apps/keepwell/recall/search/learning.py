"""Reads recorded feedback as votes on the records of a ranking. Only feedback counts: being returned does not."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepwell.core.actor import Origin
from keepwell.core.sql import sql
from keepwell.recall.search.bounds import Authority
from keepwell.recall.search.corpus import Corpus, Indexes, Scores, name_hash
from keepwell.recall.search.question import Question
from keepwell.recall.search.visible_records import MEMORY, VisibleRecords, ref_sql, rows_of
from keepwell.store.memories.clocks import Clocks
from keepwell.store.passages.space import ActiveSpace
from keepwell.writing.feedback import weighing
from keepwell.writing.feedback.sketches import Sketch, sketch_of
from keepwell.writing.work.record import NAMESPACES


@dataclass(frozen=True)
class Votes:
    by_ref: dict[int, float]
    favoured: list[int]
    """The refs of the memories that helped with a similar query, best first."""

    def for_records(self, corpus: Corpus, records: Indexes) -> Scores:
        """Returns each record's vote.

        A message shares the votes of its memories. Otherwise it would take the place of a memory that was voted down.
        """
        refs = corpus.records["ref"]
        own_votes = np.zeros(len(corpus))
        voted = np.flatnonzero(np.isin(refs, list(self.by_ref)))
        own_votes[voted] = [self.by_ref[ref] for ref in refs[voted].tolist()]
        votes: Scores = np.where(corpus.is_memory, own_votes, np.bincount(corpus.anchor, own_votes, len(corpus)))[
            records
        ]
        return votes


def query_sketch(space: ActiveSpace, question: Question, query: Scores, speakers: Collection[int]) -> Sketch:
    """Returns the sketch by which feedback on a similar query is recognised.

    A query's vector says nothing of which speaker it asks about, and little of which days. So those go into the sketch
    too, and must be the same for two queries to count as similar.
    """
    named = sorted(set(speakers).intersection(map(name_hash, question.phrases)))
    return sketch_of(space.id, query, " ".join(map(str, [*named, *(question.days or ())])))


def votes_for(visible: VisibleRecords, query: Sketch | None, clocks: Clocks) -> Votes:
    """Returns the votes on the memories that the search may return."""
    rows = sql(
        """SELECT ref, vote, asked
           FROM (%(votes)s) votes, LATERAL (SELECT %(ref)s AS ref FROM %(voted_memory)s OFFSET 0) memory
           ORDER BY vote DESC, ref""",
        votes=weighing.votes(visible.feedback, query, clocks),
        ref=visible.memories.ref,
        voted_memory=visible.memories.where(sql("id = votes.memory_id")),
    ).fetch()
    return Votes(
        by_ref={ref: vote for ref, vote, _ in rows},
        favoured=[ref for ref, vote, for_similar_query in rows if for_similar_query and vote > 0],
    )


def authorities(refs: NDArray[np.int64]) -> dict[int, Authority]:
    """Returns the memories that may overrule another or be overruled, keyed by their index in `refs`."""
    indexes = {ref: index for index, ref in enumerate(refs.tolist())}
    rows = sql(
        """SELECT %(ref)s AS ref, id, origin, kind, namespace, key, conflicts_with FROM memories_memory
           WHERE row = ANY(%(rows)s::bigint[])
             AND (namespace = ANY(%(namespaces)s) OR key <> '' OR conflicts_with <> '{}' OR kind = 'procedural')""",
        ref=ref_sql(MEMORY),
        rows=rows_of(MEMORY, refs),
        namespaces=list(NAMESPACES.values()),
    ).fetch()
    return {indexes[ref]: Authority(id_, Origin(origin), *rest) for ref, id_, origin, *rest in rows}
