"""Runs a built model on sequences of tokens."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from keepwell.language.inference.manifest import GRAPH, TOKENIZER, Manifest


class Framed(NamedTuple):
    """One input of the model, special tokens included."""

    ids: list[int]
    types: list[int]


class Model:
    """A built model, which is safe to share between threads.

    Each sequence runs alone, on one thread. Activations are quantised by their range, so in a batch a text's
    result would depend on its neighbours; and threads that share a sequence must spin to be of any use.
    """

    def __init__(self, folder: Path, *, threads: int) -> None:
        self.manifest = Manifest.read(folder)
        self._threads = threads
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        self._templates = {1: self._template("a"), 2: self._template(("a", "a"))}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The graph is already fused where that pays, and the optimiser would fuse it where it does not.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # Both would keep the buffers of the longest text ever seen.
        options.enable_cpu_mem_arena = False
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])

    def tokenize(self, text: str) -> list[int]:
        """Returns the tokens of the whole text, in which a literal "[SEP]" is not a special token."""
        text = text.lower() if self.manifest.lower_case else text
        # JSON can carry half of a surrogate pair, which the tokenizer refuses.
        text = text.encode(errors="replace").decode()
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        return list(encoding.ids)

    def room(self, *, parts: int) -> int:
        """Returns how many tokens of text fit in one input, which has one part or a pair."""
        return self.manifest.window - (len(self._templates[parts]) - parts)

    def frame(self, *parts: list[int]) -> Framed:
        """Adds the model's special tokens around one text or a pair."""
        framed = Framed([], [])
        remaining = iter(parts)
        for special, kind in self._templates[len(parts)]:
            ids = next(remaining) if special is None else [special]
            framed.ids.extend(ids)
            framed.types.extend([kind] * len(ids))
        return framed

    def run(self, inputs: Sequence[Framed]) -> NDArray[np.float32]:
        """Returns one row of output for each input."""
        # onnxruntime keeps half a megabyte for each thread that has ever called it, so only these few do.
        # A single input, such as a query, has a pool of its own, or it would wait behind a whole batch.
        threads = _pool("lone", 2 * self._threads) if len(inputs) == 1 else _pool("batch", self._threads)
        rows = threads.map(self._run_one, inputs)
        return np.array(list(rows), dtype=np.float32).reshape(len(inputs), self.manifest.outputs)

    def _run_one(self, framed: Framed) -> NDArray[np.float32]:
        feed = {"ids": np.array([framed.ids], np.int32), "types": np.array([framed.types], np.int32)}
        row: NDArray[np.float32] = self._session.run(None, feed)[0][0]
        return row

    def _template(self, sample: str | tuple[str, str]) -> list[tuple[int | None, int]]:
        """Returns the (id, type) of each special token, with None where a part goes.

        The tokenizer frames only text, and windows are cut from ids, so its framing is learnt from a sample.
        """
        words = self.tokenize("a")
        encoding = self._tokenizer.encode(sample, padding=None, truncation=None)
        pairs = zip(encoding.ids, encoding.type_ids, strict=True)
        return [(None if token == words[0] else token, kind) for token, kind in pairs if token not in words[1:]]


@cache
def _pool(name: str, threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix=f"inference-{name}")


if hasattr(os, "register_at_fork"):
    # A forked worker inherits the pool but not its threads, and would wait on them for ever.
    os.register_at_fork(after_in_child=_pool.cache_clear)
