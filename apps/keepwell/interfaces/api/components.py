"""Describes the shapes in the schema: a request's as it is read, and a reply's as it is written."""

import json
from typing import Any

from drf_spectacular.contrib.pydantic import PydanticExtension
from drf_spectacular.plumbing import ResolvedComponent
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from keepwell.core.shapes import Shape

_PLACE = "#/components/schemas/"
# A shape that callers send says more when it comes back, so there it has a name of its own.
_IN_A_REPLY = "Shown"


class _Exact(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A reply has every field, defaults too, unless the field says when it is left out."""
        if self.mode == "serialization":
            return not field.get("serialization_exclude_if")
        return super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Shapes(PydanticExtension):  # type: ignore[no-untyped-call]
    priority = 1

    def get_name(self, auto_schema: Any, direction: str) -> str:
        # This turns off a warning that takes a shape, if it is also part of another, for two.
        super().get_name(auto_schema, direction)  # type: ignore[no-untyped-call]
        returned = direction == "response" and issubclass(self.target, Shape)
        return f"{_IN_A_REPLY if returned else ''}{self.target.__name__}"

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        mode: JsonSchemaMode = "serialization" if direction == "response" else "validation"
        schema: dict[str, Any] = self.target.model_json_schema(True, _PLACE + "{model}", _Exact, mode)
        if direction == "response":
            schema = _as_reply(schema)
        for name, part in schema.pop("$defs", {}).items():
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name)  # type: ignore[no-untyped-call]
            auto_schema.registry.register_on_missing(component)
        return schema


def _as_reply(schema: dict[str, Any]) -> dict[str, Any]:
    """A later release may add fields to a reply, so none is closed."""
    parts = schema.get("$defs", {})
    for name, part in [*parts.items(), ("", schema)]:
        if part.get("additionalProperties") is False:
            del part["additionalProperties"]
            part["title"] = _IN_A_REPLY + part["title"]
            if name:
                parts[_IN_A_REPLY + name] = parts.pop(name)
    text = json.dumps(schema)
    for name in parts:
        if (sent := name.removeprefix(_IN_A_REPLY)) not in parts:
            text = text.replace(f'"{_PLACE}{sent}"', f'"{_PLACE}{name}"')
    renamed: dict[str, Any] = json.loads(text)
    return renamed
