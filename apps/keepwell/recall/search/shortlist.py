"""For a scope too large to scan, each strategy asks an index for a bounded number of records.

Those are then ranked as a small scope is. A random sample stands in for the rest, to give word frequencies and the
spread of similarities.
"""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from keepwell.core.sql import FALSE, Sql, all_of, joined, sql
from keepwell.recall.search import temporal
from keepwell.recall.search.corpus import Corpus, Scores
from keepwell.recall.search.loading import load
from keepwell.recall.search.pool import CHUNK, MEMORY, MESSAGE, NO_ROWS, Pool, Table, rows_of
from keepwell.recall.search.query import Strategy
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.store.memories.relations import first_word
from keepwell.store.passages import approximate, terms
from keepwell.store.passages.space import ActiveSpace
from keepwell.writing.feedback import weighing

SAMPLED = 600
EACH = 40
"""How many records a strategy brings, unless more results are asked for."""
SCANNED = 1000
"""How many index entries a strategy may weigh to choose them."""
RAREST_TERMS = 8
SEEDS = 5
FAN_OUT = 8

Refs = NDArray[np.int64]


@dataclass(frozen=True)
class Sample:
    corpus: Corpus
    population: int


def sample(pool: Pool, space: ActiveSpace) -> Sample:
    rows = sql(
        f"SELECT ref, count(*) OVER () FROM (%s) AS r (ref) ORDER BY hashint8(ref) LIMIT {SAMPLED}",
        pool.of_wanted(lambda table: sql("SELECT %s FROM %s", table.ref, table.where())),
    ).fetch()
    corpus = load(np.array([ref for ref, _ in rows], np.int64), space)
    # It is kept for a while, so its records may be gone. They lend statistics, and nothing leads to or through them.
    apart = {"link": corpus.records["ref"], "thread": corpus.records["ref"] + (1 << 33)}
    unnamed = {name: column[:0] for name, column in corpus.names.items()}
    approximate.request_index(space)
    return Sample(replace(corpus, records=corpus.records | apart, names=unnamed), rows[0][1] if rows else 0)


def shortlist(
    pool: Pool,
    space: ActiveSpace,
    question: Question,
    background: Sample,
    *,
    vector: Callable[[Corpus], Scores | None],
    favoured: Callable[[Corpus], list[int]],
    strategies: Collection[Strategy],
) -> SearchSet:
    each = max(EACH, pool.limit)
    [(words, hashes, taught)] = sql(
        "SELECT array_agg(lexeme), array_agg(hashtext(lexeme)), %s FROM unnest(%s)",
        *(weighing.exists(pool.feedback), terms.query_lexemes(question.text)),
    ).fetch()
    lexemes = dict(zip(words or [], hashes or [], strict=True))
    found = [_by_words(pool, space, lexemes, background, each)] if "lexical" in strategies else []
    query = vector(background.corpus)
    if query is not None:
        found.insert(0, nearest(pool, space, query, each))
    if "temporal" in strategies and question.days:
        found.append(_by_date(pool, space, question, query, each))
    seeds = _joined(refs[:SEEDS] for refs in found)
    if "graph" in strategies and pool.memories.wanted is not FALSE:
        found.append(first_hop := _by_entity(pool, sorted(question.phrases, key=len)[: 4 * SCANNED], seeds, each))
        if len(first_hop):
            found.append(_by_entity(pool, [], first_hop[:FAN_OUT], each))
    if taught:
        found.append(np.array(favoured(background.corpus)[:each], np.int64))
    wanted = _joined(found)
    corpus = load(_joined([wanted, _around(pool, _joined(refs[: 2 * SEEDS] for refs in found))]), space)
    rest = background.corpus.keeping(~np.isin(background.corpus.records["ref"], corpus.records["ref"]))
    share = max(background.population - len(corpus), 0) / max(len(rest), 1)
    return SearchSet(
        corpus.plus(rest),
        np.concatenate([np.isin(corpus.records["ref"], wanted), np.zeros(len(rest), np.bool_)]),
        np.array(list(lexemes.values()), np.int32),
        taught,
        np.concatenate([np.ones(len(corpus), np.float32), np.full(len(rest), share, np.float32)]),
    )


def nearest(pool: Pool, space: ActiveSpace, query: Scores, count: int) -> Refs:
    """The index scans on until it has found enough that are wanted. If it gives up first, they are all compared."""
    distance = approximate.distance(space, query)
    rows = sql(
        f"""%s; SELECT ref FROM passages_passage p, LATERAL (%s) AS r (ref)
            WHERE space_id = %s ORDER BY %s LIMIT {2 * count}""",
        approximate.SCAN_SETTINGS,
        _owners(pool),
        space.id,
        distance,
    ).fetch()
    refs = list(dict.fromkeys(ref for (ref,) in rows))
    if len(refs) >= count:
        return np.array(refs[:count], np.int64)
    wanted = pool.of_wanted(lambda table: sql("SELECT %s, passage_key FROM %s", table.ref, table.where()))
    exact = f"""SELECT ref FROM (%s) AS r (ref, owned) JOIN passages_passage ON key = owned AND space_id = %s
                GROUP BY ref ORDER BY min(%s) LIMIT {count}"""
    return _refs(sql(exact, wanted, space.id, distance))


def _owners(pool: Pool) -> Sql:
    """The wanted records whose passage is `p`. OFFSET keeps the planner from starting at their side."""
    owners = pool.of_wanted(lambda table: sql("SELECT %s FROM %s", table.ref, table.where(sql("passage_key = p.key"))))
    return sql("%s OFFSET 0", sql("SELECT * FROM (%s) owners", owners))


def _by_words(pool: Pool, space: ActiveSpace, lexemes: dict[str, int], background: Sample, count: int) -> Refs:
    """Any of the rare terms, or else all of the two rarest common ones."""
    hashes = background.corpus.terms["hash"]
    passages = max(len(background.corpus.passages["of"]), 1)
    shares = {lexeme: (np.count_nonzero(hashes == hash_) + 0.3) / passages for lexeme, hash_ in lexemes.items()}
    rarest = sorted(shares, key=shares.__getitem__)[:RAREST_TERMS]
    rare = [lexeme for lexeme in rarest if shares[lexeme] * min(background.population, 100 * SCANNED) < SCANNED / 2]
    common = rarest[len(rare) :][:2]
    queries = [terms.matching(rare, "|"), terms.matching(common, "&")]
    if not rarest:
        return _joined([])
    weight = joined(
        " + ",
        (sql("(lexemes @@ %s)::int * %s", terms.matching([one], "|"), -math.log(shares[one] / 2)) for one in rarest),
    )
    scans = [
        sql(
            f"""(SELECT ref, %s AS weight, length FROM passages_passage p, LATERAL (%s) AS r (ref)
                 WHERE space_id = %s AND lexemes @@ %s LIMIT {scanned})""",
            *(weight, _owners(pool), space.id, query),
        )
        for chosen, query, scanned in zip((rare, common), queries, (SCANNED, 4 * count), strict=True)
        if chosen
    ]
    return _refs(
        sql(f"SELECT ref FROM (%s) s ORDER BY weight DESC, length LIMIT {count}", joined(" UNION ALL ", scans))
    )


def _by_date(pool: Pool, space: ActiveSpace, question: Question, query: Scores | None, count: int) -> Refs:
    assert question.days
    first, last = question.days

    def within(table: Table) -> Sql:
        said = {MEMORY: "valid_from", MESSAGE: "said_at", CHUNK: "created_at"}[table.number]
        conditions = [
            sql("occurred_start BETWEEN %s AND %s", first, last),
            sql(f"{said} >= %s AND {said} < %s::date + {temporal.TOLD_WITHIN}", first, last),
        ]
        select = f"(SELECT %s, passage_key FROM %s LIMIT {SCANNED // 2})"
        return sql(
            "SELECT * FROM (%s) dated",
            joined(" UNION ALL ", (sql(select, table.ref, table.where(one)) for one in conditions)),
        )

    # Adding 0 keeps the vector index out of it: these few are compared exactly.
    order = Sql("ref DESC") if query is None else sql("(%s) + 0", approximate.distance(space, query))
    select = f"""SELECT ref FROM (%s) AS r (ref, owned)
                 JOIN passages_passage ON key = owned AND space_id = %s ORDER BY %s LIMIT {count}"""
    return _refs(sql(select, pool.of_wanted(within), space.id, order))


def _by_entity(pool: Pool, phrases: list[str], seeds: Refs, count: int) -> Refs:
    """The latest few wanted memories of each entity that the query or a seed names."""
    table = pool.memories
    return _refs(
        sql(
            f"""WITH entities AS (
                    SELECT entity_id FROM unnest(%s::uuid[]) AS g (digest),
                    unnest(%s::text[], %s::text[]) AS w (word, phrase),
                    LATERAL (SELECT entity_id FROM memories_naming
                             WHERE graph_digest = digest AND first_word = word AND alias = phrase LIMIT 1) named
                    UNION SELECT entity_id FROM memories_naming WHERE memory_row = ANY(%s::bigint[])
                )
                SELECT ref FROM entities e, LATERAL (
                    SELECT ref FROM (SELECT memory_row FROM memories_naming WHERE entity_id = e.entity_id
                                     ORDER BY memory_row DESC OFFSET 0) n,
                    LATERAL (SELECT %s FROM %s OFFSET 0) AS r (ref) LIMIT {FAN_OUT}
                ) reached LIMIT {count}""",
            pool.graphs,
            [first_word(phrase) for phrase in phrases],
            phrases,
            rows_of(MEMORY, seeds),
            table.ref,
            table.where(sql("row = n.memory_row")),
        )
    )


def _around(pool: Pool, refs: Refs) -> Refs:
    """The turns around these messages."""
    table = pool.messages
    rows = rows_of(MESSAGE, refs)
    if rows == NO_ROWS:
        return _joined([])
    near = all_of([table.visible, sql("thread_id = m.thread AND position BETWEEN m.turn - 2 AND m.turn + 2")])
    return _refs(
        sql(
            """SELECT ref FROM (SELECT thread_id, position FROM conversations_message WHERE row = ANY(%s::bigint[]))
               AS m (thread, turn), LATERAL (SELECT %s FROM conversations_message WHERE %s OFFSET 0) AS r (ref)""",
            *(rows, table.ref, near),
        )
    )


def _refs(select: Sql) -> Refs:
    return np.array([ref for (ref,) in select.fetch()], np.int64)


def _joined(parts: Iterable[Refs]) -> Refs:
    refs: Refs = np.unique(np.concatenate([np.empty(0, np.int64), *parts]))
    return refs
