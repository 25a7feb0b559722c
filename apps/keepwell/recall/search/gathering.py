"""Gathers the records that a search ranks: all that it may see if they are few, and otherwise a shortlist."""

from collections.abc import Callable, Collection

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from keepwell.core.sql import Sql, joined, sql
from keepwell.recall.search import shortlist
from keepwell.recall.search.cache import Cache
from keepwell.recall.search.corpus import Corpus, Scores
from keepwell.recall.search.loading import load
from keepwell.recall.search.query import Strategy
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.visible_records import Table, VisibleRecords
from keepwell.store.passages import terms
from keepwell.store.passages.space import ActiveSpace
from keepwell.writing.feedback import weighing

EXACT_RECORDS = 12_000
"""Up to this many records are all ranked."""
_ENTRY_OVERHEAD_BYTES = 20_000

_corpora = Cache[Corpus](capacity=settings.SEARCH_CACHE_BYTES, seconds=600)
_samples = Cache[shortlist.Sample](capacity=settings.SEARCH_CACHE_BYTES // 4, seconds=120)


def gather(
    visible: VisibleRecords,
    space: ActiveSpace,
    question: Question,
    *,
    vector: Callable[[Corpus], Scores | None],
    favoured: Callable[[Corpus], list[int]],
    strategies: Collection[Strategy],
) -> SearchSet:
    """Returns the first of these that is small enough: all visible records, the wanted ones, or a shortlist.

    `vector` returns the query's vector, and `favoured` the refs that feedback favours. Both wait for the embedder, so
    they are called as late as possible.
    """
    key = _cache_key(visible, space)
    # Only a scope that was too large has a sample, so while one is cached the records are not listed again.
    sample = _samples.get((key, visible.variant))
    if sample is None:
        all_visible = joined(" UNION ALL ", map(_select_visible, visible.tables))
        only_wanted = visible.union_of_wanted(_select_wanted)
        for select in (all_visible, only_wanted):
            flagged_refs, term_hashes, has_feedback = _list_refs(select, visible, question)
            refs = flagged_refs >> 1
            is_wanted = flagged_refs & 1 == 1
            if len(refs) <= EXACT_RECORDS:
                corpus = _cached_corpus(key, np.sort(refs), space)
                return SearchSet(corpus, np.isin(corpus.records["ref"], refs[is_wanted]), term_hashes, has_feedback)
            if is_wanted.all():
                break  # the wanted records alone are too many
        sample = shortlist.sample(visible, space)
        _samples.put((key, visible.variant), sample, sample.corpus.size)
    return shortlist.shortlist(
        visible, space, question, sample, vector=vector, favoured=favoured, strategies=strategies
    )


def likely_speakers(visible: VisibleRecords, space: ActiveSpace) -> frozenset[int]:
    """Returns the speakers of this scope's last search, so that embedding can start before any record is read."""
    sample = _samples.get((_cache_key(visible, space), visible.variant))
    corpus = sample.corpus if sample else _corpora.get(_cache_key(visible, space))
    return corpus.speakers if corpus else frozenset()


def _cache_key(visible: VisibleRecords, space: ActiveSpace) -> tuple[object, ...]:
    return (space, visible.scope.text, repr(visible.scope.params), len(visible.tables))


def _select_visible(table: Table) -> Sql:
    return sql(
        "SELECT %(ref)s * 2 + (%(wanted)s)::int AS flagged_ref FROM %(table)s WHERE %(visible)s",
        ref=table.ref,
        wanted=table.wanted,
        table=Sql(table.name),
        visible=table.visible,
    )


def _select_wanted(table: Table) -> Sql:
    return sql("SELECT %(ref)s * 2 + 1 AS flagged_ref FROM %(wanted)s", ref=table.ref, wanted=table.where())


def _list_refs(
    select: Sql, visible: VisibleRecords, question: Question
) -> tuple[NDArray[np.int64], NDArray[np.int32], bool]:
    """Returns the flagged refs, the hashes of the query's terms, and whether there is feedback, in one round trip.

    A flagged ref is the ref doubled, plus one if the record is wanted.
    """
    [(packed_refs, term_hashes, has_feedback)] = sql(
        """SELECT (SELECT string_agg(int8send(flagged_ref), '') FROM (%(select)s LIMIT %(limit)s) refs) AS packed_refs,
                  ARRAY(SELECT hashtext(lexeme) FROM unnest(%(lexemes)s)) AS term_hashes,
                  %(has_feedback)s AS has_feedback""",
        select=select,
        limit=EXACT_RECORDS + 1,
        lexemes=terms.query_lexemes(question.text),
        has_feedback=weighing.exists(visible.feedback),
    ).fetch()
    flagged_refs = np.frombuffer(packed_refs or b"", ">i8").astype(np.int64)
    return flagged_refs, np.array(term_hashes, np.int32), has_feedback


def _cached_corpus(key: tuple[object, ...], refs: NDArray[np.int64], space: ActiveSpace) -> Corpus:
    """Returns a corpus of exactly these sorted refs. It loads only the records that the cached corpus lacks."""
    corpus = _corpora.get(key)
    if corpus is None:
        corpus = load(refs, space).for_caching()
    elif not np.array_equal(corpus.sorted_refs, refs):
        missing = np.setdiff1d(refs, corpus.sorted_refs, assume_unique=True)
        corpus = corpus.subset(np.isin(corpus.records["ref"], refs))
        if len(missing):
            corpus = corpus.concat(load(missing, space))
        corpus = corpus.for_caching()
    _corpora.put(key, corpus, corpus.size + _ENTRY_OVERHEAD_BYTES)
    return corpus
