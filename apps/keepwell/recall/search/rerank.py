"""Scores the best few groups of candidates again, with the cross-encoder."""

from collections.abc import Iterable

import numpy as np

from keepwell.core.sql import sql
from keepwell.language.inference.reranker import get_reranker
from keepwell.recall.search.corpus import Corpus, Scores
from keepwell.recall.search.question import Question
from keepwell.recall.search.signals import Signals

DEPTH = 16
WEIGHT = 0.35


def logits_for(corpus: Corpus, question: Question, signals: Signals, totals: Scores) -> Scores:
    """Returns the cross-encoder's logit for each candidate in one of the best groups, and NaN for the others."""
    anchors = corpus.anchor[signals.candidates]
    best_anchors = list(dict.fromkeys(anchors[np.argsort(-totals, kind="stable")].tolist()))[:DEPTH]
    logits = np.full(len(corpus), np.nan, np.float32)
    logits[best_anchors] = get_reranker().score(question.text, best_texts(corpus, signals, best_anchors))
    return logits[anchors]


def best_texts(corpus: Corpus, signals: Signals, records: Iterable[int]) -> list[str]:
    """Returns the text of each record's best matching passage."""
    words = signals.lexical.passages
    passage_scores = signals.semantic.passages + 0.3 * words / (words.max() or 1)
    ids = [int(corpus.passages["id"][corpus.best_passage(record, passage_scores)]) for record in records]
    texts = dict(sql("SELECT id, text FROM passages_passage WHERE id = ANY(%s)", ids).fetch())
    return [texts.get(id_, "") for id_ in ids]


def bonus(logits: Scores) -> Scores:
    """Returns what the logits add to the totals. It is never negative, so being reranked is no disadvantage."""
    gained: Scores = np.nan_to_num(WEIGHT * (logits - np.nanmin(logits)))
    return gained
