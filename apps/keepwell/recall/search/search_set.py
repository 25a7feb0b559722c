"""The records that one search ranks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from keepwell.recall.search.corpus import Corpus, Mask, Scores
from keepwell.recall.search.pool import REF_TYPES


@dataclass(frozen=True)
class SearchSet:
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

    @property
    def contenders(self) -> float:
        """How many records the results are the best of. Those that a filter rejects do not count."""
        if self.stands_for is not None:
            return float(self.stands_for.sum())
        types = self.corpus.records["ref"] % REF_TYPES
        passing = self.wanted.sum() / np.isin(types, types[self.wanted]).sum()
        return float(passing * len(self.corpus))
