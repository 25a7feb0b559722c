"""Splits tokens into windows that a model can take, and pools the windows' vectors into one for each text."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def windows(tokens: list[int], *, size: int, overlap: int = 0) -> list[list[int]]:
    """Returns the fewest windows of at most `size` tokens, of even length so that the last is not tiny."""
    if len(tokens) <= size:
        return [tokens]
    span = len(tokens) - overlap
    count = math.ceil(span / (size - overlap))
    return [tokens[span * index // count : span * (index + 1) // count + overlap] for index in range(count)]


def pool(rows: NDArray[np.float32], lengths: Sequence[Sequence[int]]) -> NDArray[np.float32]:
    """Returns one unit vector for each text: the mean of its windows' rows, weighted by the windows' lengths."""
    if not lengths:
        return rows
    weights = np.array([max(length, 1) for text in lengths for length in text], dtype=np.float32)
    starts = np.cumsum([0, *(len(text) for text in lengths[:-1])])
    return _unit(np.add.reduceat(_unit(rows) * weights[:, None], starts))


def _unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    scaled: NDArray[np.float32] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return scaled
