"""Ranks the records for a query: gathering, four strategies, rescoring, reranking, calibration and feedback."""

import dataclasses
import logging
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.errors import Unavailable
from keepwell.recall.search import bounds, calibration, features, learning, query_vectors, rerank, rescoring
from keepwell.recall.search.corpus import Corpus, Indexes, Scores
from keepwell.recall.search.gathering import gather, likely_speakers
from keepwell.recall.search.query import Search
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.signals import Signals, signals_for
from keepwell.recall.search.stopwatch import Stopwatch
from keepwell.recall.search.visible_records import VisibleRecords, records_visible_to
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
    """The outcome of ranking, with what the stages computed on the way.

    `features` and `logits` have an entry for each of `signals.candidates`. `order` has indexes into those candidates,
    best first. The scores and `feedback_factors` are in that ranked order.
    """

    visible: VisibleRecords
    space: ActiveSpace
    search_set: SearchSet
    stopwatch: Stopwatch
    skipped: list[Skipped]
    query_vector: Scores | None = None
    sketch: Sketch | None = None
    signals: Signals | None = None
    features: dict[str, Scores] = dataclasses.field(default_factory=dict)
    logits: Scores = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))
    order: Indexes = dataclasses.field(default_factory=lambda: np.empty(0, np.intp))
    scores: Scores = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))
    scores_before_feedback: Scores = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))
    feedback_factors: Scores = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))
    """What feedback multiplied each score by, before the score was capped at 1."""

    @property
    def records(self) -> Indexes:
        """The candidates' indexes in the corpus, best first."""
        return self.signals.candidates[self.order] if self.signals else self.order

    @property
    def refs(self) -> NDArray[np.int64]:
        """The candidates' refs, best first."""
        return self.search_set.corpus.records["ref"][self.records]


def rank(actor: Actor, request: Search, clocks: Clocks) -> Ranking:
    stopwatch = Stopwatch()
    skipped = list[Skipped]()
    question = Question(request.query, request.asked_at or clocks.now)
    space = current_space()
    visible = records_visible_to(actor, request, clocks)
    start_embedding = cache(lambda text: query_vectors.embedding(space, visible.scope, text))
    if "semantic" in request.strategies:
        # The model runs while PostgreSQL works out what is visible.
        start_embedding(question.in_first_person(likely_speakers(visible, space)))

    def vector(corpus: Corpus) -> Scores | None:
        if "semantic" not in request.strategies or skipped:
            return None
        return try_stage("semantic", start_embedding(question.in_first_person(corpus.speakers)).result, skipped)

    def sketch(corpus: Corpus) -> Sketch | None:
        query = vector(corpus)
        return None if query is None else learning.query_sketch(space, question, query, corpus.speakers)

    votes = cache(lambda query_sketch: learning.votes_for(visible, query_sketch, clocks))
    search_set = gather(
        visible,
        space,
        question,
        vector=vector,
        favoured=lambda corpus: votes(sketch(corpus)).favoured,
        strategies=request.strategies,
    )
    ranking = Ranking(visible, space, search_set, stopwatch, skipped)
    corpus = search_set.corpus
    stopwatch.lap("gather")
    if not search_set.wanted.any():
        return ranking
    ranking.query_vector = vector(corpus)
    ranking.sketch = sketch(corpus)
    stopwatch.lap("embed")

    signals = signals_for(search_set, question, ranking.query_vector, request.strategies, stopwatch, request.depth)
    ranking.signals = signals
    candidates = signals.candidates
    if not len(candidates):
        return ranking
    ranking.features = features.of_evidence(search_set, question, signals)
    ranking.features |= features.of_record(search_set, question, signals, clocks)
    totals = rescoring.rescore(ranking.features)
    stopwatch.lap("rescore")

    logits = None
    if request.rerank:
        logits = try_stage("rerank", lambda: rerank.logits_for(corpus, question, signals, totals), skipped)
    ranking.logits = np.full_like(totals, np.nan) if logits is None else logits
    if logits is not None:
        totals = totals + rerank.bonus(logits)
        stopwatch.lap("rerank")

    totals = totals - rescoring.redundancy_penalty(corpus, candidates, totals)
    order = np.lexsort((-corpus.records["ref"][candidates], -totals))
    ranking.order = order
    ranking.scores = calibration.scores(search_set, signals, candidates[order], totals[order], ranking.logits[order])
    ranking.scores_before_feedback = ranking.scores
    ranking.feedback_factors = np.ones_like(ranking.scores)
    stopwatch.lap("rescore")

    if search_set.has_feedback:
        _apply_feedback(ranking, votes(ranking.sketch).for_records(corpus, ranking.records), request.min_score)
        stopwatch.lap("feedback")
    return ranking


def _apply_feedback(ranking: Ranking, votes: Scores, min_score: float) -> None:
    """Reorders the ranking by the votes. This is the last stage, so a vote changes only its own group's scores."""
    if not votes.any():
        return
    scores = ranking.scores
    adjusted = bounds.apply_votes(scores, votes, learning.authorities(ranking.refs), min_score)
    new_order = np.argsort(-adjusted, kind="stable")
    ranking.order = ranking.order[new_order]
    ranking.scores = np.minimum(adjusted, 1)[new_order]
    ranking.scores_before_feedback = scores[new_order]
    ranking.feedback_factors = np.divide(adjusted, scores, out=np.ones_like(adjusted), where=scores > 0)[new_order]


def try_stage(stage: str, work: Callable[[], T], skipped: list[Skipped]) -> T | None:
    """Runs a stage that the search can do without. If its model fails, adds it to `skipped` and returns None."""
    try:
        return work()
    except Unavailable as error:
        skipped.append(Skipped(stage=stage, detail=error.detail))
    except RuntimeError:
        logger.exception("The stage %s failed", stage)
        skipped.append(Skipped(stage=stage, detail="The model failed; the server's log has the error."))
    return None
