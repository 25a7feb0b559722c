"""Declares tools. A tool is a function of the actor and a shape of arguments, and the model reads its docstring."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_type_hints

from mcp import types
from pydantic import BaseModel, ConfigDict
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from keepwell.core.actor import Actor, Role
from keepwell.core.shapes import JsonObject, parse
from keepwell.core.storable import require_storable
from keepwell.workspaces.tenants.context import in_workspace

Effect = Literal["reads", "adds", "changes"]


class Output(BaseModel):
    """A field at its default is left out, since every token of a result fills the model's context."""

    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


@dataclass(frozen=True)
class Tool:
    listing: types.Tool
    role: Role
    shape: type[BaseModel]
    handler: Callable[..., BaseModel]

    def call(self, actor: Actor, arguments: JsonObject) -> BaseModel:
        actor.require(self.role, "This tool")
        require_storable(arguments)
        parsed = parse(self.shape, arguments)
        with in_workspace(actor.workspace_id):
            return self.handler(actor, parsed)


def tool(title: str, effect: Effect, *, idempotent: bool = True) -> Callable[[Callable[..., BaseModel]], Tool]:
    def declare(handler: Callable[..., BaseModel]) -> Tool:
        hints = get_type_hints(handler)
        listing = types.Tool(
            name=handler.__name__,
            title=title,
            description=" ".join((inspect.getdoc(handler) or "").split()),
            input_schema=_schema(hints["arguments"]),
            output_schema=_schema(hints["return"]),
            annotations=types.ToolAnnotations(
                title=title,
                read_only_hint=effect == "reads",
                destructive_hint=effect == "changes",
                idempotent_hint=idempotent,
                open_world_hint=False,
            ),
        )
        return Tool(listing, Role.READER if effect == "reads" else Role.AGENT, hints["arguments"], handler)

    return declare


def passed_on(arguments: BaseModel, *excluded: str) -> JsonObject:
    """Returns the arguments that are set and not null. Models send null for what they mean to leave out."""
    return arguments.model_dump(mode="json", exclude_unset=True, exclude_none=True, exclude=set(excluded))


class _CompactSchema(GenerateJsonSchema):
    """Writes schemas without titles and nulls, which cost tokens and say nothing."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """A host that constrains decoding may take "not blank" for the whole string: one character."""
        return {name: rule for name, rule in super().str_schema(schema).items() if (name, rule) != ("pattern", r"\S")}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return super().default_schema(schema) if schema.get("default") else self.generate_inner(schema["schema"])


def _schema(shape: type[BaseModel]) -> JsonObject:
    """Returns the shape's JSON schema without references, which some hosts do not follow."""
    schema = shape.model_json_schema(schema_generator=_CompactSchema)
    named = schema.pop("$defs", {})
    for one in (schema, *named.values()):
        del one["title"]
        one.pop("description", None)

    def inlined(node: Any) -> Any:
        if isinstance(node, list):
            return [inlined(member) for member in node]
        if not isinstance(node, dict):
            return node
        target = named[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
        return {name: inlined(member) for name, member in (target | node).items() if name != "$ref"}

    return dict(inlined(schema))
