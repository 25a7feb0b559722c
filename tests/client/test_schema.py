"""Calls every method with every argument, and compares what it sends and reads with /openapi.json."""

import inspect
import json
import re
from datetime import date, datetime
from email import message_from_bytes
from io import BytesIO
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import pytest
from django.test import Client

from keepwell.client import Keepwell
from keepwell.client.methods import Group, Method, Paged
from keepwell.client.replies import SearchResult
from keepwell.client.reply import Reply, fields_of
from tests.client.wires import finished, scripted

SPECIAL = {"file": b"x", "to": BytesIO(), "messages": [], "limit": 1, "wait": False, "on_progress": None, "timeout": 0}
# The client pages and waits in its own way.
ITS_OWN = {"cursor", "wait"}
# A method that reads a part of the reply, or sends one of two kinds of body.
NOT_SENT = {"documents.upload": {"text"}}
NOT_READ = {"conversations.get": {"results", "next_cursor"}}
SCALARS = {"string": str, "integer": int, "number": float, "boolean": bool, "null": NoneType}


def methods():
    client = Keepwell(api_key="unused")
    groups = {"": client} | {f"{name}.": one for name, one in vars(client).items() if isinstance(one, Group)}
    return [
        prefix + name
        for prefix, group in groups.items()
        for name, member in inspect.getmembers(type(group))
        if isinstance(member, Method | Paged) and name not in ("request", "pages")
    ]


def bound(client, name):
    for step in name.split("."):
        client = getattr(client, step)
    return client


def arguments_of(method):
    hints = get_type_hints(inspect.unwrap(method))
    returned = get_args(hints.pop("return"))[-1]
    for name, parameter in inspect.signature(method).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            hints |= get_type_hints(get_args(hints.pop(name))[0])
    return hints, returned


@pytest.fixture(scope="module")
def schema():
    return Client().get("/openapi.json").json()


def options(schema, node):
    """The plain schemas that a node allows."""
    if "$ref" in node:
        return options(schema, schema["components"]["schemas"][node["$ref"].rpartition("/")[2]])
    members = node.get("anyOf") or node.get("oneOf")
    return [one for member in members for one in options(schema, member)] if members else [node]


def members(kind):
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def route_of(schema, request):
    for path in sorted(schema["paths"], key=lambda path: path.count("{")):
        if re.fullmatch(re.sub(r"{\w+}", "x", path), request.url.path):
            return schema["paths"][path][request.method.lower()]
    pytest.fail(f"There is no route {request.url.path}")


def body_names(request):
    if request.headers.get("Content-Type", "").startswith("multipart"):
        form = message_from_bytes(f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.content)
        return {part.get_param("name", header="Content-Disposition") for part in form.get_payload()} - {"file"}
    return set(json.loads(request.content)) if request.headers.get("Content-Type") == "application/json" else set()


def compare(schema, kind, node, where, unread=frozenset()):
    allowed = options(schema, node)
    if any(one.get("type") == "null" for one in allowed):
        assert NoneType in members(kind) or kind is Any, f"{where} may be null"
    allowed = [one for one in allowed if one.get("type") != "null"]
    kinds = [one for one in members(kind) if one is not NoneType]
    if len(kinds) > 1:
        for member, one in zip(kinds, allowed, strict=True):
            compare(schema, member, one, where)
        return
    [kind] = kinds
    if kind is SearchResult:
        for name, field in fields_of(kind).items():
            having = [one["properties"][name] for one in allowed if name in one["properties"]]
            assert len(having) == len(allowed) or (having and NoneType in members(field)), f"{where}.{name}"
            compare(schema, field, having[0], f"{where}.{name}")
        return
    for one in allowed:
        if get_origin(kind) is list:
            compare(schema, get_args(kind)[0], one["items"], where)
        elif get_origin(kind) is dict:
            assert one["type"] == "object", where
        elif kind is Any:
            assert "type" not in one, where
        elif issubclass(kind, Reply):
            assert set(fields_of(kind)) == set(one["properties"]) - unread, f"{where} as {kind.__name__}"
            for name, field in fields_of(kind).items():
                compare(schema, field, one["properties"][name], f"{where}.{name}")
        else:
            assert kind is ({"date-time": datetime, "date": date}.get(one.get("format")) or SCALARS[one["type"]]), where


@pytest.mark.parametrize("name", methods())
def test_a_method_takes_the_fields_of_its_route_and_returns_its_reply(schema, name):
    client, requests = scripted({"results": [], "next_cursor": None, "status": "succeeded"})
    hints, returned = arguments_of(bound(client, name))
    finished(client, lambda _: bound(client, name)(**{one: SPECIAL.get(one, "x") for one in hints}))
    [request] = requests
    route = route_of(schema, request)
    query = {one["name"]: one["schema"] for one in route.get("parameters", []) if one["in"] == "query"}
    shape = route.get("requestBody", {}).get("content", {}).get("application/json")
    body = options(schema, shape["schema"])[0]["properties"] if shape else {}

    assert set(request.url.params) <= set(query)
    assert body_names(request) <= set(body)
    unsent = {*query, *body} - {*request.url.params, *body_names(request)}
    assert unsent - ITS_OWN == NOT_SENT.get(name, set())
    required = {one["name"] for one in route.get("parameters", []) if one["in"] == "query" and one.get("required")}
    required |= set(options(schema, shape["schema"])[0].get("required", ()) if shape else ())
    parameters = inspect.signature(bound(client, name)).parameters
    assert required <= {one for one in parameters if parameters[one].default is inspect.Parameter.empty}
    for field, node in (query | body).items():
        words = {word for one in members(hints.get(field)) if get_origin(one) is Literal for word in get_args(one)}
        if words:
            assert words == {word for one in options(schema, node) for word in one.get("enum", ())}, field

    for status, reply in route["responses"].items():
        if status.startswith("2") and returned not in (None, NoneType):
            node = reply["content"]["application/json"]["schema"]
            if inspect.unwrap(bound(client, name)).__annotations__["return"].__name__ == "Listing":
                node = options(schema, node)[0]["properties"]["results"]["items"]
            compare(schema, returned, node, name, NOT_READ.get(name, set()))
