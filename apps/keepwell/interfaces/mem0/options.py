"""Building blocks for what Mem0's clients send: options that we do not support, times, and pages."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, ClassVar, Self
from urllib.parse import urlencode

from django.http import HttpRequest
from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, PrivateAttr, model_validator

from keepwell.core import limits
from keepwell.core.shapes import JsonObject, Shape
from keepwell.core.times import parse_instant

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# These options describe the client, and ask for nothing.
_CLIENT_LABELS = ("version", "api_version", "source", "org_name", "project_name")
# These values of unsupported options ask for what happens anyway. For other options, any false or empty value does.
_HARMLESS_VALUES: JsonObject = {"output_format": "v1.1", "keyword_search": True, "temporal_reasoning": True}


def instant(value: object) -> datetime:
    """Parses Unix seconds or ISO 8601."""
    if isinstance(value, str) and re.fullmatch(r"\d{9,20}(\.\d+)?", value):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        with suppress(OverflowError, ValueError):
            return parse_instant(_EPOCH + timedelta(seconds=value))
        raise ValueError("is too large for Unix seconds; divide milliseconds by 1,000")
    return parse_instant(value)


def last_instant(value: object) -> datetime:
    """Parses like `instant`, but a bare date means the end of that day in UTC."""
    moment = instant(value)
    whole_day = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value.strip())
    return datetime.combine(moment.date(), time.max, UTC) if whole_day else moment


Moment = Annotated[datetime, BeforeValidator(instant)]
LastMoment = Annotated[datetime, BeforeValidator(last_instant)]


def not_applied(name: str, reason: str) -> str:
    """Returns a sentence for a reply's `warnings`."""
    return f"{name} was not applied: {reason}."


def unknown_fields(wanted: Collection[str], known: Collection[str]) -> list[str]:
    """Returns a warning if a field is wanted that Mem0's objects have and ours lack."""
    return [] if set(wanted) <= set(known) else [f"Of fields, only these exist here: {', '.join(known)}."]


class Options(Shape):
    """A null is an option that was not given. docs/reference/mem0.md lists those that are renamed or unsupported."""

    unsupported: ClassVar[dict[str, str]] = {
        "output_format": "replies always have the shape of v1.1",
        "enable_graph": "the graph is always built and searched, but replies have no relations",
    }
    """Each option with the reason. The call goes on without them, and its reply warns of each."""
    renamed: ClassVar[dict[str, str]] = {}
    nullable: ClassVar[tuple[str, ...]] = ()
    _warnings: list[str] = PrivateAttr()

    @model_validator(mode="wrap")
    @classmethod
    def _without_unsupported(cls, data: object, handler: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(data, dict):
            raise ValueError("must be an object")
        given = {name: value for name, value in data.items() if value is not None or name in cls.nullable}
        warnings = []
        for name, reason in cls.unsupported.items():
            if name not in given:
                continue
            value = given.pop(name) or False
            if value != _HARMLESS_VALUES.get(name, False):
                warnings.append(not_applied(name, reason))
        for name, ours in cls.renamed.items():
            if name not in given:
                continue
            value = given.pop(name)
            given.setdefault(ours, value)
            if given[ours] != value:
                warnings.append(not_applied(name, f"{ours} takes its place"))
        options = handler({name: value for name, value in given.items() if name not in _CLIENT_LABELS})
        options._warnings = warnings
        return options

    @property
    def warnings(self) -> list[str]:
        return self._warnings


class Paging(Options):
    page: Annotated[int, Field(ge=1, le=10**9)] = 1
    page_size: Annotated[int, Field(ge=1, le=limits.MEM0_RESULTS)] = 100

    @property
    def window(self) -> slice:
        return slice((self.page - 1) * self.page_size, self.page * self.page_size)

    def page_of(self, results: list[JsonObject], count: int, request: HttpRequest) -> JsonObject:
        def link(page: int) -> str:
            return request.build_absolute_uri(f"?{urlencode({'page': page, 'page_size': self.page_size})}")

        return {
            "count": count,
            "next": link(self.page + 1) if self.window.stop < count else None,
            "previous": link(self.page - 1) if self.page > 1 else None,
            "results": results,
        }
