"""Has the cross-encoder read the best few pieces of evidence."""

from collections.abc import Iterable

import numpy as np

from keepwell.core.sql import sql
from keepwell.language.inference.reranker import get_reranker
from keepwell.recall.search.corpus import Corpus, Scores
from keepwell.recall.search.question import Question
from keepwell.recall.search.signals import Signals

DEPTH = 16
WEIGHT = 0.35


def read(corpus: Corpus, question: Question, signals: Signals, totals: Scores) -> Scores:
    """A logit for each candidate whose group is among the first, and NaN for the others."""
    anchors = corpus.anchor[signals.candidates]
    leading = list(dict.fromkeys(anchors[np.argsort(-totals, kind="stable")].tolist()))[:DEPTH]
    logits = np.full(len(corpus), np.nan, np.float32)
    logits[leading] = get_reranker().score(question.text, best_texts(corpus, signals, leading))
    return logits[anchors]


def best_texts(corpus: Corpus, signals: Signals, records: Iterable[int]) -> list[str]:
    """Of each record, the passage that matches best."""
    words = signals.wording.passages
    likely = signals.meaning.passages + 0.3 * words / (words.max() or 1)
    ids = [int(corpus.passages["id"][corpus.best_passage(record, likely)]) for record in records]
    texts = dict(sql("SELECT id, text FROM passages_passage WHERE id = ANY(%s)", ids).fetch())
    return [texts.get(id_, "") for id_ in ids]


def bonus(logits: Scores) -> Scores:
    """Never negative, so that none of those read falls behind one that was not."""
    gained: Scores = np.nan_to_num(WEIGHT * (logits - np.nanmin(logits)))
    return gained
