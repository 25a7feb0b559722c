"""Splits tokens into windows that a model can take, so that nothing is cut off."""

import math


def windows(tokens: list[int], *, size: int, overlap: int = 0) -> list[list[int]]:
    """The fewest windows of at most `size` tokens, of even length so that the last is no scrap."""
    if len(tokens) <= size:
        return [tokens]
    span = len(tokens) - overlap
    count = math.ceil(span / (size - overlap))
    return [tokens[span * index // count : span * (index + 1) // count + overlap] for index in range(count)]
