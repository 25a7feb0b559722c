"""What every route shares: keys, slashes, errors, and odd input."""

import re
from uuid import uuid4

import pytest

from keepwell.core import limits
from keepwell.interfaces.mem0 import urls
from keepwell.operations import tasks
from tests.interfaces.mem0.calling import Mem0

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
    for route in urls.ROUTES:
        path = "/" + re.sub(r"\{\w+\}", str(uuid4()), route.path)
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
        ({"colour": "red"}, "colour"),
        ({"user_id": None}, "app_id"),
        ({"user_id": "*"}, "user_id"),
        ({"agent_id": "mem0-app:shop"}, "agent_id"),
        ({"filters": {"user_id": "bo"}}, "user_id: is given twice"),
        ({"filters": {"OR": [ANA]}}, "filters"),
        ({"timestamp": 1700000000000}, "milliseconds"),
        ({"messages": [{"role": "user", "text": "Hi"}]}, "messages.0.text"),
    ],
)
def test_a_mistaken_add_is_refused_by_name(mem0, options, named):
    assert named in mem0.call("POST", "/v3/memories/add/", HELLO | options, expect=400)["detail"]


@pytest.mark.parametrize("infer", [True, False])
def test_an_add_goes_on_without_what_cannot_be_honoured_and_says_so(mem0, infer):
    options = {"custom_categories": [{"a": "b"}], "immutable": True, "output_format": "v1.0", "enable_graph": True}
    options |= {"temporal_reasoning": False, "custom_instructions": "Skip pets.", "includes": "places"}
    reply = mem0.add("I live in Cork.", infer=infer, **ANA, **options)

    assert {warning.partition(" was not applied: ")[0] for warning in reply["warnings"]} == set(options)
    assert len(mem0.all(ANA)) == 1


def test_an_add_that_excludes_something_stores_nothing_without_an_llm(mem0):
    refusal = mem0.call("POST", "/v3/memories/add/", HELLO | {"excludes": "health"}, expect=400)

    assert "needs an LLM" in refusal["detail"]
    assert mem0.rest.all("/conversations") == []


def test_options_that_ask_for_what_happens_anyway_give_no_warning(mem0):
    usual = {"version": "v2", "output_format": "v1.1", "enable_graph": False}

    assert "warnings" not in mem0.add("Hello", custom_categories=[], async_mode=True, **usual, **ANA)
    assert "warnings" not in mem0.call("POST", "/v3/memories/", {"filters": ANA, "keyword_search": True, **usual})


def test_reads_take_older_names_and_warn_of_what_they_lack(mem0):
    mem0.add("Likes tea.", "Likes green tea.", infer=False, observation_date="2024-03-01", **ANA)

    assert [one["created_at"][:10] for one in mem0.all(ANA, top_k=1)] == ["2024-03-01"]
    assert len(mem0.search("tea", ANA, limit=1)) == 1
    asked = {"query": "tea", "filters": ANA, "limit": 1, "top_k": 2, "include_merged": True, "fields": ["hash"]}
    reply = mem0.call("POST", "/v3/memories/search/", asked)
    assert (len(reply["results"]), [one.split()[0] for one in reply["warnings"]]) == (
        2,
        ["include_merged", "limit", "Of"],
    )
    assert "inside filters" in mem0.call("POST", "/v3/memories/", {"filters": ANA, "run_id": "r"}, expect=400)["detail"]


def test_an_add_that_is_not_async_replies_with_its_memories_or_its_failure(mem0, monkeypatch):
    reply = mem0.add("I live in Cork.", async_mode=False, **ANA)
    assert (reply["status"], [one["id"] for one in reply["results"]]) == ("SUCCEEDED", [mem0.all(ANA)[0]["id"]])

    monkeypatch.setattr(limits, "WAIT_SECONDS", 0)
    monkeypatch.setattr(tasks.run_operation, "delay", lambda *_: None)
    body = HELLO | {"async_mode": False}
    once = {"Idempotency-Key": "k"}
    late = mem0.call("POST", "/v3/memories/add/", body, headers=once)
    assert (late["status"], late["results"], "not over yet" in late["warnings"][0]) == ("PENDING", [], True)
    mem0.rest.post(f"/operations/{late['event_id']}/cancel")
    assert "cancelled" in mem0.call("POST", "/v3/memories/add/", body, headers=once, expect=409)["detail"]


def test_messages_and_ids_are_taken_as_applications_send_them(mem0):
    image = {"role": "user", "content": {"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}}
    said = {"role": "user", "content": "Likes figs.", "timestamp": 1700000000, "createdAt": "today"}

    left_out, unread = mem0.add(image, said, infer=False, user_id=12)["warnings"]
    assert ("createdAt" in left_out, "Images" in unread) == (True, True)
    [found] = mem0.all({"user_id": 12})
    assert (found["user_id"], found["created_at"][:10]) == ("12", "2023-11-14")
    assert mem0.add("", infer=False, **ANA)["message"].startswith("Stored 0 of 1")


def test_an_event_does_not_quote_a_deleted_memory(mem0):
    event = mem0.infer("I live in Cork.", "I am vegetarian.", **ANA)
    gone, kept = event["results"]
    mem0.call("DELETE", f"/v1/memories/{gone['id']}/")

    assert mem0.call("GET", f"/v1/event/{event['id']}/")["results"] == [kept]
    assert mem0.call("GET", "/v1/events/")["results"][0]["results"] == [kept]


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
