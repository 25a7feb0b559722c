"""Scores records by their words, with BM25. Frequencies are those of what the caller may see.

Beside its lexemes, a record is indexed by a token for each entity that it names and for the month that it speaks of.
So "my sister" matches "Ana", and "last May" matches "two weeks ago".
"""

from dataclasses import dataclass

import numpy as np

from keepwell.recall.search.corpus import Indexes, Mask, Scores
from keepwell.recall.search.search_set import SearchSet

SATURATION = 1.2
LENGTH_WEIGHT = 0.75
RAREST_TERMS = 24
TOKEN_WEIGHT = 0.3
WEAK_MATCH = 0.3


@dataclass(frozen=True)
class Wording:
    passages: Scores
    bm25: Scores
    coverage: Scores
    """The share of the query's terms, by their rarity, that the record has."""
    nearby: Scores
    """The same for the record's message together with the turns next to it."""
    conversation: Scores
    """BM25 of its whole conversation, as a share of the best."""
    relative: Scores
    """BM25 on about the scale of a standard score. The best has 3, unless it matches little of the query."""


def wording(field: SearchSet, tokens: list[Mask]) -> Wording:
    """Each of `tokens` marks the records that have one of the query's entities or dates."""
    corpus = field.corpus
    of_passage = corpus.passages["of"]
    lengths = corpus.passages["length"]
    weights = field.weights[of_passage]
    term, passage, count = _postings(field)
    frequency = np.bincount(term, weights[passage], len(field.terms))
    rarity = _rarity(frequency, weights.sum())
    # A long prompt's common words would drown its few telling ones.
    rarity[np.argsort(np.where(frequency > 0, -rarity, 0))[RAREST_TERMS:]] = 0
    usual = max(lengths @ weights / weights.sum(), 1)
    passages = np.bincount(passage, rarity[term] * _saturated(count, lengths[passage] / usual), len(lengths))
    bm25 = corpus.best_of_passages(passages.astype(np.float32))
    for having in tokens:
        bm25 = bm25 + np.float32(TOKEN_WEIGHT * _rarity(field.weights @ having, field.weights.sum())) * having

    telling = np.flatnonzero(rarity)
    shares = (rarity[telling] / (rarity.sum() or 1)).astype(np.float32)
    kept = rarity[term] > 0
    term = np.searchsorted(telling, term[kept])
    record = of_passage[passage[kept]]
    count = count[kept]
    # One row more than there are records, which NOWHERE finds empty.
    has, group_has = np.zeros((2, len(corpus) + 1, len(telling)), np.bool_)
    has[record, term] = group_has[corpus.anchor[record], term] = True
    around = group_has[corpus.anchor] | group_has[corpus.neighbours[-1]] | group_has[corpus.neighbours[1]]
    return Wording(
        passages.astype(np.float32),
        bm25,
        has[:-1] @ shares,
        around @ shares,
        _of_conversations(field, term, record, count, len(telling)),
        3 * bm25 / np.float32(max(bm25.max(), WEAK_MATCH * rarity.sum()) or 1),
    )


def _postings(field: SearchSet) -> tuple[Indexes, Indexes, Scores]:
    """For each occurrence of a query's term: which term, in which passage, how often."""
    terms = field.corpus.terms
    found = np.flatnonzero(np.isin(terms["hash"], field.terms))
    order = np.argsort(field.terms)
    return (
        order[np.searchsorted(field.terms, terms["hash"][found], sorter=order)],
        terms["of"][found],
        terms["count"][found],
    )


def _of_conversations(field: SearchSet, term: Indexes, record: Indexes, count: Scores, terms: int) -> Scores:
    corpus = field.corpus
    lengths = np.bincount(corpus.conversation, corpus.words)
    counts = np.bincount(corpus.conversation[record] * terms + term, count, len(lengths) * terms)
    counts = counts.reshape(len(lengths), terms)
    scores = _saturated(counts, lengths[:, None] / max(lengths.mean(), 1)) @ _rarity(
        (counts > 0).sum(axis=0), len(lengths)
    )
    shares: Scores = (scores / (scores.max() or 1)).astype(np.float32)[corpus.conversation]
    return shares


def _rarity(frequency: Scores, total: float) -> Scores:
    rarity: Scores = np.log(1 + (total - frequency + 0.5) / (frequency + 0.5))
    return rarity


def _saturated(count: Scores, relative_length: Scores) -> Scores:
    return count * (SATURATION + 1) / (count + SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative_length))
