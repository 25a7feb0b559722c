"""Describes a route to drf-spectacular, from the same shapes that parse its input."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse, extend_schema

from keepwell.api import forms, problems
from keepwell.api.routing import Attachment, Route

SECURITY = "key"
_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", str, OpenApiParameter.HEADER, description="A repeat within 24 hours returns the first reply."
)


def described(route: Route) -> Callable[[Any], Any]:
    summary, _, more = (inspect.getdoc(route.handler) or "").partition("\n\n")
    responses: dict[Any, Any] = dict(route.replies)
    if responses.get(200) is Attachment:
        responses = {(200, "application/octet-stream"): bytes}
    responses["default", problems.MEDIA_TYPE] = OpenApiResponse(problems.Problem, "A problem document.")
    return extend_schema(
        operation_id=route.handler.__name__,
        summary=summary,
        description=f"{more}\n\nNeeds the role `{route.role}` or a higher one.".strip(),
        tags=[route.path.split("/")[1]],
        auth=[{SECURITY: []}],  # type: ignore[list-item]
        parameters=[*_path(route), *_query(route), *([_IDEMPOTENCY_KEY] if route.writes else [])],
        request=_request(route),
        responses=responses,
        examples=[OpenApiExample("Example", route.example, request_only=True)] if route.example is not None else None,
    )


def _request(route: Route) -> dict[str, Any] | None:
    if "upload" in route.inputs:
        return {"application/octet-stream": {"type": "string", "format": "binary"}}
    if "body" not in route.inputs:
        return None
    request = {"application/json": route.inputs["body"]}
    if "file" in route.inputs:
        fields = {name: {"type": "string"} for name in route.inputs["body"].model_fields if name != "text"}
        properties = {"file": {"type": "string", "format": "binary"}, **fields}
        request[forms.MEDIA_TYPE] = {"type": "object", "properties": properties, "required": ["file"]}
    return request


def _path(route: Route) -> list[OpenApiParameter]:
    return [
        OpenApiParameter(name, route.inputs[name], OpenApiParameter.PATH) for name in re.findall(r"{(\w+)}", route.path)
    ]


def _query(route: Route) -> list[OpenApiParameter]:
    schema = route.query_shape.model_json_schema()
    parameters = []
    for name, field in schema["properties"].items():
        # A URL cannot say null, so only the first branch of an optional field applies.
        first = field.get("anyOf", [field])[0]
        first = schema["$defs"][first["$ref"].rpartition("/")[2]] if "$ref" in first else first
        required = name in schema.get("required", ())
        parameters.append(OpenApiParameter(name, first, required=required, description=field.get("description", "")))
    return parameters
