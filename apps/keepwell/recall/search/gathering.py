"""Gathers a search's field: all that it may see if that is little, and otherwise a shortlist."""

from collections.abc import Callable, Collection

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from keepwell.core.sql import Sql, joined, sql
from keepwell.recall.search import shortlist
from keepwell.recall.search.cache import Cache
from keepwell.recall.search.corpus import Corpus, Scores
from keepwell.recall.search.loading import load
from keepwell.recall.search.pool import Pool
from keepwell.recall.search.query import Strategy
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.store.passages import terms
from keepwell.store.passages.space import ActiveSpace
from keepwell.writing.feedback import weighing

EXACT_RECORDS = 12_000
_OVERHEAD = 20_000

_corpora = Cache[Corpus](capacity=settings.SEARCH_CACHE_BYTES, seconds=600)
_samples = Cache[shortlist.Sample](capacity=settings.SEARCH_CACHE_BYTES // 4, seconds=120)


def gather(
    pool: Pool,
    space: ActiveSpace,
    question: Question,
    *,
    vector: Callable[[Corpus], Scores | None],
    favoured: Callable[[Corpus], list[int]],
    strategies: Collection[Strategy],
) -> SearchSet:
    """`vector` and `favoured` wait for the query's embedding, so they are called late."""
    key = _key(pool, space)
    sample = _samples.get((key, pool.variant))
    if sample is None:
        everything = [
            sql(f"SELECT %s * 2 + (%s)::int FROM {t.name} WHERE %s", t.ref, t.wanted, t.visible) for t in pool.tables
        ]
        only_wanted = pool.of_wanted(lambda table: sql("SELECT %s * 2 + 1 FROM %s", table.ref, table.where()))
        for select in (joined(" UNION ALL ", everything), only_wanted):
            marked, hashes, taught = _listing(select, pool, question)
            if len(marked) <= EXACT_RECORDS:
                corpus = _refreshed(key, np.sort(marked >> 1), space)
                return SearchSet(corpus, np.isin(corpus.records["ref"], marked[marked & 1 == 1] >> 1), hashes, taught)
            if (marked & 1).all():
                break  # the wanted alone are too many
        sample = shortlist.sample(pool, space)
        _samples.put((key, pool.variant), sample, sample.corpus.size)
    return shortlist.shortlist(pool, space, question, sample, vector=vector, favoured=favoured, strategies=strategies)


def likely_speakers(pool: Pool, space: ActiveSpace) -> frozenset[int]:
    """Those of the last search in this scope, to start on the query's embedding with."""
    sample = _samples.get((_key(pool, space), pool.variant))
    corpus = sample.corpus if sample else _corpora.get(_key(pool, space))
    return corpus.speakers if corpus else frozenset()


def _key(pool: Pool, space: ActiveSpace) -> tuple[object, ...]:
    return (space, pool.scope.text, repr(pool.scope.params), len(pool.tables))


def _listing(select: Sql, pool: Pool, question: Question) -> tuple[NDArray[np.int64], NDArray[np.int32], bool]:
    """Each ref, doubled, plus one if it is wanted; the query's terms; and whether there is feedback."""
    [(marked, hashes, taught)] = sql(
        f"""SELECT (SELECT string_agg(int8send(marked), '') FROM (%s LIMIT {EXACT_RECORDS + 1}) AS r (marked)),
                   ARRAY(SELECT hashtext(lexeme) FROM unnest(%s)), %s""",
        select,
        terms.query_lexemes(question.text),
        weighing.exists(pool.feedback),
    ).fetch()
    return np.frombuffer(marked or b"", ">i8").astype(np.int64), np.array(hashes, np.int32), taught


def _refreshed(key: tuple[object, ...], refs: NDArray[np.int64], space: ActiveSpace) -> Corpus:
    corpus = _corpora.get(key)
    if corpus is None:
        corpus = load(refs, space).lasting()
    elif not np.array_equal(corpus.sorted_refs, refs):
        missing = np.setdiff1d(refs, corpus.sorted_refs, assume_unique=True)
        corpus = corpus.keeping(np.isin(corpus.records["ref"], refs))
        corpus = (corpus.plus(load(missing, space)) if len(missing) else corpus).lasting()
    _corpora.put(key, corpus, corpus.size + _OVERHEAD)
    return corpus
