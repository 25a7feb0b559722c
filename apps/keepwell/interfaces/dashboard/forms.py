"""Parses a browser's form or query string into a pydantic shape."""

from collections.abc import Mapping
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from django.http import QueryDict
from pydantic import BaseModel, Json
from pydantic_core import to_jsonable_python

from keepwell.core.errors import Conflict, Invalid
from keepwell.core.shapes import JsonObject, Shape, parse
from keepwell.core.storable import require_storable

S = TypeVar("S", bound=BaseModel)

# The dashboard adds these fields to forms itself, so they belong to no shape.
OWN_FIELDS = ("csrfmiddlewaretoken", "confirmed")


class Editing(Shape):
    """A form that edits a record which has no version number.

    The template tag `shown` makes the form send back the values that it was opened with, so that a concurrent change is
    noticed.
    """

    shown: Json[JsonObject] | None = None

    def changes(self, submitted: Mapping[str, object], stored: Mapping[str, object]) -> JsonObject:
        """Returns the fields that the person changed. Raises `Conflict` if someone else changed one of them too."""
        changed = {}
        for name, value in submitted.items():
            current = to_jsonable_python(stored[name])
            shown = (self.shown or {}).get(name, current)
            if to_jsonable_python(value) in (shown, current):
                continue
            if shown != current:
                raise changed_meanwhile()
            changed[name] = value
        return changed


def changed_meanwhile() -> Conflict:
    return Conflict("Someone has changed this since you opened the page, so nothing was saved. Reload it to see how.")


def read(shape: type[S], sent: QueryDict) -> S:
    """Parses a form or a query string. A field that was left empty counts as not given."""
    fields: dict[str, Any] = {}
    for name, values in sent.lists():
        filled = [str(value).replace("\r\n", "\n") for value in values if value != ""]
        if filled and name not in OWN_FIELDS:
            declared = shape.model_fields.get(name)
            fields[name] = filled if declared and _is_collection(declared.annotation) else filled[-1]
    require_storable(fields)
    return validate(shape, fields)


def validate(shape: type[S], fields: object) -> S:
    """Parses `fields`, leaving the prefix "body: " out of errors, since it means nothing to a person at a form."""
    try:
        return parse(shape, fields)
    except Invalid as error:
        raise Invalid(error.detail.removeprefix("body: "), fields=error.fields) from None


def lines(text: str | None) -> list[str]:
    """Splits a text area into its lines, without the blank ones."""
    return [line.strip() for line in (text or "").split("\n") if line.strip()]


def _is_collection(annotation: Any) -> bool:
    if get_origin(annotation) in (Union, UnionType, Annotated):
        return any(map(_is_collection, get_args(annotation)))
    return get_origin(annotation) in (list, tuple, set)
