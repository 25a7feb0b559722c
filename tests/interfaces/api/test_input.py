"""Bad input gets a problem document that names the cause."""

import base64
import io
import json
import logging
from uuid import uuid4

import pytest
from django.test import Client
from pydantic import ValidationError

from keepwell.core import limits
from keepwell.core.storable import read_json
from keepwell.store.actions import creating
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.policy.rules import RuleSet
from keepwell.writing.conversations.chat import NewMessages
from keepwell_platform.logs import TextFormatter
from tests.callers import in_parallel


def test_an_error_is_a_problem_document(agent):
    response = agent.request("POST", "/memories", {"text": "x", "user_id": "u1", "colour": "red"})

    assert response["Content-Type"] == "application/problem+json"
    assert (
        response.json().items()
        >= {
            "status": 400,
            "code": "invalid_request",
            "request_id": response["X-Request-Id"],
            "errors": {"colour": ["is not a known field"]},
        }.items()
    )


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/nothing", 404),
        ("GET", "/memories/", 404),
        ("GET", "/memories/17", 404),
        ("PUT", "/search", 405),
        ("OPTIONS", "/search", 405),
        ("GET", "/memories?colour=red", 400),
        ("GET", "/memories?limit=201", 400),
        ("GET", "/memories?cursor=abc", 400),
        ("GET", "/memories?cursor=WyJ4IiwieSJd", 400),
        ("GET", "/memories?status=lost", 400),
        ("GET", "/memories?as_of=yesterday", 400),
        ("GET", "/memories?user_id=%00", 400),
        ("GET", "/memories?user_id=%ff", 400),
        ("GET", "/memories?filters=[", 400),
        ("GET", "/memories?filters=null", 400),
        ("POST", "/search?wait=1", 400),
    ],
)
def test_a_wrong_address_is_a_problem_too(agent, method, path, status):
    assert agent.call(method, path, expect=status)["request_id"]


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"null", b"\xff", b'{"text": NaN}', b"[" * 100_000, b'{"a": ' + b"9" * 9000 + b"}"]
)
def test_a_body_that_is_no_json_object_is_refused(agent, body):
    agent.post("/memories", body, expect=400)


@pytest.mark.parametrize("odd", ["\x00", "\ud800"])
@pytest.mark.parametrize(
    ("path", "field", "body"),
    [
        ("/memories", "text", lambda odd: {"text": f"a{odd}"}),
        ("/memories", "metadata.a.0", lambda odd: {"text": "a", "metadata": {"a": [odd]}}),
        ("/memories", "metadata", lambda odd: {"text": "a", "metadata": {odd: 1}}),
        ("/messages", "messages.0.content", lambda odd: {"messages": [{"role": "user", "content": odd}]}),
        ("/search", "query", lambda odd: {"query": odd}),
    ],
)
def test_characters_that_cannot_be_stored_are_refused_by_field(agent, odd, path, field, body):
    assert list(agent.post(path, {"user_id": "u1", **body(odd)}, expect=400)["errors"]) == [field]


@pytest.mark.parametrize("text", ["<|endoftext|>", "[SEP] [CLS]", "🙂", "\u202e%s {0} \\", "?!", "x" * 5000])
def test_other_odd_text_is_kept_as_it_is(agent, text):
    assert agent.store(text)["text"] == agent.search(text)[0]["text"] == text


@pytest.mark.parametrize(
    ("path", "body", "limit"),
    [
        ("/memories", {"text": "x" * (limits.MEMORY_CHARACTERS + 1)}, limits.MEMORY_CHARACTERS),
        ("/memories", {"text": "x", "metadata": {"a": "x" * limits.METADATA_BYTES}}, limits.METADATA_BYTES),
        ("/memories", {"text": "x" * limits.REQUEST_BYTES}, limits.REQUEST_BYTES),
        ("/messages", {"messages": [{"role": "user", "usage": [[0] * 1000] * 500}]}, limits.JSON_VALUES),
        ("/search", {"query": "x" * (limits.QUERY_CHARACTERS + 1)}, limits.QUERY_CHARACTERS),
        ("/messages", {"messages": [{"role": "user"}] * (limits.MESSAGES + 1)}, limits.MESSAGES),
        ("/messages", {"messages": [{"role": "user", "content": "x" * 1_000_001}]}, limits.MESSAGE_CHARACTERS),
    ],
)
def test_too_much_input_is_refused_with_its_limit(agent, path, body, limit):
    assert f"{limit:,}" in agent.post(path, {"user_id": "u1", **body}, expect=413)["detail"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("member", ["{}", '"\\\\"', '"∀"', "[[[[[[[[[[]]]]]]]]]]"])
def test_too_many_values_are_refused_before_they_are_parsed(agent, member, encoding):
    never_closed = "[" + f"{member}," * (limits.JSON_VALUES // max(1, member.count("[")) + 1)

    assert f"{limits.JSON_VALUES:,}" in agent.post("/memories", never_closed.encode(encoding), expect=413)["detail"]


@pytest.mark.parametrize(
    ("shape", "body"),
    [
        (NewMemory, {"relations": [{}] * 1000}),
        (NewMemory, {"procedure": {"steps": [1] * 100}}),
        (NewMessages, {"messages": [{"role": "user", "content": [1] * 1000}] * 10}),
        (RuleSet, {"rules": [{"name": "a", "match": {"role": [1] * 100}}] * 100}),
    ],
)
def test_the_problems_found_do_not_grow_with_a_list(shape, body):
    with pytest.raises(ValidationError) as raised:
        shape.model_validate(body)

    assert raised.value.error_count() < 5


def test_a_strangers_form_with_too_many_fields_is_told_the_limit(database):
    client = Client(enforce_csrf_checks=True)
    form = "a=&" * (limits.FORM_FIELDS + 1)
    client.get("/accounts/login/")

    reply = client.post("/accounts/login/", form, "application/x-www-form-urlencoded")

    assert f"{limits.FORM_FIELDS:,} fields" in reply.text


def test_commas_and_brackets_in_a_text_are_no_values():
    text = '",[{' * limits.JSON_VALUES

    assert read_json(json.dumps([text, text]), field="body") == [text, text]


@pytest.mark.parametrize("header", [None, "Bearer", "Basic kw_x", "Bearer kw_unknown", "Bearer ключ"])
def test_a_call_without_a_good_key_is_a_401(database, header):
    response = Client().get("/v1/memories", headers={"Authorization": header} if header else {})

    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_a_repeated_write_returns_its_first_reply(team, agent):
    body = {"text": "Keeps bees.", "user_id": "u1"}
    once = {"Idempotency-Key": "k1"}

    replies = in_parallel(lambda _: agent.request("POST", "/memories", body, headers=once), range(8))

    assert {(reply.status_code, reply.content) for reply in replies} == {(201, replies[0].content)}
    assert agent.memories()[0]["evidence_count"] == 1
    agent.post("/memories", json.dumps(dict(reversed(body.items()))).encode(), headers=once, expect=201)
    assert (
        agent.post("/memories", body | {"text": "Other."}, headers=once, expect=422)["code"] == "idempotency_key_reused"
    )
    team.key().post("/memories", body | {"text": "Other."}, headers=once, expect=201)
    assert agent.delete("/memories", user_id="u1", headers=once) == agent.delete(
        "/memories", user_id="u1", headers=once
    )


def test_eight_equal_posts_of_messages_with_one_key_make_one_operation(agent):
    body = {"messages": [{"role": "user", "content": "Hello."}], "user_id": "u1"}

    replies = in_parallel(lambda _: agent.post("/messages", body, headers={"Idempotency-Key": "k"}, wait=20), range(8))

    assert {(reply["id"], reply["status"]) for reply in replies} == {(replies[0]["id"], "succeeded")}
    assert len(agent.all("/operations")) == 1


def test_a_repeat_that_waits_does_not_quote_a_memory_that_was_deleted_since(agent):
    body = {"messages": [{"role": "user", "content": "I live in Tartu."}], "user_id": "u1"}
    once = {"headers": {"Idempotency-Key": "k"}, "wait": 20}
    [added] = agent.post("/messages", body, **once)["result"]["added"]
    agent.delete(f"/memories/{added['id']}")

    assert agent.post("/messages", body, **once)["result"]["added"] == [{"removed": True}]


def test_a_failed_write_does_not_use_up_its_idempotency_key(agent):
    once = {"Idempotency-Key": "k"}

    agent.post("/memories", {"text": "No scope."}, headers=once, expect=400)
    agent.post("/memories", {"text": "No scope.", "user_id": "u1"}, headers=once, expect=201)


def test_a_fault_of_ours_is_logged_without_the_text_that_caused_it(agent, monkeypatch):
    def broken(_actor, memories):
        raise RuntimeError(memories[0].text)

    log = io.StringIO()
    handler = logging.StreamHandler(log)
    handler.setFormatter(TextFormatter())
    monkeypatch.setattr(logging.root, "handlers", [handler])
    monkeypatch.setattr(creating, "remember", broken)

    problem = agent.store("a private matter", expect=500)

    assert problem["request_id"] in log.getvalue()
    assert "private matter" not in log.getvalue() + str(problem)


@pytest.mark.parametrize("offset", ["+23:59", "-16:00", "+01:00:30.5"])
def test_an_offset_that_no_place_has_is_refused_by_field(agent, offset):
    moment = f"2020-01-01T00:00{offset}"
    messages = [{"role": "user", "content": "Hello."}]
    cursor = base64.urlsafe_b64encode(json.dumps([moment, str(uuid4())]).encode()).decode()

    refusals = [
        agent.store("a", expires_at=moment, expect=400),
        agent.post("/messages", {"user_id": "u1", "messages": messages, "timestamp": moment}, expect=400),
        agent.get("/memories", as_of=moment, expect=400),
        agent.get("/memories", filters={"created_at": moment}, expect=400),
    ]

    assert [name for one in refusals for name in one["errors"]] == [
        "expires_at",
        "timestamp",
        "as_of",
        "filters.created_at",
    ]
    assert agent.get("/memories", cursor=cursor)["results"] == []


def test_a_field_that_is_given_twice_is_refused(agent):
    problem = agent.post("/memories", b'{"text": "a", "user_id": "u1", "user_id": "u2"}', expect=400)

    assert "'user_id' a second time" in problem["detail"]
