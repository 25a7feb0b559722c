"""Runs one tuned model over messages."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keepwell.language.inference.manifest import Recipe
from keepwell.language.inference.prepare import prepare
from keepwell.language.marking.framing import Message, windows_of
from keepwell.language.marking.marks import COLUMNS, FOREIGN, Leaning, Mark, Offsets, marks_of

WINDOWS_AT_ONCE = 64


@dataclass(frozen=True)
class Tagged:
    """A message, with a row of logits for each of its words."""

    message: Message
    offsets: Offsets
    logits: NDArray[np.float32]

    @property
    def is_foreign(self) -> bool:
        return bool(self.logits[:, FOREIGN].sum() > 0) and any(map(str.isalpha, self.message.text))

    def marks(self, leaning: Leaning) -> list[Mark]:
        return marks_of(self.message.role, self.message.text, self.offsets, self.logits, leaning)


class Marker:
    def __init__(self, weights: Path, model_dir: Path, *, threads: int) -> None:
        # A process that never extracts does not pay for onnxruntime.
        from keepwell.language.inference.runtime import Model

        self.leaning = Leaning(**json.loads(weights.with_suffix(".json").read_bytes())["leaning"])
        self._model = Model(prepare(recipe_of(weights), model_dir), threads=threads)

    def tag(self, messages: Sequence[Message], checkpoint: Callable[[], None] = lambda: None) -> list[Tagged]:
        tagged = []
        waiting = []
        for message in messages:
            windows, offsets = windows_of(message, self._model.tokenizer)
            tagged.append(Tagged(message, offsets, np.empty((len(offsets), COLUMNS), np.float32)))
            waiting += [(window, tagged[-1].logits) for window in windows]
        for start in range(0, len(waiting), WINDOWS_AT_ONCE):
            checkpoint()
            batch = waiting[start : start + WINDOWS_AT_ONCE]
            rows = self._model.run([window.framed for window, _ in batch])
            for window, logits in batch:
                logits[window.words] = rows[window.rows]
                rows = rows[len(window.framed.ids) :]
        return tagged


def recipe_of(weights: Path) -> Recipe:
    """The file beside the weights names the base that they were tuned on."""
    settings = json.loads(weights.with_suffix(".json").read_bytes())
    return Recipe(settings["base"], "tagger", settings["revision"], tuning=weights)
