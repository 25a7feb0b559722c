"""Every route, by every role, by another project's key and by a key bound to another user."""

import importlib
import pkgutil
from collections import Counter

import pytest
from django.test import Client
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from pydantic import TypeAdapter

from keepwell.core.shapes import parse
from keepwell.interfaces.api import reference, urls
from tests.interfaces.api import access
from tests.interfaces.api.access import UNSEEN

ROLES = ["reader", "agent", "admin", "owner"]
AREAS = [importlib.import_module(found.name) for found in pkgutil.iter_modules(access.__path__, f"{access.__name__}.")]
TABLE = [(*row, area) for area in AREAS for row in area.ROWS]
# These may use up what was furnished, so the owner needs their own.
CHANGES = [row for row in TABLE if not row[0].startswith("GET ")]


def each_of(rows):
    return pytest.mark.parametrize("row", rows, ids=[row[0] for row in rows])


def test_the_table_covers_every_route():
    assert sorted(row[0] for row in TABLE) == sorted(f"{route.method} {route.path}" for route in urls.ROUTES)


@each_of(TABLE)
def test_a_route_is_closed_to_lower_roles_and_strangers_and_open_to_its_own(team, outsider, paused, row):
    where, query, body, least, status, bound, area = row
    furnished = area.furnish(team)
    method, path = where.split()
    assert Client().generic(method, f"/v1{path}").status_code == 401
    for role in ROLES[: ROLES.index(least)]:
        assert furnished.call(team.key(role), where, query, body).status_code == 403

    outcomes = bound if isinstance(bound, tuple) else (bound, 404 if bound == 404 else UNSEEN)
    for stranger, expected in zip([team.key("admin", user_id="u2"), outsider], outcomes, strict=True):
        reply = furnished.call(stranger, where, query, body)
        assert reply.status_code == (status if expected == UNSEEN else expected)
        assert not any(secret.encode() in reply.getvalue() for secret in furnished.secrets)

    assert furnished.call(team.key(least), where, query, body).status_code == status
    if method == "GET":
        assert furnished.call(team.key("owner"), where, query, body).status_code == status


@each_of(CHANGES)
def test_an_owner_may_make_the_same_changes(team, paused, row):
    where, query, body, _, status, _, area = row
    assert area.furnish(team).call(team.key("owner"), where, query, body).status_code == status


def classes_in(node):
    """The models and enums in a pydantic core schema."""
    if isinstance(node, dict):
        if node.get("type") in ("model", "enum", "dataclass"):
            yield node["cls"]
        node = list(node.values())
    if isinstance(node, list | tuple):
        for member in node:
            yield from classes_in(member)


def test_no_two_shapes_in_the_schema_have_one_name():
    # The schema names a shape by its class alone, and drf-spectacular keeps the first without a word.
    shapes = {shape for route in urls.ROUTES for shape in (*route.replies.values(), route.inputs.get("body")) if shape}
    classes = {one for shape in shapes for one in classes_in(TypeAdapter(shape).core_schema)}
    names = Counter(one.__name__ for one in classes)

    assert len(classes) > len(shapes)
    assert {one for one in classes if names[one.__name__] > 1} == set()


def test_the_schema_is_valid_and_every_body_has_an_example_that_parses(database):
    GENERATOR_STATS.reset()
    reference.rendered.cache_clear()
    schema = Client().get("/openapi.json").json()

    validate_schema(schema)
    assert not GENERATOR_STATS, "drf-spectacular warned"
    for route in urls.ROUTES:
        described = schema["paths"][f"/v1{route.path}"][route.method.lower()]
        if "body" in route.inputs:
            [example] = described["requestBody"]["content"]["application/json"]["examples"].values()
            parse(route.inputs["body"], example["value"])


def test_the_schema_is_made_once_whatever_is_asked(database):
    replies = [Client().get(f"/openapi.json{query}") for query in ("", "?version=2", "?lang=de")]

    assert len({reply.content for reply in replies}) == 1
    assert reference.rendered.cache_info().misses == 1


def test_the_reference_page_loads_nothing_from_elsewhere(database):
    page = Client().get("/docs").content.decode()

    assert "/static/" in page
    assert "//" not in page


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_health_needs_no_key(database, path):
    assert Client().get(path, headers={"Accept": "text/html"}).status_code == 200
