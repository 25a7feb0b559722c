"""Runs a built model on sequences of tokens."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from keepwell.language.inference.manifest import GRAPH, TOKENIZER, Manifest
from keepwell.language.inference.tokenizer import Framed, Tokenizer


class Model:
    """A built model, which is safe to share between threads.

    Each sequence runs alone, on one thread. Activations are quantised by their range, so in a batch a text's
    result would depend on its neighbours; and threads that share a sequence must spin to be of any use.
    """

    def __init__(self, folder: Path, *, threads: int) -> None:
        self.manifest = Manifest.read(folder)
        self._threads = threads
        self.tokenizer = Tokenizer(folder / TOKENIZER, lower_case=self.manifest.lower_case)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The graph is already fused where that pays, and the optimiser would fuse it where it does not.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # Both would keep the buffers of the longest text ever seen.
        options.enable_cpu_mem_arena = False
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])

    def room(self, *, parts: int) -> int:
        """Returns how many tokens of text fit in one input, which has one part or a pair."""
        return self.manifest.window - self.tokenizer.special_tokens(parts=parts)

    def run(self, inputs: Sequence[Framed]) -> NDArray[np.float32]:
        """Returns one row of output for each input or, from a tagger, for each token of each input."""
        # onnxruntime keeps half a megabyte for each thread that has ever called it, so only these few do.
        # A single input, such as a query, has a pool of its own, or it would wait behind a whole batch.
        threads = _pool("lone", 2 * self._threads) if len(inputs) == 1 else _pool("batch", self._threads)
        rows = threads.map(self._run_one, inputs)
        return np.vstack([np.empty((0, self.manifest.outputs), np.float32), *rows])

    def _run_one(self, framed: Framed) -> NDArray[np.float32]:
        feed = {"ids": np.array([framed.ids], np.int32), "types": np.array([framed.types], np.int32)}
        rows: NDArray[np.float32] = self._session.run(None, feed)[0]
        return rows


@cache
def _pool(name: str, threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix=f"inference-{name}")


if hasattr(os, "register_at_fork"):
    # A forked worker inherits the pool but not its threads, and would wait on them for ever.
    os.register_at_fork(after_in_child=_pool.cache_clear)
