"""Pages in a stable order. A cursor is a position, not an offset, so rows added meanwhile shift nothing."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import DateTimeField, Model, Q, QuerySet

from keepwell.core.errors import Invalid
from keepwell.core.shapes import Paged
from keepwell.core.storable import read_json

M = TypeVar("M", bound=Model)

NEWEST_FIRST = ("-created_at", "-id")


@dataclass(frozen=True)
class Page(Generic[M]):
    rows: list[M]
    next_cursor: str | None


def paginate(rows: QuerySet[M], order: Sequence[str], paged: Paged) -> Page[M]:
    """`order` must end in a unique column."""
    limit = paged.limit
    cursor = paged.cursor
    if cursor is not None:
        try:
            position = read_json(base64.urlsafe_b64decode(cursor + "=="), field="cursor")
            rows = rows.filter(_after(rows.model, order, position))
        except (Invalid, ValidationError, ValueError, OverflowError):
            raise Invalid.field("cursor", "is not a next_cursor of this list") from None
    found = list(rows.order_by(*order)[: limit + 1])
    if len(found) <= limit:
        return Page(found, None)
    last = json.dumps([str(getattr(found[limit - 1], column.lstrip("-"))) for column in order])
    return Page(found[:limit], base64.urlsafe_b64encode(last.encode()).decode().rstrip("="))


def _after(model: type[Model], order: Sequence[str], position: object) -> Q:
    if not isinstance(position, list) or not all(isinstance(value, str) for value in position):
        raise ValueError("not a position")
    later = Q()
    tied = Q()
    names = [column.lstrip("-") for column in order]
    times = {field.name for field in model._meta.fields if isinstance(field, DateTimeField)}
    values = [
        datetime.fromisoformat(text).astimezone(UTC) if name in times else text
        for name, text in zip(names, position, strict=True)
    ]
    for column, name, value in zip(order, names, values, strict=True):
        later |= tied & Q(**{f"{name}__{'lt' if column.startswith('-') else 'gt'}": value})
        tied &= Q(**{name: value})
    # The plain bound on the first column lets an index start at the position.
    first = names[0] + ("__lte" if order[0].startswith("-") else "__gte")
    return Q(**{first: values[0]}) & later
