"""Has the cross-encoder read the best few pieces of evidence."""

import numpy as np

from keepwell.core.sql import sql
from keepwell.inference.reranker import get_reranker
from keepwell.recall.corpus import Corpus, Scores
from keepwell.recall.question import Question
from keepwell.recall.signals import Signals

DEPTH = 16
WEIGHT = 0.25


def read(corpus: Corpus, question: Question, signals: Signals, totals: Scores, *, depth: int = DEPTH) -> Scores:
    """A logit for each candidate whose group is among the first, and NaN for the others."""
    anchors = corpus.anchor[signals.candidates]
    leading = list(dict.fromkeys(anchors[np.argsort(-totals, kind="stable")].tolist()))[:depth]
    words = signals.wording.passages
    likely = signals.meaning.passages + 0.3 * words / (words.max() or 1)
    ids = [int(corpus.passages["id"][corpus.best_passage(anchor, likely)]) for anchor in leading]
    texts = dict(sql("SELECT id, text FROM passages_passage WHERE id = ANY(%s)", ids).fetch())
    logits = np.full(len(corpus), np.nan, np.float32)
    logits[leading] = get_reranker().score(question.text, [texts.get(id_, "") for id_ in ids])
    return logits[anchors]


def bonus(logits: Scores) -> Scores:
    """Never negative, so that none of those read falls behind one that was not."""
    gained: Scores = np.nan_to_num(WEIGHT * (logits - np.nanmin(logits)))
    return gained
