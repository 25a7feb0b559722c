"""Converts a JSON reply to an object. It avoids pydantic, whose import would double a command's start-up time."""

from collections.abc import Callable
from datetime import date, datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints


class Reply:
    """A reply's fields as attributes, with times parsed. `raw` is its JSON, with any field of a newer server."""

    def __init__(self, raw: dict[str, Any]) -> None:
        self.raw = raw
        for name, kind in fields_of(type(self)).items():
            setattr(self, name, _read(kind, raw.get(name)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.raw == other.raw

    def __repr__(self) -> str:
        shown = [f"{name}={getattr(self, name)!r}" for name in fields_of(type(self)) if self.raw.get(name) is not None]
        return f"{type(self).__name__}({', '.join(shown)})"


fields_of: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def _read(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):
        return _read(next(member for member in get_args(kind) if member is not NoneType), value)
    if get_origin(kind) is list:
        return [_read(get_args(kind)[0], item) for item in value]
    if kind in (datetime, date):
        return kind.fromisoformat(value)
    return kind(value) if isinstance(kind, type) and issubclass(kind, Reply) else value
