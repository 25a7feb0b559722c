"""Building blocks for what Mem0's clients send: options that we ignore or refuse, times, and pages."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, ClassVar
from urllib.parse import urlencode

from django.http import HttpRequest
from pydantic import BeforeValidator, Field, model_validator

from keepwell.core.errors import Invalid
from keepwell.core.shapes import JsonObject, Shape
from keepwell.core.times import parse_instant

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def instant(value: object) -> datetime:
    """Unix seconds, or ISO 8601."""
    if isinstance(value, str) and re.fullmatch(r"\d{9,20}(\.\d+)?", value):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        with suppress(OverflowError, ValueError):
            return parse_instant(_EPOCH + timedelta(seconds=value))
        raise ValueError("is too large for Unix seconds; divide milliseconds by 1,000")
    return parse_instant(value)


def last_instant(value: object) -> datetime:
    """A date includes its whole day, in UTC."""
    moment = instant(value)
    whole_day = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value.strip())
    return datetime.combine(moment.date(), time.max, UTC) if whole_day else moment


Moment = Annotated[datetime, BeforeValidator(instant)]
LastMoment = Annotated[datetime, BeforeValidator(last_instant)]


class Options(Shape):
    """A null is an option that was not given."""

    ignored: ClassVar[tuple[str, ...]] = ()
    """They would change nothing here. docs/mem0.md lists them."""
    refused: ClassVar[dict[str, str]] = {}
    """With the reason. One that is turned off or empty asks for nothing, and passes."""
    nullable: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _sifted(cls, data: object) -> object:
        if not isinstance(data, dict):
            raise ValueError("must be an object")
        for name, reason in cls.refused.items():
            if data.get(name):
                raise Invalid.field(name, f"is not supported: {reason}")
        dropped = {"output_format", "version", "api_version", "source", *cls.ignored, *cls.refused}
        given = {name: value for name, value in data.items() if value is not None or name in cls.nullable}
        return {name: value for name, value in given.items() if name not in dropped}


class Paging(Options):
    page: Annotated[int, Field(ge=1, le=10**9)] = 1
    page_size: Annotated[int, Field(ge=1, le=200)] = 100

    @property
    def window(self) -> slice:
        return slice((self.page - 1) * self.page_size, self.page * self.page_size)

    def around(self, results: list[JsonObject], count: int, request: HttpRequest) -> JsonObject:
        def link(page: int) -> str:
            return request.build_absolute_uri(f"?{urlencode({'page': page, 'page_size': self.page_size})}")

        return {
            "count": count,
            "next": link(self.page + 1) if self.window.stop < count else None,
            "previous": link(self.page - 1) if self.page > 1 else None,
            "results": results,
        }
