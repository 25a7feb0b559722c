"""Scores how well texts answer a query, with the cross-encoder that the settings name."""

import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from keepwell.language.inference.prepare import prepare_reranker
from keepwell.language.inference.windows import windows

if TYPE_CHECKING:
    from keepwell.language.inference.runtime import Model

# Cross-encoders learn from short queries and passages. In a full window of 512 tokens the default one overlooks
# an answer in the middle, and under a long query its scores are little better than chance.
TEXT_TOKENS = 192
QUERY_TOKENS = 64

_loading = threading.Lock()


class Reranker:
    def __init__(self, model: "Model") -> None:
        self._model = model

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """Returns a raw logit for each text, which is that of its best window."""
        if not texts:
            return np.empty(0, dtype=np.float32)
        model = self._model
        room = model.room(parts=2)
        query_tokens = _shorten(model.tokenizer.ids(query), min(QUERY_TOKENS, room // 2))
        size = min(TEXT_TOKENS, room - len(query_tokens))
        # Windows overlap so that a sentence on a boundary is whole in one of them.
        split = [windows(model.tokenizer.ids(text), size=size, overlap=size // 6) for text in texts]
        inputs = [model.tokenizer.frame(query_tokens, window) for text in split for window in text]
        logits = model.run(inputs)[:, 0]
        return np.maximum.reduceat(logits, np.cumsum([0, *(len(text) for text in split[:-1])]))


def get_reranker() -> Reranker:
    with _loading:
        return _load(settings.RERANK_MODEL, settings.MODEL_DIR, settings.INFERENCE_THREADS)


def _shorten(query: list[int], limit: int) -> list[int]:
    """Keeps both ends of a long query, where its question usually is. Windows of it would multiply the work."""
    if len(query) <= limit:
        return query
    return query[: limit // 4] + query[-(limit // 4) :]


@cache
def _load(name: str, model_dir: Path, threads: int) -> Reranker:
    # A process that never reranks does not pay for onnxruntime.
    from keepwell.language.inference.runtime import Model

    return Reranker(Model(prepare_reranker(name, model_dir), threads=threads))
