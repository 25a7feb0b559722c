"""Runs the four strategies over a field, and gathers their candidates."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from keepwell.recall.search import graph, lexical, semantic, temporal
from keepwell.recall.search.corpus import NOWHERE, Corpus, Indexes, Mask, Scores, best_by, top
from keepwell.recall.search.fusion import fuse
from keepwell.recall.search.query import Strategy
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.stopwatch import Stopwatch

RANKED = 200
CANDIDATES = 250
WITH_NEIGHBOURS = 30
_TOKENS = 8


@dataclass(frozen=True)
class Signals:
    meaning: semantic.Meaning
    wording: lexical.Wording
    paths: dict[str, Scores]
    timing: temporal.Timing
    rankings: dict[Strategy, Indexes]
    candidates: Indexes


def signals_for(
    field: SearchSet,
    question: Question,
    query: Scores | None,
    strategies: Collection[Strategy],
    watch: Stopwatch,
    depth: int = 0,
) -> Signals:
    corpus = field.corpus
    meaning = semantic.meaning(field, query)
    watch.lap("semantic")

    entities = graph.named_in(corpus, question)
    rarest = entities[np.argsort(corpus.degree[entities])[:_TOKENS]]
    tokens = [graph.naming(corpus, entity) for entity in rarest] + temporal.month_tokens(corpus, question.days)
    by_words = "lexical" in strategies
    wording = lexical.wording(field if by_words else replace(field, terms=field.terms[:0]), tokens if by_words else [])
    watch.lap("lexical")

    relevance = meaning.standard + wording.relative
    paths = dict.fromkeys(graph.META_PATHS, np.zeros_like(relevance))
    if "graph" in strategies:
        paths = graph.nearness(field, question, entities, relevance)
    nearness = np.sum(list(paths.values()), axis=0)
    watch.lap("graph")

    timing = temporal.timing(corpus, question.days if "temporal" in strategies else None, relevance)
    watch.lap("temporal")

    found = {
        "semantic": (meaning.standard, np.full(len(corpus), query is not None)),
        "lexical": (wording.bm25, wording.bm25 > 0),
        "graph": (nearness, nearness > 0),
        "temporal": (timing.activation + timing.speaks_of, np.maximum(timing.speaks_of, timing.said_in) > 0),
    }

    def ranked(among: Mask) -> dict[Strategy, Indexes]:
        return {name: top(found[name][0], found[name][1] & among, max(RANKED, depth)) for name in strategies}

    # The wanted records are ranked on their own, so that no number of others can crowd them out.
    rankings = ranked(field.wanted)
    lent = _lent(corpus, fuse(ranked(np.ones_like(field.wanted)), len(corpus)))
    fused = fuse(rankings, len(corpus)) + lent
    candidates = top(fused, field.wanted & (fused > 0), max(CANDIDATES, depth))
    return Signals(meaning, wording, paths, timing, rankings, candidates)


def _lent(corpus: Corpus, own: Scores) -> Scores:
    """A record also rides on its group, and on the turns around it: an answer seldom repeats its question."""
    fused = best_by(corpus.anchor, own)
    leading = np.zeros(len(corpus), np.bool_)
    leading[corpus.anchor[top(own, own > 0, WITH_NEIGHBOURS)]] = True
    for beside in corpus.neighbours.values():
        fused = np.maximum(fused, np.where((beside != NOWHERE) & leading[beside], fused[beside], 0))
    return fused
