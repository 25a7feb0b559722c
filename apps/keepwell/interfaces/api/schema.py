"""Describes a route to drf-spectacular, from the same shapes that parse its input."""

import inspect
import re
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse, extend_schema
from pydantic import BaseModel

from keepwell.core import limits
from keepwell.interfaces.api import (
    components,  # noqa: F401  (components registers itself)
    problems,
)
from keepwell.interfaces.api.routing import Attachment, Route
from keepwell.interfaces.http.parsers import FormParser

SECURITY = "key"
PROBLEM: dict[Any, Any] = {("default", problems.MEDIA_TYPE): OpenApiResponse(problems.Problem, "A problem document.")}
_ID = {"type": "string", "minLength": 1, "maxLength": limits.ID_CHARACTERS}
_FILE = {"type": "string", "format": "binary"}


def described(route: Route) -> Callable[[Any], Any]:
    summary, _, more = (inspect.getdoc(route.handler) or "").partition("\n\n")
    return extend_schema(
        operation_id=route.handler.__name__,
        summary=summary,
        description=f"{more}\n\nNeeds the role `{route.role}` or a higher one.".strip(),
        tags=[route.path.split("/")[1]],
        auth=[{SECURITY: []}],  # type: ignore[list-item]
        parameters=[*_path(route), *_query(route), *_headers(route)],
        request=_request(route),
        responses=_replies(route) | PROBLEM,
        examples=[OpenApiExample("Example", route.example, request_only=True)] if route.example is not None else None,
    )


def require_files(result: dict[str, Any], **_hook: object) -> dict[str, Any]:
    """Marks file bodies as required, since drf-spectacular takes a body that has no shape for an optional one."""
    for methods in result["paths"].values():
        for body in (operation["requestBody"] for operation in methods.values() if "requestBody" in operation):
            if set(body["content"]) != {"application/json"}:
                body["required"] = True
    return result


def _replies(route: Route) -> dict[Any, Any]:
    if route.replies.get(200) is Attachment:
        return {(200, "application/octet-stream"): OpenApiResponse(_FILE, "The file.")}
    return {status: OpenApiResponse(shape, HTTPStatus(status).phrase) for status, shape in route.replies.items()}


def _request(route: Route) -> dict[str, Any] | None:
    if "upload" in route.inputs:
        return {"application/octet-stream": _FILE}
    if "body" not in route.inputs:
        return None
    request = {"application/json": route.inputs["body"]}
    if "file" in route.inputs:
        fields = {name: field for name, field in _text_fields(route.inputs["body"]).items() if name != "text"}
        request[FormParser.media_type] = {
            "type": "object",
            "properties": fields | {"file": _FILE, "metadata": {"type": "string", "description": "A JSON object."}},
            "required": ["file"],
            "additionalProperties": False,
        }
    return request


def _path(route: Route) -> list[OpenApiParameter]:
    kinds = {name: route.inputs[name] for name in re.findall(r"{(\w+)}", route.path)}
    return [OpenApiParameter(name, _ID if kind is str else kind, OpenApiParameter.PATH) for name, kind in kinds.items()]


def _query(route: Route) -> list[OpenApiParameter]:
    return [
        OpenApiParameter(
            name,
            field,
            required=route.query_shape.model_fields[name].is_required(),
            description=field.pop("description", ""),
            explode=False if field["type"] == "array" else None,
        )
        for name, field in _text_fields(route.query_shape).items()
    ]


def _headers(route: Route) -> list[OpenApiParameter]:
    def header(name: str, schema: Any, description: str, **options: Any) -> OpenApiParameter:
        return OpenApiParameter(name, schema, OpenApiParameter.HEADER, description=description, **options)

    always = [
        header("X-Request-Id", str, "Names this request in the server's log.", response=True, required=True),
        header("Retry-After", int, "In a 429 or 503: the seconds to wait.", response=["default"]),
    ]
    repeats = [
        header("Idempotency-Key", _ID, "A repeat within 24 hours returns the first reply."),
        header("Idempotent-Replayed", bool, "Sent with such a repeat.", response=list(route.replies)),
    ]
    return always + repeats if route.writes else always


def _text_fields(shape: type[BaseModel]) -> dict[str, dict[str, Any]]:
    """Describes a shape's fields for a query or a form. Neither can express null, so that branch is left out."""
    schema = shape.model_json_schema()
    fields = {}
    for name, field in schema["properties"].items():
        first = field.pop("anyOf", [{}])[0] | field
        named = schema["$defs"][first.pop("$ref").rpartition("/")[2]] if "$ref" in first else {}
        fields[name] = {key: value for key, value in (named | first).items() if key != "title" and value is not None}
    return fields
