"""Shortlists the records of a scope that is too large to rank whole. Each strategy asks an index for a few.

The shortlist is then ranked as a small scope is. A random sample represents the other records, to give word frequencies
and the spread of similarities.

In these queries, OFFSET 0 keeps the planner from flattening a subquery, so that it runs once for each outer row.
"""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from keepwell.core.sql import FALSE, Sql, joined, sql
from keepwell.recall.search import temporal
from keepwell.recall.search.corpus import Corpus, Scores
from keepwell.recall.search.loading import load
from keepwell.recall.search.query import Strategy
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.visible_records import CHUNK, MEMORY, MESSAGE, NO_ROWS, Table, VisibleRecords, rows_of
from keepwell.store.memories.relations import first_word
from keepwell.store.passages import approximate, terms
from keepwell.store.passages.space import ActiveSpace
from keepwell.writing.feedback import weighing

SAMPLE_SIZE = 600
EACH = 40
"""How many records each strategy adds to the shortlist, unless more results than that are asked for."""
MAX_SCANNED = 1000
"""How many index entries a strategy may examine to choose its records."""
RAREST_TERMS = 8
SEEDS = 5
FAN_OUT = 8

_SAID_AT_COLUMNS = {MEMORY: "valid_from", MESSAGE: "said_at", CHUNK: "created_at"}

Refs = NDArray[np.int64]


@dataclass(frozen=True)
class Sample:
    corpus: Corpus
    population: int
    """How many wanted records the sample was drawn from."""


def sample(visible: VisibleRecords, space: ActiveSpace) -> Sample:
    rows = sql(
        "SELECT ref, count(*) OVER () AS population FROM (%(wanted)s) wanted ORDER BY hashint8(ref) LIMIT %(size)s",
        wanted=visible.union_of_wanted(Table.select_refs),
        size=SAMPLE_SIZE,
    ).fetch()
    corpus = load(np.array([ref for ref, _ in rows], np.int64), space)
    # A sample is cached, so its records may be deleted while it is in use. They must supply statistics and nothing
    # else, so each gets a link and a thread of its own, and loses its entities.
    unlinked = {"link": corpus.records["ref"], "thread": corpus.records["ref"] + (1 << 33)}
    no_names = {name: column[:0] for name, column in corpus.names.items()}
    approximate.request_index(space)
    population = rows[0][1] if rows else 0
    return Sample(replace(corpus, records=corpus.records | unlinked, names=no_names), population)


def shortlist(
    visible: VisibleRecords,
    space: ActiveSpace,
    question: Question,
    background: Sample,
    *,
    vector: Callable[[Corpus], Scores | None],
    favoured: Callable[[Corpus], list[int]],
    strategies: Collection[Strategy],
) -> SearchSet:
    """Returns the records that the strategies find, the messages around the best of them, and the sample."""
    count = max(EACH, visible.limit)
    [(lexemes, hashes, has_feedback)] = sql(
        """SELECT array_agg(lexeme) AS lexemes, array_agg(hashtext(lexeme)) AS hashes, %(has_feedback)s AS has_feedback
           FROM unnest(%(lexemes)s)""",
        has_feedback=weighing.exists(visible.feedback),
        lexemes=terms.query_lexemes(question.text),
    ).fetch()
    term_hashes = dict(zip(lexemes or [], hashes or [], strict=True))

    found = []
    if "lexical" in strategies:
        found.append(_by_words(visible, space, term_hashes, background, count))
    query = vector(background.corpus)
    if query is not None:
        found.insert(0, nearest(visible, space, query, count))
    if "temporal" in strategies and question.days:
        found.append(_by_date(visible, space, question, query, count))
    seeds = _union(refs[:SEEDS] for refs in found)
    if "graph" in strategies and visible.memories.wanted is not FALSE:
        phrases = sorted(question.phrases, key=len)[: 4 * MAX_SCANNED]
        first_hop = _by_entity(visible, phrases, seeds, count)
        found.append(first_hop)
        if len(first_hop):
            found.append(_by_entity(visible, [], first_hop[:FAN_OUT], count))
    if has_feedback:
        found.append(np.array(favoured(background.corpus)[:count], np.int64))

    wanted = _union(found)
    neighbours = _neighbours(visible, _union(refs[: 2 * SEEDS] for refs in found))
    corpus = load(_union([wanted, neighbours]), space)
    sampled = background.corpus.subset(~np.isin(background.corpus.records["ref"], corpus.records["ref"]))
    weight = max(background.population - len(corpus), 0) / max(len(sampled), 1)
    return SearchSet(
        corpus=corpus.concat(sampled),
        wanted=np.concatenate([np.isin(corpus.records["ref"], wanted), np.zeros(len(sampled), np.bool_)]),
        terms=np.array(list(term_hashes.values()), np.int32),
        has_feedback=has_feedback,
        sample_weights=np.concatenate([np.ones(len(corpus), np.float32), np.full(len(sampled), weight, np.float32)]),
    )


def nearest(visible: VisibleRecords, space: ActiveSpace, query: Scores, count: int) -> Refs:
    """Returns the wanted records that are nearest to the query's vector.

    The index scan goes on until it has found enough wanted records. If it gives up first, all are compared exactly.
    """
    distance = approximate.distance(space, query)
    rows = sql(
        """%(scan_settings)s;
           SELECT ref FROM passages_passage passage, LATERAL (%(owners)s) owner
           WHERE space_id = %(space_id)s ORDER BY %(distance)s LIMIT %(limit)s""",
        scan_settings=approximate.SCAN_SETTINGS,
        owners=_owners(visible),
        space_id=space.id,
        distance=distance,
        limit=2 * count,
    ).fetch()
    refs = list(dict.fromkeys(ref for (ref,) in rows))
    if len(refs) >= count:
        return np.array(refs[:count], np.int64)
    exact = sql(
        """SELECT ref FROM (%(wanted)s) wanted JOIN passages_passage ON key = passage_key AND space_id = %(space_id)s
           GROUP BY ref ORDER BY min(%(distance)s) LIMIT %(count)s""",
        wanted=visible.union_of_wanted(Table.select_passage_keys),
        space_id=space.id,
        distance=distance,
        count=count,
    )
    return _fetch_refs(exact)


def _owners(visible: VisibleRecords) -> Sql:
    """Selects the wanted records that the outer query's `passage` belongs to, so the plan starts at the passages."""
    owners = visible.union_of_wanted(lambda table: table.select_refs(sql("passage_key = passage.key")))
    return sql("SELECT ref FROM (%s) owners OFFSET 0", owners)


def _by_words(
    visible: VisibleRecords, space: ActiveSpace, term_hashes: dict[str, int], background: Sample, count: int
) -> Refs:
    """Returns the best records that have any of the query's rare terms, or both of its two rarest common terms."""
    sampled_hashes = background.corpus.terms["hash"]
    sampled_passages = max(len(background.corpus.passages["parent"]), 1)
    frequency = {
        lexeme: (np.count_nonzero(sampled_hashes == term_hash) + 0.3) / sampled_passages
        for lexeme, term_hash in term_hashes.items()
    }
    rarest = sorted(frequency, key=frequency.__getitem__)[:RAREST_TERMS]
    if not rarest:
        return _union([])
    population = min(background.population, 100 * MAX_SCANNED)
    rare = [lexeme for lexeme in rarest if frequency[lexeme] * population < MAX_SCANNED / 2]
    common = rarest[len(rare) :][:2]
    term_weights = [
        sql(
            "(lexemes @@ %(term)s)::int * %(idf)s",
            term=terms.matching([lexeme], "|"),
            idf=-math.log(frequency[lexeme] / 2),
        )
        for lexeme in rarest
    ]

    def scan(matching: Sql, limit: int) -> Sql:
        return sql(
            """(SELECT ref, %(weight)s AS weight, length FROM passages_passage passage, LATERAL (%(owners)s) owner
                WHERE space_id = %(space_id)s AND lexemes @@ %(matching)s LIMIT %(limit)s)""",
            weight=joined(" + ", term_weights),
            owners=_owners(visible),
            space_id=space.id,
            matching=matching,
            limit=limit,
        )

    scans = []
    if rare:
        scans.append(scan(terms.matching(rare, "|"), MAX_SCANNED))
    if common:
        scans.append(scan(terms.matching(common, "&"), 4 * count))
    best = sql(
        "SELECT ref FROM (%(scans)s) scanned ORDER BY weight DESC, length LIMIT %(count)s",
        scans=joined(" UNION ALL ", scans),
        count=count,
    )
    return _fetch_refs(best)


def _by_date(visible: VisibleRecords, space: ActiveSpace, question: Question, query: Scores | None, count: int) -> Refs:
    """Returns the best records that speak of the query's days, or were said on them or soon after."""
    assert question.days
    first, last = question.days

    def select_dated(table: Table) -> Sql:
        speaks_of_days = sql("occurred_start BETWEEN %(first)s AND %(last)s", first=first, last=last)
        said_on_days = sql(
            "%(said_at)s >= %(first)s AND %(said_at)s < %(last)s::date + %(days_after)s",
            said_at=Sql(_SAID_AT_COLUMNS[table.ref_type]),
            first=first,
            last=last,
            days_after=temporal.TOLD_WITHIN_DAYS,
        )
        return sql(
            "SELECT * FROM ((%(speaking)s LIMIT %(limit)s) UNION ALL (%(said)s LIMIT %(limit)s)) dated",
            speaking=table.select_passage_keys(speaks_of_days),
            said=table.select_passage_keys(said_on_days),
            limit=MAX_SCANNED // 2,
        )

    # Adding 0 keeps the planner from using the vector index, so these few records are compared exactly.
    order = Sql("ref DESC") if query is None else sql("(%s) + 0", approximate.distance(space, query))
    best = sql(
        """SELECT ref FROM (%(dated)s) wanted JOIN passages_passage ON key = passage_key AND space_id = %(space_id)s
           ORDER BY %(order)s LIMIT %(count)s""",
        dated=visible.union_of_wanted(select_dated),
        space_id=space.id,
        order=order,
        count=count,
    )
    return _fetch_refs(best)


def _by_entity(visible: VisibleRecords, phrases: list[str], seeds: Refs, count: int) -> Refs:
    """Returns the latest few wanted memories of each entity that a phrase of the query or a seed memory names."""
    select = sql(
        """WITH entities AS (
               SELECT entity_id
               FROM unnest(%(graphs)s::uuid[]) AS graphs (digest),
                   unnest(%(first_words)s::text[], %(phrases)s::text[]) AS phrases (word, phrase),
                   LATERAL (
                       SELECT entity_id FROM memories_naming
                       WHERE graph_digest = digest AND first_word = word AND alias = phrase LIMIT 1
                   ) named
               UNION SELECT entity_id FROM memories_naming WHERE memory_row = ANY(%(seed_rows)s::bigint[])
           )
           SELECT ref FROM entities, LATERAL (
               SELECT ref
               FROM (
                   SELECT memory_row FROM memories_naming WHERE entity_id = entities.entity_id
                   ORDER BY memory_row DESC OFFSET 0
               ) naming, LATERAL (SELECT %(ref)s AS ref FROM %(named_memory)s OFFSET 0) memory
               LIMIT %(fan_out)s
           ) reached LIMIT %(count)s""",
        graphs=visible.graphs,
        first_words=[first_word(phrase) for phrase in phrases],
        phrases=phrases,
        seed_rows=rows_of(MEMORY, seeds),
        ref=visible.memories.ref,
        named_memory=visible.memories.where(sql("row = naming.memory_row")),
        fan_out=FAN_OUT,
        count=count,
    )
    return _fetch_refs(select)


def _neighbours(visible: VisibleRecords, refs: Refs) -> Refs:
    """Returns the visible messages that are at most two turns from a message among `refs`."""
    rows = rows_of(MESSAGE, refs)
    if rows == NO_ROWS:
        return _union([])
    select = sql(
        """SELECT ref
           FROM (SELECT thread_id, position FROM conversations_message WHERE row = ANY(%(rows)s::bigint[])) found,
               LATERAL (
                   SELECT %(ref)s AS ref FROM conversations_message
                   WHERE (%(visible)s) AND thread_id = found.thread_id
                     AND position BETWEEN found.position - 2 AND found.position + 2
                   OFFSET 0
               ) neighbour""",
        rows=rows,
        ref=visible.messages.ref,
        visible=visible.messages.visible,
    )
    return _fetch_refs(select)


def _fetch_refs(select: Sql) -> Refs:
    return np.array([ref for (ref,) in select.fetch()], np.int64)


def _union(parts: Iterable[Refs]) -> Refs:
    refs: Refs = np.unique(np.concatenate([np.empty(0, np.int64), *parts]))
    return refs
