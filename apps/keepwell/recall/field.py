"""The records that one search ranks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from keepwell.recall.corpus import Corpus, Mask, Scores


@dataclass(frozen=True)
class Field:
    corpus: Corpus
    wanted: Mask
    terms: NDArray[np.int32]
    """The hashes of the query's lexemes."""
    taught: bool
    """Whether any feedback counts here. It comes with the terms, so that having none costs no round trip."""
    stands_for: Scores | None = None
    """In a shortlist, how many of the visible records each one represents in statistics."""

    @cached_property
    def weights(self) -> Scores:
        return np.ones(len(self.corpus), np.float32) if self.stands_for is None else self.stands_for
