"""Describes pydantic shapes in the OpenAPI schema: requests as they are validated, replies as they are serialised."""

import json
from typing import Any

from drf_spectacular.contrib.pydantic import PydanticExtension
from drf_spectacular.plumbing import ResolvedComponent
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from keepwell.core.shapes import Shape

_REF_PREFIX = "#/components/schemas/"
# A shape that callers send has more required fields in a reply, so there its name gets this prefix.
_REPLY_PREFIX = "Shown"


class _ShapeSchema(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A reply has every field, defaults too, unless the field says when it is left out."""
        if self.mode == "serialization":
            return not field.get("serialization_exclude_if")
        return super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class ShapeExtension(PydanticExtension):  # type: ignore[no-untyped-call]
    priority = 1

    def get_name(self, auto_schema: Any, direction: str) -> str:
        # This call silences a false warning of two shapes with one name, given when a shape is also part of another.
        super().get_name(auto_schema, direction)  # type: ignore[no-untyped-call]
        returned = direction == "response" and issubclass(self.target, Shape)
        return f"{_REPLY_PREFIX if returned else ''}{self.target.__name__}"

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        mode: JsonSchemaMode = "serialization" if direction == "response" else "validation"
        schema: dict[str, Any] = self.target.model_json_schema(True, _REF_PREFIX + "{model}", _ShapeSchema, mode)
        if direction == "response":
            schema = _as_reply(schema)
        for name, part in schema.pop("$defs", {}).items():
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name)  # type: ignore[no-untyped-call]
            auto_schema.registry.register_on_missing(component)
        return schema


def _as_reply(schema: dict[str, Any]) -> dict[str, Any]:
    """Allows unknown fields in a reply's shapes, since a later release may add some, and renames those shapes."""
    parts = schema.get("$defs", {})
    for name, part in [*parts.items(), ("", schema)]:
        if part.get("additionalProperties") is False:
            del part["additionalProperties"]
            part["title"] = _REPLY_PREFIX + part["title"]
            if name:
                parts[_REPLY_PREFIX + name] = parts.pop(name)
    text = json.dumps(schema)
    for name in parts:
        sent = name.removeprefix(_REPLY_PREFIX)
        if sent not in parts:
            text = text.replace(f'"{_REF_PREFIX}{sent}"', f'"{_REF_PREFIX}{name}"')
    renamed: dict[str, Any] = json.loads(text)
    return renamed
