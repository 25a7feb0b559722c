"""What every route shares: keys, slashes, errors, and odd input."""

import re
from uuid import uuid4

import pytest

from keepwell.mem0 import urls
from tests.mem0_.calling import Mem0

ANA = {"user_id": "ana"}
HELLO = {"messages": [{"role": "user", "content": "Hello"}], **ANA}
ODD = [None, True, -1, 1e30, 10**30, "", " ", "*", "x" * 300, "\x00", "9999-12-31", [], [None], {}, {"a": {"b": []}}]


def test_any_key_can_ping_under_either_scheme_and_with_doubled_slashes(team):
    reader = Mem0(team.key("reader"))
    identity = {"org_id": str(team.project.workspace_id), "project_id": str(team.project.id)}

    for path, scheme in (("/v1/ping/", "Token"), ("//v1//ping//", "Bearer"), ("/v1/ping", "token")):
        reply = reader.call("GET", path, headers={"Authorization": f"{scheme} {reader.rest.secret}"})
        assert reply == {"status": "ok", "user_email": None, **identity}
    for header in ("", "Token m0-nothing", f"Basic {reader.rest.secret}"):
        assert reader.call("GET", "/v1/ping/", headers={"Authorization": header}, expect=401)["detail"]


def test_a_reader_changes_nothing_and_only_an_admin_sees_the_project(team, mem0):
    reader = Mem0(team.key("reader"))
    for route in urls.routing.ROUTES:
        path = "/" + re.sub(r"\(\?P<.*?\)", str(uuid4()), route.pattern.pattern).replace("/*", "/").replace("/+", "/")
        if (route.method != "GET" and not path.startswith("//v3/memories/")) or path.endswith("/add/"):
            reader.call(route.method, path, expect=403)
        if path.startswith("//api/"):
            mem0.call(route.method, path, expect=403)


@pytest.mark.parametrize(
    ("where", "status"),
    [
        ("POST /v1/exports/", 404),
        ("POST /v1/summary/", 404),
        ("GET /v2/entities/user/ana/profile/", 405),
        ("GET /", 404),
        ("POST /v2/memories/search/", 404),
        ("POST /v1/memories/", 405),
        ("GET /v2/profiles/settings/", 404),
    ],
)
def test_a_route_that_is_not_offered_says_so(mem0, where, status):
    assert "does not offer" in mem0.call(*where.split(), expect=status)["detail"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"custom_categories": [{"a": "b"}]}, "custom_categories: is not supported"),
        ({"immutable": True}, "immutable: is not supported"),
        ({"colour": "red"}, "colour"),
        ({"user_id": None}, "app_id"),
        ({"user_id": "*"}, "user_id"),
        ({"agent_id": "mem0-app:shop"}, "agent_id"),
        ({"filters": {"user_id": "bo"}}, "user_id: is given twice"),
        ({"filters": {"OR": [ANA]}}, "filters"),
        ({"timestamp": 1700000000000}, "milliseconds"),
        ({"messages": [{"role": "system", "content": "Hi"}], "infer": False}, "no text"),
    ],
)
def test_an_add_that_cannot_be_honoured_is_refused_by_name(mem0, options, named):
    assert named in mem0.call("POST", "/v3/memories/add/", HELLO | options, expect=400)["detail"]


def test_harmless_options_and_ordinary_app_ids_pass(mem0):
    for app in ("com.example.shop", "me@example.com", "1234567890123", str(uuid4()), uuid4().hex):
        options = {"output_format": "v1.1", "async_mode": True, "immutable": False, "version": "v2", "app_id": app}
        assert mem0.get(mem0.store("Likes tea.", **options))["app_id"] == app


def test_an_idempotency_key_makes_a_repeated_add_happen_once(mem0):
    first, again = (mem0.call("POST", "/v3/memories/add/", HELLO, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert first == again
    assert mem0.call("GET", "/v1/events/")["count"] == 1


def test_odd_input_is_never_a_fault_of_ours(mem0, paused):
    memory_id = mem0.store("Likes tea.", **ANA)
    reading = "filters as_of categories metadata fields latest_only"
    routes = [
        (
            "POST",
            "/v3/memories/add/",
            HELLO | {"infer": False},
            "messages app_id filters timestamp expiration_date metadata",
        ),
        (
            "POST",
            "/v3/memories/search/",
            {"query": "tea", "filters": {"user_id": "bo"}},
            "query top_k threshold reference_date",
        ),
        ("POST", "/v3/memories/", {"filters": ANA}, f"{reading} page page_size end_date keywords"),
        ("PUT", f"/v1/memories/{memory_id}/", {}, "text metadata timestamp expiration_date"),
        ("PUT", "/v1/batch/", {}, "memories"),
        ("POST", "/v1/feedback/", {"memory_id": memory_id}, "memory_id feedback"),
    ]
    for method, path, body, names in routes:
        for sent in [b"{", b"\xff", b"[]", b"7", *(body | {name: odd} for name in names.split() for odd in ODD)]:
            response = mem0.request(method, path, sent)
            assert response.status_code == 200 or (response.status_code < 500 and response.json()["detail"]), sent
    for odd in ODD:
        for name in ("user_id", "updated_at", "expiration_date", "text", "keywords", "categories", "memory_ids", "NOT"):
            filters = {"app_id": "*", name: odd, "OR": [{"metadata": {"a": odd}}]}
            assert mem0.request("POST", "/v3/memories/", {"filters": filters}).status_code in (200, 400), filters
    for path, status in (("/v1/memories/%00/", 400), ("/v1/memories/nope/", 404), ("/v2/entities/pet/rex/", 400)):
        mem0.call("DELETE", path, expect=status)
