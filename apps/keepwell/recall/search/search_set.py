"""The records that one search ranks: all the visible ones, or a shortlist of them and a sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from keepwell.recall.search.corpus import Corpus, Mask, Scores
from keepwell.recall.search.visible_records import REF_TYPES


@dataclass(frozen=True)
class SearchSet:
    corpus: Corpus
    wanted: Mask
    """Marks the records that may be results."""
    terms: NDArray[np.int32]
    """The hashes of the query's lexemes."""
    has_feedback: bool
    """Whether any feedback counts for this search. It is read with the terms, so having none costs no round trip."""
    sample_weights: Scores | None = None
    """For a shortlist, how many visible records each record represents in statistics. Otherwise it is None."""

    @cached_property
    def weights(self) -> Scores:
        return np.ones(len(self.corpus), np.float32) if self.sample_weights is None else self.sample_weights

    @property
    def effective_size(self) -> float:
        """The number of records that the results are the best of. Those that a filter rejects do not count."""
        if self.sample_weights is not None:
            return float(self.sample_weights.sum())
        types = self.corpus.records["ref"] % REF_TYPES
        wanted = np.bincount(types, self.wanted)
        passing = wanted.sum() / np.bincount(types)[wanted > 0].sum()
        return float(passing * len(self.corpus))
