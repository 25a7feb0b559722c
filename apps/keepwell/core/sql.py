"""Pieces of SQL that carry their own parameters, so that a condition serves the ORM and plain queries alike."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL


@dataclass(frozen=True, slots=True)
class Sql:
    text: str
    params: tuple[Any, ...] = ()

    @property
    def condition(self) -> RawSQL:
        return RawSQL(self.text, self.params, output_field=BooleanField())

    def fetch(self) -> list[tuple[Any, ...]]:
        with connection.cursor() as cursor:
            cursor.execute(self.text, self.params)
            while cursor.nextset():  # the rows are those of the last statement
                pass
            return list(cursor.fetchall())


TRUE = Sql("TRUE")
FALSE = Sql("FALSE")
_NAMED = re.compile(r"%\((\w+)\)s")


def sql(template: str, /, *values: object, **named: object) -> Sql:
    """Each %(name)s takes a value, which stays a parameter, or another piece, which is spliced in.

    A short fragment may have %s and positional values instead. A template has one kind or the other.
    """
    if named:
        (first, *rest), names = _split_at_names(template)
        values = tuple(map(named.__getitem__, names))
    else:
        first, *rest = template.split("%s")
    text = [first]
    params = list[object]()
    for value, following in zip(values, rest, strict=True):
        if isinstance(value, Sql):
            text += value.text, following
            params += value.params
        else:
            text += "%s", following
            params.append(value)
    return Sql("".join(text), tuple(params))


@lru_cache(maxsize=1024)
def _split_at_names(template: str) -> tuple[list[str], list[str]]:
    """Returns the pieces of text, and the names between them. Every search fills in the same few templates."""
    parts = _NAMED.split(template)
    return parts[::2], parts[1::2]


def joined(separator: str, pieces: Iterable[Sql]) -> Sql:
    text = []
    params = list[object]()
    for piece in pieces:
        text.append(piece.text)
        params += piece.params
    return Sql(separator.join(text), tuple(params))


def all_of(conditions: Iterable[Sql]) -> Sql:
    needed = [condition for condition in conditions if condition is not TRUE]
    return _bracketed("AND", needed) if needed else TRUE


def any_of(conditions: Iterable[Sql]) -> Sql:
    possible = [condition for condition in conditions if condition is not FALSE]
    if any(condition is TRUE for condition in possible):
        return TRUE
    return _bracketed("OR", possible) if possible else FALSE


def _bracketed(operator: str, conditions: Iterable[Sql]) -> Sql:
    """Puts brackets around each condition, and around the whole."""
    inner = joined(f") {operator} (", conditions)
    return Sql(f"(({inner.text}))", inner.params)
