"""Scores records by their words, with BM25. Term frequencies come only from records that the caller may see.

Beside its lexemes, a record is indexed by a token for each entity that it names and for the month that it speaks of.
So "my sister" matches "Ana", and "last May" matches "two weeks ago".
"""

from dataclasses import dataclass

import numpy as np

from keepwell.recall.search.corpus import Indexes, Mask, Scores
from keepwell.recall.search.search_set import SearchSet

SATURATION = 1.2  # BM25's k1
LENGTH_WEIGHT = 0.75  # BM25's b
RAREST_TERMS = 24
TOKEN_WEIGHT = 0.3
WEAK_MATCH = 0.3


@dataclass(frozen=True)
class LexicalScores:
    passages: Scores
    """The BM25 score of each passage. The other arrays have a score for each record."""
    bm25: Scores
    coverage: Scores
    """The share of the query's terms that the record has, with each term weighted by its rarity."""
    nearby: Scores
    """The coverage of the record's group together with the turns before and after it."""
    conversation: Scores
    """The BM25 score of the record's whole conversation, as a share of the best conversation's."""
    relative: Scores
    """The BM25 score on about the scale of a z-score. The best has 3, unless it matches little of the query."""


def score(search_set: SearchSet, tokens: list[Mask]) -> LexicalScores:
    """Each of `tokens` marks the records that have one of the query's entities or dates."""
    corpus = search_set.corpus
    record_of_passage = corpus.passages["parent"]
    lengths = corpus.passages["length"]
    weights = search_set.weights[record_of_passage]
    term, passage, count = _postings(search_set)
    frequency = np.bincount(term, weights[passage], len(search_set.terms))
    idf = _idf(frequency, weights.sum())
    # Only the rarest terms count. In a long prompt, the many common words would outweigh the few distinctive ones.
    idf[np.argsort(np.where(frequency > 0, -idf, 0))[RAREST_TERMS:]] = 0
    mean_length = max(lengths @ weights / weights.sum(), 1)
    passages = np.bincount(passage, idf[term] * _saturated(count, lengths[passage] / mean_length), len(lengths))
    bm25 = corpus.best_of_passages(passages.astype(np.float32))
    for has_token in tokens:
        bm25 = (
            bm25 + np.float32(TOKEN_WEIGHT * _idf(search_set.weights @ has_token, search_set.weights.sum())) * has_token
        )

    rare_terms = np.flatnonzero(idf)
    shares = (idf[rare_terms] / (idf.sum() or 1)).astype(np.float32)
    kept = idf[term] > 0
    term = np.searchsorted(rare_terms, term[kept])
    record = record_of_passage[passage[kept]]
    count = count[kept]
    # These have an extra, empty row at the end, which is the one that NO_INDEX (-1) selects.
    record_has = np.zeros((len(corpus) + 1, len(rare_terms)), np.bool_)
    record_has[record, term] = True
    group_has = np.zeros_like(record_has)
    group_has[corpus.anchor[record], term] = True
    nearby_has = group_has[corpus.anchor] | group_has[corpus.neighbours[-1]] | group_has[corpus.neighbours[1]]
    return LexicalScores(
        passages=passages.astype(np.float32),
        bm25=bm25,
        coverage=record_has[:-1] @ shares,
        nearby=nearby_has @ shares,
        conversation=_conversation_scores(search_set, term, record, count, len(rare_terms)),
        relative=3 * bm25 / np.float32(max(bm25.max(), WEAK_MATCH * idf.sum()) or 1),
    )


def _postings(search_set: SearchSet) -> tuple[Indexes, Indexes, Scores]:
    """Returns three arrays with an entry for each query term in each passage: the term, the passage and the count."""
    terms = search_set.corpus.terms
    found = np.flatnonzero(np.isin(terms["hash"], search_set.terms))
    order = np.argsort(search_set.terms)
    return (
        order[np.searchsorted(search_set.terms, terms["hash"][found], sorter=order)],
        terms["parent"][found],
        terms["count"][found],
    )


def _conversation_scores(search_set: SearchSet, term: Indexes, record: Indexes, count: Scores, terms: int) -> Scores:
    corpus = search_set.corpus
    lengths = np.bincount(corpus.conversation, corpus.word_count)
    counts = np.bincount(corpus.conversation[record] * terms + term, count, len(lengths) * terms)
    counts = counts.reshape(len(lengths), terms)
    idf = _idf((counts > 0).sum(axis=0), len(lengths))
    scores = _saturated(counts, lengths[:, None] / max(lengths.mean(), 1)) @ idf
    shares: Scores = (scores / (scores.max() or 1)).astype(np.float32)[corpus.conversation]
    return shares


def _idf(frequency: Scores, total: float) -> Scores:
    """Returns the inverse document frequency, which is higher for a rarer term."""
    idf: Scores = np.log(1 + (total - frequency + 0.5) / (frequency + 0.5))
    return idf


def _saturated(count: Scores, relative_length: Scores) -> Scores:
    return count * (SATURATION + 1) / (count + SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative_length))
