"""Arithmetic on embeddings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def pool(rows: NDArray[np.float32], lengths: Sequence[Sequence[int]]) -> NDArray[np.float32]:
    """One unit vector for each text, from its windows' consecutive rows, weighted by those windows' lengths."""
    if not lengths:
        return rows
    weights = np.array([max(length, 1) for text in lengths for length in text], dtype=np.float32)
    starts = np.cumsum([0, *(len(text) for text in lengths[:-1])])
    return _unit(np.add.reduceat(_unit(rows) * weights[:, None], starts))


def _unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    scaled: NDArray[np.float32] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return scaled
