"""A query's way to ranked records: gather, four strategies, rescoring, the cross-encoder, calibration, feedback."""

import dataclasses
import logging
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import numpy as np
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.errors import Unavailable
from keepwell.recall.search import bounds, calibration, features, learning, query_vectors, rerank, rescoring
from keepwell.recall.search.corpus import Corpus, Indexes, Scores
from keepwell.recall.search.gathering import gather, likely_speakers
from keepwell.recall.search.pool import Pool, pool_for
from keepwell.recall.search.query import Search
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.signals import Signals, signals_for
from keepwell.recall.search.stopwatch import Stopwatch
from keepwell.store.memories.clocks import Clocks
from keepwell.store.passages.space import ActiveSpace, current_space
from keepwell.writing.feedback.sketches import Sketch

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Skipped(BaseModel):
    stage: str
    detail: str


@dataclasses.dataclass
class Ranking:
    """`features` and `logits` follow the candidates. `order` indexes them, and the scores follow it."""

    pool: Pool
    space: ActiveSpace
    field: SearchSet
    watch: Stopwatch
    skipped: list[Skipped]
    query: Scores | None = None
    sketch: Sketch | None = None
    signals: Signals | None = None
    features: dict[str, Scores] = dataclasses.field(default_factory=dict)
    logits: Scores = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))
    order: Indexes = dataclasses.field(default_factory=lambda: np.empty(0, np.intp))
    scores: Scores = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))
    unmoved: Scores = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))
    """The scores before feedback."""
    factors: Scores = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))
    """What feedback multiplied each by, before it was cut off at 1."""

    @property
    def records(self) -> Indexes:
        return self.signals.candidates[self.order] if self.signals else self.order


def rank(actor: Actor, asked: Search, clocks: Clocks) -> Ranking:
    watch = Stopwatch()
    skipped = list[Skipped]()
    question = Question(asked.query, asked.asked_at or clocks.now)
    space = current_space()
    pool = pool_for(actor, asked, clocks)
    embedding = cache(lambda text: query_vectors.embedding(space, pool.scope, text))
    if "semantic" in asked.strategies:
        # The model runs while PostgreSQL works out what is visible.
        embedding(question.in_own_words(likely_speakers(pool, space)))

    def vector(corpus: Corpus) -> Scores | None:
        if "semantic" not in asked.strategies or skipped:
            return None
        return optional("semantic", embedding(question.in_own_words(corpus.speakers)).result, skipped)

    def sketch(corpus: Corpus) -> Sketch | None:
        query = vector(corpus)
        return None if query is None else learning.sketched(space, question, query, corpus.speakers)

    votes = cache(lambda sketched: learning.votes_for(pool, sketched, clocks))
    found = gather(
        pool,
        space,
        question,
        vector=vector,
        favoured=lambda corpus: votes(sketch(corpus)).favoured,
        strategies=asked.strategies,
    )
    ranking = Ranking(pool, space, found, watch, skipped)
    corpus = found.corpus
    watch.lap("gather")
    if not found.wanted.any():
        return ranking
    ranking.query, ranking.sketch = vector(corpus), sketch(corpus)
    watch.lap("embed")

    signals = signals_for(found, question, ranking.query, asked.strategies, watch, asked.depth)
    ranking.signals = signals
    candidates = signals.candidates
    if not len(candidates):
        return ranking
    ranking.features = features.of_evidence(found, question, signals)
    ranking.features |= features.of_record(found, question, signals, clocks)
    totals = rescoring.rescore(ranking.features)
    watch.lap("rescore")

    logits = (
        optional("rerank", lambda: rerank.read(corpus, question, signals, totals), skipped) if asked.rerank else None
    )
    ranking.logits = np.full_like(totals, np.nan) if logits is None else logits
    if logits is not None:
        totals = totals + rerank.bonus(logits)
        watch.lap("rerank")

    totals = totals - rescoring.crowding(corpus, candidates, totals)
    order = ranking.order = np.lexsort((-corpus.records["ref"][candidates], -totals))
    ranking.scores = calibration.scores(found, signals, candidates[order], totals[order], ranking.logits[order])
    ranking.unmoved, ranking.factors = ranking.scores, np.ones_like(ranking.scores)
    watch.lap("rescore")

    if found.taught:
        _learn(ranking, votes(ranking.sketch).on(corpus, ranking.records), asked.min_score)
        watch.lap("feedback")
    return ranking


def _learn(ranking: Ranking, votes: Scores, min_score: float) -> None:
    """It comes last, so that a vote changes no score but that of its own evidence."""
    if not votes.any():
        return
    scores = ranking.scores
    refs = ranking.field.corpus.records["ref"][ranking.records]
    moved = bounds.moved(scores, votes, learning.authorities(refs), min_score)
    places = np.argsort(-moved, kind="stable")
    ranking.order, ranking.scores, ranking.unmoved = ranking.order[places], np.minimum(moved, 1)[places], scores[places]
    ranking.factors = np.divide(moved, scores, out=np.ones_like(moved), where=scores > 0)[places]


def optional(stage: str, work: Callable[[], T], skipped: list[Skipped]) -> T | None:
    """A search goes on without a model that fails, and says so."""
    try:
        return work()
    except Unavailable as error:
        skipped.append(Skipped(stage=stage, detail=error.detail))
    except RuntimeError:
        logger.exception("The stage %s failed", stage)
        skipped.append(Skipped(stage=stage, detail="The model failed; the server's log has the error."))
    return None
