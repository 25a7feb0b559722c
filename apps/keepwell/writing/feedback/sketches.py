"""Stands for a query by 1,024 bits, which can tell how like it a later query is. Its words are not kept."""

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
    """In hexadecimal."""


class Sketched(models.Model):
    """A row that keeps the sketch of a query, if that had a vector."""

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
    """Each bit is the vector's side of one fixed plane. Sketches with other particulars differ as if by chance."""
    sides = (_planes(len(vector)) @ vector > 0) ^ _chance(particulars, BITS)
    return Sketch(space_id, np.packbits(sides).tobytes().hex())


def cosine(sketch: Sketch) -> Sql:
    """With a row's query, to about 0.03. Vectors of two spaces have nothing to do with each other."""
    return sql(
        f"""CASE WHEN space_id = %s
            THEN cos(pi() * bit_count(('x' || sketch)::bit({BITS}) # ('x' || %s)::bit({BITS})) / {BITS}) ELSE 0 END""",
        *sketch,
    )


@lru_cache(maxsize=2)
def _planes(dimensions: int) -> NDArray[np.float32]:
    return np.where(_chance("planes", BITS * dimensions), 1, -1).astype(np.float32).reshape(BITS, dimensions)


def _chance(seed: str, count: int) -> NDArray[np.bool_]:
    """From a hash, since stored sketches must outlast any release of numpy's generators."""
    return np.unpackbits(np.frombuffer(hashlib.shake_256(seed.encode()).digest(count // 8), np.uint8)).astype(np.bool_)
