"""Embeds text with a model that runs in this process."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keepwell.language.inference.runtime import Model
from keepwell.language.inference.windows import pool, windows


class LocalEmbedder:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.identity = model.manifest.identity
        self.dimensions = model.manifest.outputs

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._embed([text], self._model.manifest.query_prompt).reshape(self.dimensions)

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._embed(texts, self._model.manifest.passage_prompt)

    def _embed(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
        model = self._model
        # Every window repeats the prompt. Its trailing space goes with the text, as some tokenizers join it to a word.
        lead = prompt.rstrip()
        space = prompt.removeprefix(lead)
        prefix = model.tokenizer.ids(lead)
        size = model.room(parts=1) - len(prefix)
        split = [windows(model.tokenizer.ids(space + text), size=size) for text in texts]
        rows = model.run([model.tokenizer.frame(prefix + window) for text in split for window in text])
        return pool(rows, [[len(window) for window in text] for text in split])
