"""Reads what a browser's form sent into a shape."""

from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from django.http import QueryDict
from pydantic import BaseModel

from keepwell.core.errors import Invalid
from keepwell.core.shapes import parse
from keepwell.core.storable import require_storable

S = TypeVar("S", bound=BaseModel)

OWN_FIELDS = ("csrfmiddlewaretoken", "confirmed")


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
