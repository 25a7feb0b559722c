"""Records as arrays, which is how strategies rank them. It holds vectors, hashes and dates, and no text."""

import mmap
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from keepwell.core.actor import Origin
from keepwell.recall.search.pool import MEMORY, MESSAGE, REF_TYPES
from keepwell.store.memories.relations import USER, EntityType

Scores = NDArray[Any]  # of floats
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]

NOWHERE = -1
_WORTH_PAGES = 64 * 1024  # bytes

RECORD = {
    "ref": np.int64,
    "link": np.int64,  # a hash of a message's ids; for a memory, of the message that it came from
    "thread": np.int64,
    "position": np.int64,
    "speaker": np.int64,
    "said": np.float64,  # days since 1970, on the speaker's calendar
    "first_day": np.float64,  # of the dates that its text speaks of, or NaN
    "last_day": np.float64,
    "verified": np.float64,
    "origin": np.int8,
    "confidence": np.float32,
    "asks": np.bool_,
    "observation": np.bool_,
    "procedure": np.bool_,
    "lesson": np.bool_,  # an episode that tells how it went
}
# The part that an entity plays in a memory.
NAMED = 0
RELATED = 1
CAUSAL = 2
ENTITY_TYPES: list[str] = list(get_args(EntityType))


def name_hash(key: str) -> int:
    return zlib.crc32(key.encode())


@dataclass(frozen=True)
class Corpus:
    """Each table's `of` column is an index into the table before it. A record's passages are adjacent."""

    records: Columns
    passages: Columns  # of, id, length, vector
    terms: Columns  # of, hash, count
    names: Columns  # of (a record), entity, alias, part, type

    def __len__(self) -> int:
        return len(self.records["ref"])

    @property
    def size(self) -> int:
        return sum(column.nbytes for table in self._tables for column in table.values())

    @property
    def _tables(self) -> tuple[Columns, ...]:
        return (self.records, self.passages, self.terms, self.names)

    def keeping(self, kept: Mask) -> "Corpus":
        if kept.all():
            return self
        passages = _children(self.passages, kept)
        terms = _children(self.terms, kept[self.passages["of"]])
        return Corpus(_rows(self.records, kept), passages, terms, _children(self.names, kept))

    def plus(self, other: "Corpus") -> "Corpus":
        shifts = (0, len(self), len(self.passages["of"]), len(self))
        return Corpus(
            *(
                {
                    name: np.concatenate([ours[name], more + shift if name == "of" else more])
                    for name, more in theirs.items()
                }
                for ours, theirs, shift in zip(self._tables, other._tables, shifts, strict=True)
            )
        )

    def lasting(self) -> "Corpus":
        """With its vectors in pages of their own. On the heap, each larger successor would leave a hole behind."""
        vectors = self.passages["vector"]
        if vectors.nbytes < _WORTH_PAGES:
            return self
        moved = np.ndarray(vectors.shape, vectors.dtype, mmap.mmap(-1, vectors.nbytes, mmap.MAP_PRIVATE))
        moved[:] = vectors
        return replace(self, passages=self.passages | {"vector": moved})

    def best_of_passages(self, scores: Scores) -> Scores:
        return np.maximum.reduceat(scores, self.first_passage)

    def best_passage(self, record: int, scores: Scores) -> int:
        start = self.first_passage[record]
        return int(start + np.argmax(scores[start : start + self.passage_count[record]]))

    @cached_property
    def sorted_refs(self) -> NDArray[np.int64]:
        return np.sort(self.records["ref"])

    @cached_property
    def passage_count(self) -> Indexes:
        return np.bincount(self.passages["of"], minlength=len(self))

    @cached_property
    def first_passage(self) -> Indexes:
        return np.cumsum(self.passage_count) - self.passage_count

    @cached_property
    def words(self) -> Scores:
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
        """The message that each record came from, or else the record itself. Those with one anchor are a group."""
        messages = np.flatnonzero(self.is_message)
        found = _look_up(self.records["link"][messages], messages, self.records["link"])
        return np.where(self.is_memory & (found != NOWHERE), found, np.arange(len(self)))

    @cached_property
    def conversation(self) -> Indexes:
        """Numbered from 0. A record that came from no message is one of its own."""
        threads = np.where(self.is_message, self.records["thread"], -1 - np.arange(len(self)))[self.anchor]
        return np.unique(threads, return_inverse=True)[1]

    @cached_property
    def neighbours(self) -> dict[int, Indexes]:
        """For each record, the message so many turns from its anchor, or NOWHERE."""
        messages = np.flatnonzero(self.is_message)
        place = (self.records["thread"] << 28) + self.records["position"]
        return {
            step: np.where(self.is_message, _look_up(place[messages], messages, place + step), NOWHERE)[self.anchor]
            for step in (-2, -1, 1, 2)
        }

    @cached_property
    def entity(self) -> Indexes:
        """Each naming's entity, numbered from 0."""
        return np.unique(self.names["entity"], return_inverse=True)[1]

    @cached_property
    def degree(self) -> Indexes:
        return np.bincount(self.entity)


def best_by(groups: Indexes, scores: Scores) -> Scores:
    """For each record, the best score among those in its group."""
    best = np.full(len(scores), -np.inf, np.float32)
    np.maximum.at(best, groups, scores)
    return best[groups]


def top(scores: Scores, among: Mask, count: int) -> Indexes:
    """Best first."""
    indexes = np.flatnonzero(among)
    if len(indexes) > count:
        indexes = np.sort(indexes[np.argpartition(-scores[indexes], count)[:count]])
    return indexes[np.argsort(-scores[indexes], kind="stable")]


def _rows(table: Columns, kept: Mask) -> Columns:
    return {name: column[kept] for name, column in table.items()}


def _children(table: Columns, kept_parents: Mask) -> Columns:
    rows = _rows(table, kept_parents[table["of"]])
    return rows | {"of": (np.cumsum(kept_parents) - 1)[rows["of"]]}


def _look_up(keys: NDArray[np.int64], values: Indexes, sought: NDArray[np.int64]) -> Indexes:
    if not len(keys):
        return np.full(len(sought), NOWHERE)
    order = np.argsort(keys)
    at = order[np.minimum(np.searchsorted(keys, sought, sorter=order), len(keys) - 1)]
    return np.where(keys[at] == sought, values[at], NOWHERE)
