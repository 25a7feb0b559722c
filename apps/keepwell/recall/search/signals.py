"""Runs the four strategies over a search set, and picks the candidates for rescoring."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from keepwell.recall.search import graph, lexical, semantic, temporal
from keepwell.recall.search.corpus import NO_INDEX, Corpus, Indexes, Mask, Scores, group_max, top
from keepwell.recall.search.fusion import fuse
from keepwell.recall.search.lexical import LexicalScores
from keepwell.recall.search.query import Strategy
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.semantic import SemanticScores
from keepwell.recall.search.stopwatch import Stopwatch
from keepwell.recall.search.temporal import TemporalScores

RANKED_PER_STRATEGY = 200
CANDIDATES = 250
WITH_NEIGHBOURS = 30
"""How many of the best records make candidates of the turns around them."""
_MAX_ENTITY_TOKENS = 8


@dataclass(frozen=True)
class Signals:
    """What the strategies found. The indexes are those of records in the corpus."""

    semantic: SemanticScores
    lexical: LexicalScores
    paths: dict[str, Scores]
    """The graph strategy's reciprocal ranks, for each meta-path."""
    temporal: TemporalScores
    rankings: dict[Strategy, Indexes]
    candidates: Indexes


def signals_for(
    search_set: SearchSet,
    question: Question,
    query: Scores | None,
    strategies: Collection[Strategy],
    stopwatch: Stopwatch,
    depth: int = 0,
) -> Signals:
    corpus = search_set.corpus
    semantic_scores = semantic.score(search_set, query)
    stopwatch.lap("semantic")

    entities = graph.entities_named_in(corpus, question)
    rarest = entities[np.argsort(corpus.degree[entities])[:_MAX_ENTITY_TOKENS]]
    tokens = [graph.records_naming(corpus, entity) for entity in rarest] + temporal.month_tokens(corpus, question.days)
    if "lexical" in strategies:
        lexical_scores = lexical.score(search_set, tokens)
    else:
        # With no terms to match, every score is 0.
        lexical_scores = lexical.score(replace(search_set, terms=search_set.terms[:0]), [])
    stopwatch.lap("lexical")

    relevance = semantic_scores.z_score + lexical_scores.relative
    paths = dict.fromkeys(graph.META_PATHS, np.zeros_like(relevance))
    if "graph" in strategies:
        paths = graph.nearness(search_set, question, entities, relevance)
    nearness = np.sum(list(paths.values()), axis=0)
    stopwatch.lap("graph")

    temporal_scores = temporal.score(corpus, question.days if "temporal" in strategies else None, relevance)
    stopwatch.lap("temporal")

    scores_and_matches = {
        "semantic": (semantic_scores.z_score, np.full(len(corpus), query is not None)),
        "lexical": (lexical_scores.bm25, lexical_scores.bm25 > 0),
        "graph": (nearness, nearness > 0),
        "temporal": (
            temporal_scores.activation + temporal_scores.speaks_of,
            np.maximum(temporal_scores.speaks_of, temporal_scores.said_in) > 0,
        ),
    }

    def ranked(among: Mask) -> dict[Strategy, Indexes]:
        best = {}
        for name in strategies:
            scores, matches = scores_and_matches[name]
            best[name] = top(scores, matches & among, max(RANKED_PER_STRATEGY, depth))
        return best

    # The wanted records are ranked on their own, so that no number of others can crowd them out.
    rankings = ranked(search_set.wanted)
    own = fuse(rankings, len(corpus))
    among_all = own if search_set.wanted.all() else fuse(ranked(np.ones_like(search_set.wanted)), len(corpus))
    fused = own + _context_scores(corpus, among_all)
    candidates = top(fused, search_set.wanted & (fused > 0), max(CANDIDATES, depth))
    return Signals(semantic_scores, lexical_scores, paths, temporal_scores, rankings, candidates)


def _context_scores(corpus: Corpus, own: Scores) -> Scores:
    """Returns the score that each record gets from its group and from the turns around it.

    An answer seldom repeats the words of its question, so it may be found only through a neighbour.
    """
    fused = group_max(corpus.anchor, own)
    is_best_anchor = np.zeros(len(corpus), np.bool_)
    is_best_anchor[corpus.anchor[top(own, own > 0, WITH_NEIGHBOURS)]] = True
    for neighbour in corpus.neighbours.values():
        fused = np.maximum(fused, np.where((neighbour != NO_INDEX) & is_best_anchor[neighbour], fused[neighbour], 0))
    return fused
