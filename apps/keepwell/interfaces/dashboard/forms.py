"""Reads what a browser's form sent into a shape."""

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

OWN_FIELDS = ("csrfmiddlewaretoken", "confirmed")


class Editing(Shape):
    """A form for a record that has no version. The tag `shown` has it send back the values that it was opened with."""

    shown: Json[JsonObject] | None = None

    def changes(self, typed: Mapping[str, object], now: Mapping[str, object]) -> JsonObject:
        """The fields that the person changed. Refuses if someone else has changed one of those meanwhile."""
        changed = {}
        for name, value in typed.items():
            current = to_jsonable_python(now[name])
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
    """A field that was left empty is not given."""
    fields: dict[str, Any] = {}
    for name, values in sent.lists():
        filled = [str(value).replace("\r\n", "\n") for value in values if value != ""]
        if filled and name not in OWN_FIELDS:
            known = shape.model_fields.get(name)
            fields[name] = filled if known and _takes_several(known.annotation) else filled[-1]
    require_storable(fields)
    return checked(shape, fields)


def checked(shape: type[S], fields: object) -> S:
    """A fault of the whole is not said to be in the "body", which means nothing to someone who filled in a form."""
    try:
        return parse(shape, fields)
    except Invalid as error:
        raise Invalid(error.detail.removeprefix("body: "), fields=error.fields) from None


def lines(text: str | None) -> list[str]:
    """Of a field that takes one thing on each line."""
    return [line.strip() for line in (text or "").split("\n") if line.strip()]


def _takes_several(annotation: Any) -> bool:
    if get_origin(annotation) in (Union, UnionType, Annotated):
        return any(map(_takes_several, get_args(annotation)))
    return get_origin(annotation) in (list, tuple, set)
