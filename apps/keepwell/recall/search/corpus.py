"""Holds records as numpy arrays, for the strategies to rank. A corpus has vectors, hashes and dates, and no text."""

import mmap
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from keepwell.core.actor import Origin
from keepwell.recall.search.visible_records import MEMORY, MESSAGE, REF_TYPES
from keepwell.store.memories.relations import USER, EntityType

Scores = NDArray[Any]  # of floats
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]

NO_INDEX = -1
"""In an array of indexes, this means that there is no such record."""
_MIN_MMAP_BYTES = 64 * 1024

# The columns of `Corpus.records`.
RECORD = {
    "ref": np.int64,  # its row and its type in one integer
    "link": np.int64,  # a hash of a message's ids; for a memory, of the message that it came from
    "thread": np.int64,
    "position": np.int64,
    "speaker": np.int64,
    "said": np.float64,  # days since 1970, on the speaker's calendar
    "first_day": np.float64,  # of the dates that its text speaks of, or NaN
    "last_day": np.float64,
    "verified": np.float64,  # the day on which it was last verified
    "origin": np.int8,  # the rank of its origin
    "confidence": np.float32,
    "asks": np.bool_,  # a message with a question near its end
    "observation": np.bool_,
    "procedure": np.bool_,
    "lesson": np.bool_,  # an episode that has a lesson or an outcome
}
# An entity's role in a memory: it is only named, it is in a relation, or it is in a causal relation.
NAMED = 0
RELATED = 1
CAUSAL = 2
ENTITY_TYPES: list[str] = list(get_args(EntityType))


def name_hash(key: str) -> int:
    return zlib.crc32(key.encode())


@dataclass(frozen=True)
class Corpus:
    """Four tables of equally long columns. A `parent` column is an index into the table that the row belongs to."""

    records: Columns
    passages: Columns
    """The columns are parent (a record), id, length and vector. A record's passages are adjacent."""
    terms: Columns
    """The columns are parent (a passage), hash and count."""
    names: Columns
    """A row is one entity that a memory names. The columns are parent (a record), entity, alias, role and type."""

    def __len__(self) -> int:
        return len(self.records["ref"])

    @property
    def size(self) -> int:
        """The number of bytes in its arrays."""
        return sum(column.nbytes for table in self._tables for column in table.values())

    @property
    def _tables(self) -> tuple[Columns, ...]:
        return (self.records, self.passages, self.terms, self.names)

    def subset(self, kept: Mask) -> "Corpus":
        if kept.all():
            return self
        passages = _children(self.passages, kept)
        terms = _children(self.terms, kept[self.passages["parent"]])
        return Corpus(_rows(self.records, kept), passages, terms, _children(self.names, kept))

    def concat(self, other: "Corpus") -> "Corpus":
        return Corpus(
            _appended(self.records, other.records, parent_offset=0),
            _appended(self.passages, other.passages, parent_offset=len(self)),
            _appended(self.terms, other.terms, parent_offset=len(self.passages["parent"])),
            _appended(self.names, other.names, parent_offset=len(self)),
        )

    def for_caching(self) -> "Corpus":
        """Returns the corpus with its vectors in an anonymous memory map.

        A cached corpus is replaced by a larger one as its scope grows. On the heap, each replacement would leave a hole
        that is too small for the next.
        """
        vectors = self.passages["vector"]
        if vectors.nbytes < _MIN_MMAP_BYTES:
            return self
        mapped = np.ndarray(vectors.shape, vectors.dtype, mmap.mmap(-1, vectors.nbytes, mmap.MAP_PRIVATE))
        mapped[:] = vectors
        return replace(self, passages=self.passages | {"vector": mapped})

    def best_of_passages(self, scores: Scores) -> Scores:
        """Returns each record's best score, given a score for each passage."""
        return np.maximum.reduceat(scores, self.first_passage)

    def best_passage(self, record: int, scores: Scores) -> int:
        """Returns the index of the record's passage that has the best score."""
        start = self.first_passage[record]
        return int(start + np.argmax(scores[start : start + self.passage_count[record]]))

    @cached_property
    def sorted_refs(self) -> NDArray[np.int64]:
        return np.sort(self.records["ref"])

    @cached_property
    def passage_count(self) -> Indexes:
        return np.bincount(self.passages["parent"], minlength=len(self))

    @cached_property
    def first_passage(self) -> Indexes:
        return np.cumsum(self.passage_count) - self.passage_count

    @cached_property
    def word_count(self) -> Scores:
        return np.add.reduceat(self.passages["length"], self.first_passage)

    @cached_property
    def is_message(self) -> Mask:
        return np.isin(self.records["ref"] % REF_TYPES, MESSAGE)

    @cached_property
    def is_memory(self) -> Mask:
        return np.isin(self.records["ref"] % REF_TYPES, MEMORY)

    @cached_property
    def speakers(self) -> frozenset[int]:
        """The hashes of the first names of the people who speak."""
        people = self.is_message & (self.records["origin"] != Origin.EXTERNAL.rank)
        return frozenset(np.unique(self.records["speaker"][people]).tolist()) - {name_hash(""), name_hash(USER)}

    @cached_property
    def anchor(self) -> Indexes:
        """For each record, the index of the message that it came from, or else its own index.

        Records with the same anchor, a message and the memories that were extracted from it, are called a group.
        """
        messages = np.flatnonzero(self.is_message)
        found = _look_up(self.records["link"][messages], messages, self.records["link"])
        return np.where(self.is_memory & (found != NO_INDEX), found, np.arange(len(self)))

    @cached_property
    def conversation(self) -> Indexes:
        """For each record, the number of its conversation, from 0. A record from no message has a number of its own."""
        threads = np.where(self.is_message, self.records["thread"], -1 - np.arange(len(self)))[self.anchor]
        return np.unique(threads, return_inverse=True)[1]

    @cached_property
    def neighbours(self) -> dict[int, Indexes]:
        """For each step, and each record, the message that is so many turns from its anchor, or NO_INDEX."""
        messages = np.flatnonzero(self.is_message)
        place = (self.records["thread"] << 28) + self.records["position"]
        return {
            step: np.where(self.is_message, _look_up(place[messages], messages, place + step), NO_INDEX)[self.anchor]
            for step in (-2, -1, 1, 2)
        }

    @cached_property
    def entity(self) -> Indexes:
        """For each row of `names`, the number of its entity, from 0."""
        return np.unique(self.names["entity"], return_inverse=True)[1]

    @cached_property
    def degree(self) -> Indexes:
        """For each entity, how many times it is named."""
        return np.bincount(self.entity)


def group_max(groups: Indexes, scores: Scores) -> Scores:
    """Returns, for each record, the best score in its group. `groups` has each record's group number."""
    best = np.full(len(scores), -np.inf, np.float32)
    # `at` has a fast path only for arrays of one type.
    np.maximum.at(best, groups, scores.astype(np.float32, copy=False))
    return best[groups]


def top(scores: Scores, among: Mask, count: int) -> Indexes:
    """Returns the indexes of the `count` best scores that `among` marks, best first."""
    indexes = np.flatnonzero(among)
    if len(indexes) > count:
        indexes = np.sort(indexes[np.argpartition(-scores[indexes], count)[:count]])
    return indexes[np.argsort(-scores[indexes], kind="stable")]


def _rows(table: Columns, kept: Mask) -> Columns:
    return {name: column[kept] for name, column in table.items()}


def _appended(table: Columns, more: Columns, *, parent_offset: int) -> Columns:
    return {
        name: np.concatenate([table[name], column + parent_offset if name == "parent" else column])
        for name, column in more.items()
    }


def _children(table: Columns, kept_parents: Mask) -> Columns:
    """Returns the rows whose parents are kept, with the parents' new indexes."""
    rows = _rows(table, kept_parents[table["parent"]])
    return rows | {"parent": (np.cumsum(kept_parents) - 1)[rows["parent"]]}


def _look_up(keys: NDArray[np.int64], values: Indexes, sought: NDArray[np.int64]) -> Indexes:
    """Returns the value of each sought key, or NO_INDEX where the key is absent."""
    if not len(keys):
        return np.full(len(sought), NO_INDEX)
    order = np.argsort(keys)
    at = order[np.minimum(np.searchsorted(keys, sought, sorter=order), len(keys) - 1)]
    return np.where(keys[at] == sought, values[at], NO_INDEX)
