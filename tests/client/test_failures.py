"""Retries, errors and waiting, against scripted replies."""

import asyncio
import pickle
import subprocess
import sys
import time
import traceback
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx2
import pytest
from httpx2 import Response

from keepwell import client as package
from keepwell.client import APIError, AsyncKeepwell, ConfigurationError, ConnectionFailed, Keepwell
from tests.client.wires import KEY, finished, scripted

both = pytest.mark.parametrize("kind", [Keepwell, AsyncKeepwell])


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []

    async def rest(seconds):
        taken.append(seconds)

    monkeypatch.setattr(time, "sleep", taken.append)
    monkeypatch.setattr(asyncio, "sleep", rest)
    return taken


def problem(status, **headers):
    document = {"code": "some_code", "detail": "No.", "request_id": "r1", "errors": {"text": ["is required"]}}
    return Response(status, json=document, headers={name.replace("_", "-"): one for name, one in headers.items()})


def add(client):
    return client.memories.add("Likes tea.", user_id="u1")


def operation(status, **more):
    return {"id": "o1", "status": status, **more}


@both
def test_passing_failures_are_retried_under_one_key_with_growing_pauses(kind, pauses):
    failures = [httpx2.ConnectError("refused"), httpx2.ReadTimeout(""), *map(problem, (429, 502, 503, 504))]
    client, requests = scripted(*failures, {"id": "m1"}, kind=kind, retries=6)
    assert finished(client, add).id == "m1"
    assert len({request.headers["Idempotency-Key"] for request in requests}) == 1
    assert all(most / 2 <= pause < most for pause, most in zip(pauses, [0.5, 1, 2, 4, 8, 8], strict=True))


def test_each_call_has_its_own_key_unless_one_is_given():
    client, requests = scripted({})
    add(client), add(client), client.memories.delete("m1", idempotency_key="mine")
    first, second, third = (request.headers["Idempotency-Key"] for request in requests)
    assert first != second
    assert third == "mine"


@both
def test_retries_end_and_the_error_has_the_key_to_go_on_with(kind):
    client, requests = scripted(httpx2.ConnectError("refused"), kind=kind)
    with pytest.raises(ConnectionFailed, match="http://localhost: refused") as raised:
        finished(client, add)
    assert [request.headers["Idempotency-Key"] for request in requests] == [raised.value.idempotency_key] * 4


def test_retry_after_is_obeyed_as_seconds_or_a_date_and_ignored_as_nonsense(pauses):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True)
    add(scripted(*(problem(429, Retry_After=wait) for wait in ("7", date, "nan")), {})[0])
    assert 7 < pauses[0] < 8
    assert 30 < pauses[1] < 51
    assert pauses[2] < 2


def test_a_long_retry_after_is_raised_at_once(pauses):
    with pytest.raises(package.RateLimited) as raised:
        add(scripted(problem(429, Retry_After="3600"))[0])
    assert (raised.value.retry_after, pauses) == (3600, [])


@pytest.mark.parametrize(
    ("status", "name"),
    {
        400: "InvalidRequest",
        401: "Unauthenticated",
        402: "PaymentRequired",
        403: "Forbidden",
        404: "NotFound",
        405: "APIError",
        409: "Conflict",
        413: "TooLarge",
        422: "Unprocessable",
        500: "ServerError",
    }.items(),
)
def test_a_problem_document_becomes_its_exception_with_no_retry(status, name):
    client, requests = scripted(problem(status))
    with pytest.raises(APIError) as raised:
        add(client)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (type(error), len(requests)) == (getattr(package, name), 1)
    assert (error.status, error.code, error.detail, error.request_id) == (status, "some_code", "No.", "r1")
    assert error.errors == {"text": ["is required"]}
    assert str(error) == f"No. ({status} some_code, request r1)"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Response(502, text="<h1>Bad\n gateway</h1>"), "Bad gateway"),
        (Response(200, text="<title>Sign in</title>"), "Sign in"),
        (Response(404, json={"detail": ["x"]}), "detail"),
        (Response(500, content=b"\xff\x1b[2J"), r"\x1b"),
        (Response(301, headers={"Location": "https://localhost/v1"}), "https://localhost/v1"),
    ],
)
def test_a_reply_that_is_not_keepwells_is_quoted(reply, said):
    with pytest.raises(APIError) as raised:
        add(scripted(reply)[0])
    assert (raised.value.status, raised.value.code) == (reply.status_code, "unexpected_reply")
    assert said in raised.value.detail


@pytest.mark.parametrize(
    "reply",
    [
        Response(400, text=f"Authorization: Bearer {KEY}"),
        Response(401, json={"code": "bad", "detail": f"{KEY} is unknown"}),
        httpx2.RemoteProtocolError(f"illegal status line: {KEY}"),
    ],
)
def test_the_key_is_in_no_repr_and_no_exception(reply):
    client, _ = scripted(reply)
    with pytest.raises(package.KeepwellError) as raised:
        add(client)
    shown = [traceback.format_exception(raised.value), raised.value, vars(raised.value), client, vars(client._driver)]
    assert KEY not in repr(shown)


@pytest.mark.parametrize(
    "given",
    [
        {"api_key": ""},
        {"api_key": f"{KEY}\nX: y"},
        {"api_key": f"{KEY}é"},
        {"url": "localhost:8000"},
        {"url": "http://localhost:port"},
        {"url": f"http://me:{KEY}@localhost"},
    ],
)
def test_a_bad_url_or_key_is_refused_without_being_shown(given, monkeypatch):
    monkeypatch.setenv("KEEPWELL_API_KEY", KEY)
    with pytest.raises(ConfigurationError) as raised:
        Keepwell(**given)
    assert KEY not in str(raised.value)


def test_the_environment_is_read_as_people_write_it(monkeypatch):
    monkeypatch.setenv("KEEPWELL_URL", " http://localhost:9/memory/v1/\r")
    monkeypatch.setenv("KEEPWELL_API_KEY", f"{KEY}\n")
    echo = httpx2.MockTransport(lambda sent: Response(200, json={str(sent.url): sent.headers["Authorization"]}))
    reply = Keepwell(http_client=httpx2.Client(transport=echo)).request("get", "/v1/x?a=1", params={"b": True})
    assert reply == {"http://localhost:9/memory/v1/x?a=1&b=true": f"Bearer {KEY}"}


def test_mistakes_that_would_reach_another_record_or_route_send_nothing():
    client, requests = scripted({})
    for mistake, said in [
        (lambda: client.memories.delete(""), "not empty"),
        (lambda: client.documents.delete(None), "not empty"),
        (lambda: client.tasks.get("t1/history"), "slash"),
        (lambda: client.memories.delete_all(user_id=None, agent_id="a1"), "user_id is None"),
        (lambda: client.erasures.start(user_id="u1", run_id=None), "run_id is None"),
        (lambda: client.exports.start(user_id=None), "user_id is None"),
        (lambda: client.feedback.reset(user_id="u1", memory_id=None), "memory_id is None"),
        (lambda: client.request("GET", "v1/settings"), "starts with a slash"),
    ]:
        with pytest.raises(ValueError, match=said):
            mistake()
    assert not requests


def test_a_newer_servers_fields_and_words_are_kept():
    results = [{"type": "picture", "id": "p1", "width": 3}]
    found = scripted({"recall_id": "r1", "results": results, "mood": "good"})[0].search("x")
    assert (found.raw["mood"], found.results[0].type, found.results[0].raw["width"]) == ("good", "picture", 3)


@both
def test_waiting_reports_each_change_once(kind):
    halfway = operation("running", progress={"stage": "reading", "done": 1, "total": 2})
    client, _ = scripted(operation("pending"), halfway, halfway, operation("succeeded"), kind=kind)
    seen = []
    assert finished(client, lambda _: client.operations.wait("o1", on_progress=seen.append)).status == "succeeded"
    assert [one.progress and one.progress.done for one in seen] == [None, 1, None]


@pytest.mark.parametrize(
    ("last", "error", "said"),
    [
        (operation("failed", error={"code": "bad_pdf", "detail": "Unreadable."}), "OperationFailed", "Unreadable"),
        (operation("cancelled"), "OperationFailed", "cancelled"),
        (operation("running"), "OperationTimeout", "running"),
    ],
)
def test_waiting_raises_unless_the_operation_succeeds(last, error, said):
    with pytest.raises(getattr(package, error), match=said) as raised:
        scripted(operation("pending"), last)[0].documents.put("d1", "Text.", wait=0.01)
    assert raised.value.operation.raw == last


def test_a_listing_fetches_only_the_pages_that_are_read():
    client, requests = scripted({"results": [{"id": "m"}] * 200, "next_cursor": "c"})
    next(client.memories.list())
    assert len(requests) == 1


def test_making_a_client_loads_nothing_heavy():
    code = "import sys, keepwell.client as c; c.Keepwell(api_key='k'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"django", "numpy", "pydantic", "asyncio", "langgraph"} & set(loaded)
    assert all(name.startswith("keepwell.client") for name in loaded if name.startswith("keepwell."))
