"""Building blocks for validated input, and the step from a failed validation to our own error."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    Strict,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import CoreSchema

from keepwell.core import limits
from keepwell.core.errors import Invalid
from keepwell.core.scope import Scope
from keepwell.core.times import parse_instant

Name = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARACTERS)]
Instant = Annotated[datetime, BeforeValidator(parse_instant)]
Flag = Annotated[bool, Strict()]
Count = Annotated[int, Strict()]
Share = Annotated[float, Strict(), Field(ge=0, le=1)]
JsonObject = dict[str, Any]
Days = Annotated[float, Strict(), Field(gt=0, le=36_500)]
Reason = Annotated[str, Field(max_length=limits.REASON_CHARACTERS)]

DEFAULT_NAMESPACE = "default"

_REPORTED_PROBLEMS = 20


def _stop_at_a_bad_member(schema: object) -> None:
    """A report on each of a request's 500,000 values would take half a gigabyte."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "set", "frozenset", "dict"):
            schema["fail_fast"] = True
        schema = [part for name, part in schema.items() if name != "default"]
    if isinstance(schema, list | tuple):
        for part in schema:
            _stop_at_a_bad_member(part)


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _stop_at_a_bad_member(handler.resolve_ref_schema(schema))
        return schema


class Scoped(Shape):
    user_id: Name | None = None
    agent_id: Name | None = None
    run_id: Name | None = None
    shared: Literal["project", "workspace"] | None = None

    @property
    def scope(self) -> Scope:
        return Scope(self.user_id or "", self.agent_id or "", self.run_id or "", self.shared or "")


class Paged(Shape):
    limit: Annotated[int, Field(ge=1, le=limits.PAGE)] = 50
    cursor: Annotated[str, Field(max_length=2000)] | None = None
    """The `next_cursor` of the page before."""


def stated(**keywords: Any) -> Any:
    """Tells the schema of a bound that is checked elsewhere, for a 413 or a better message."""
    return Field(json_schema_extra=keywords)


def with_commas(words: Iterable[str], *alone: str) -> WithJsonSchema:
    """The schema of several words in one parameter of a URL, or of one word that stands `alone`."""
    one = "|".join(words)
    return WithJsonSchema({"type": "string", "pattern": f"^({'|'.join(alone)}|({one})(,({one}))*)$"})


S = TypeVar("S", bound=BaseModel)


def parse(shape: type[S], data: object) -> S:
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        fields: dict[str, list[str]] = {}
        for problem in error.errors(include_input=False, include_url=False)[:_REPORTED_PROBLEMS]:
            name = ".".join(str(part)[: limits.ID_CHARACTERS] for part in problem["loc"]) or "body"
            message = "is not a known field" if problem["type"] == "extra_forbidden" else problem["msg"]
            fields.setdefault(name, []).append(message.removeprefix("Value error, "))
        detail = "; ".join(f"{name}: {problems[0]}" for name, problems in fields.items())
        raise Invalid(detail, fields=fields) from None
