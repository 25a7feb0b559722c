"""Reduces a query to a sketch of 1,024 bits, from which its similarity to a later query can be estimated.

The query's words are not kept.
"""

import hashlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.db import models
from numpy.typing import NDArray

from keepwell.core.sql import Sql, sql

BITS = 1024


class Sketch(NamedTuple):
    space_id: int
    bits: str
    """The bits, in hexadecimal."""


class Sketched(models.Model):
    """A row that keeps the sketch of a query, if the query had a vector."""

    space_id = models.BigIntegerField(null=True)
    sketch = models.TextField(default="", db_default="")

    class Meta:
        abstract = True

    @property
    def query(self) -> Sketch | None:
        return None if self.space_id is None else Sketch(self.space_id, self.sketch)


def columns(sketch: Sketch | None) -> dict[str, object]:
    return {"space_id": sketch.space_id if sketch else None, "sketch": sketch.bits if sketch else ""}


def sketch_of(space_id: int, vector: NDArray[np.float32], particulars: str) -> Sketch:
    """Returns a sketch in which each bit says on which side of one fixed plane the vector lies.

    The bits are masked by a hash of `particulars`, so sketches with different particulars look unrelated.
    """
    sides = (_planes(len(vector)) @ vector > 0) ^ _random_bits(particulars, BITS)
    return Sketch(space_id, np.packbits(sides).tobytes().hex())


def cosine(sketch: Sketch) -> Sql:
    """Returns SQL for the cosine with a row's query, to about 0.03. It is 0 if their vector spaces differ."""
    return sql(
        f"""CASE WHEN space_id = %(space_id)s
            THEN cos(pi() * bit_count(('x' || sketch)::bit({BITS}) # ('x' || %(bits)s)::bit({BITS})) / {BITS})
            ELSE 0 END""",
        space_id=sketch.space_id,
        bits=sketch.bits,
    )


@lru_cache(maxsize=2)
def _planes(dimensions: int) -> NDArray[np.float32]:
    return np.where(_random_bits("planes", BITS * dimensions), 1, -1).astype(np.float32).reshape(BITS, dimensions)


def _random_bits(seed: str, count: int) -> NDArray[np.bool_]:
    """Returns bits from a hash, since stored sketches must outlast any release of numpy's generators."""
    return np.unpackbits(np.frombuffer(hashlib.shake_256(seed.encode()).digest(count // 8), np.uint8)).astype(np.bool_)
