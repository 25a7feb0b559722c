"""Requests through the whole web application, in this process: their lines, their counts, and refusals."""

import asyncio
import json
import logging
from contextlib import ExitStack

import pytest
from django.db import connection
from prometheus_client import REGISTRY, generate_latest

from keepwell.core.errors import Invalid
from keepwell.operations import runner
from keepwell_platform.logs import JsonFormatter
from tests.interfaces.dashboard.visitors import Visitor
from tests.interfaces.mcp.hosts import IN_PROCESS, http

PRIVATE = "zebra"
SEARCH = {"query": f"Where is the {PRIVATE}?", "user_id": PRIVATE}
SAID = {"messages": [{"role": "user", "content": f"I feed a {PRIVATE}."}], "user_id": PRIVATE, "infer": False}


@pytest.fixture
def lines(caplog, monkeypatch):
    caplog.set_level(logging.INFO, "keepwell")
    monkeypatch.setattr(caplog.handler, "formatter", JsonFormatter())
    return lambda message: [one for one in map(json.loads, caplog.text.splitlines()) if one["message"] == message]


@pytest.fixture
def page(team):
    """A page's address, and the headers of someone who may open it."""
    visitor = Visitor(team)
    cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in visitor.client.cookies.items())
    return visitor.url("members"), {"Cookie": cookies}


def send(caller, *requests):
    """All at once. Each is a method, a path, and optionally a body and headers."""

    async def one(client, method, path, body=None, headers=None):
        return await client.request(method, IN_PROCESS + path, json=body, headers=headers)

    async def together():
        async with http(caller.secret) as client:
            return await asyncio.gather(*(one(client, *request) for request in requests))

    return asyncio.run(together())


def count(name, **labels):
    return REGISTRY.get_sample_value(f"keepwell_{name}", labels) or 0


def test_lines_and_metrics_name_the_route_and_nothing_of_the_callers(team, agent, page, lines, caplog):
    workspace = str(team.project.workspace_id)
    expected = {
        ("POST", "/v1/search", 200, workspace): ("POST", "/v1/search", SEARCH),
        ("GET", "/v1/memories/<str:memory_id>", 400, workspace): ("GET", f"/v1/memories/{PRIVATE}?user_id={PRIVATE}"),
        ("GET", "/mem0/v1/memories/{memory_id}/", 404, workspace): ("GET", f"/mem0/v1/memories/{PRIVATE}/"),
        ("GET", "/mem0", 404, workspace): ("GET", f"/mem0/{PRIVATE}"),
        ("POST", "/mcp", 400, workspace): ("POST", "/mcp", {PRIVATE: PRIVATE}),
        ("GET", "/app/<workspace>/<project>/members", 200, workspace): ("GET", page[0], None, page[1]),
        ("other", "other", 404, None): (PRIVATE.upper(), f"/{PRIVATE}", None, {"X-Request-Id": PRIVATE}),
    }

    replies = send(agent, *expected.values())

    logged = {line["request_id"]: line for line in lines("Request")}
    for reply, (method, route, status, workspace_id) in zip(replies, expected, strict=True):
        line = logged[reply.headers["X-Request-Id"]]
        assert (line["method"], line["route"], line["status"]) == (method, route, status)
        assert line.get("workspace_id") == workspace_id
        assert count("request_seconds_count", method=method, route=route, status=str(status))
    said = caplog.text + generate_latest().decode()
    assert PRIVATE not in said.lower()
    assert agent.secret not in said


def test_a_search_is_counted_once_in_each_of_its_stages(agent):
    agent.store("The keys are under the mat.")
    stages = ("gather", "embed", "semantic", "rescore", "read")
    before = [count("search_stage_seconds_count", stage=stage) for stage in stages]

    agent.search("Where are the keys?")
    agent.post("/context", {"query": "Where are the keys?", "user_id": "u1"})

    assert [count("search_stage_seconds_count", stage=stage) - 2 for stage in stages] == before


@pytest.mark.parametrize(("fault", "outcome", "failed"), [(Invalid, "refused", 1), (ValueError, "error", 0)])
def test_an_operations_lines_carry_its_request(team, agent, paused, lines, caplog, monkeypatch, fault, outcome, failed):
    def broken(_job):
        raise fault(PRIVATE)

    def counts():
        attempts = count("operation_seconds_count", kind="messages", outcome=outcome)
        return attempts, count("operations_failed_total", kind="messages")

    monkeypatch.setitem(runner.handlers(), "messages", broken)
    [reply], before = send(agent, ("POST", "/v1/messages", SAID)), counts()

    with team.inside():
        runner.attempt(reply.json()["id"])

    [line] = lines("Operation")
    assert (line["request_id"], line["operation_id"]) == (reply.headers["X-Request-Id"], reply.json()["id"])
    assert line["outcome"] == outcome
    assert counts() == (before[0] + 1, before[1] + failed)
    assert PRIVATE not in caplog.text


def test_a_full_server_refuses_every_interface_and_stays_alive(agent, page, settings):
    settings.MAX_REQUESTS = 1
    refused = count("requests_refused_total")

    async def crowd():
        reading = asyncio.Event()
        sent = asyncio.Event()

        async def slow_body():
            reading.set()
            await sent.wait()
            yield json.dumps(SEARCH).encode()

        async with http(agent.secret) as client:
            first = asyncio.create_task(client.post(f"{IN_PROCESS}/v1/search", content=slow_body()))
            await reading.wait()
            paths = ("/v1/memories", "/mem0/v1/ping/", "/mcp", page[0], "/healthz")
            during = [await client.get(IN_PROCESS + path) for path in paths]
            sent.set()
            return *during, await first, await client.get(f"{IN_PROCESS}/readyz")

    *turned_away, alive, first, later = asyncio.run(crowd())

    for reply in turned_away:
        assert (reply.status_code, reply.headers["Retry-After"], reply.json()["code"]) == (503, "1", "overloaded")
        assert reply.headers["Content-Type"] == "application/problem+json"
        assert reply.json()["request_id"] == reply.headers["X-Request-Id"]
    assert [alive.status_code, first.status_code, later.status_code] == [200, 200, 200]
    assert count("requests_refused_total") == refused + 4


def test_32_clients_at_once_are_all_served(agent):
    replies = send(agent, *[("POST", "/v1/search", SEARCH)] * 32)

    assert {reply.status_code for reply in replies} == {200}


def test_a_pool_with_no_connection_left_is_a_503_everywhere(agent, page, monkeypatch):
    connection.close()
    pool = connection.pool
    with ExitStack() as taken:
        for _ in range(pool.max_size):
            taken.enter_context(pool.connection())
        monkeypatch.setattr(pool, "timeout", 0.01)
        paths = ("/v1/memories", "/mem0/v1/ping/", "/readyz", page[0], "/", "/accounts/login/")
        replies = send(agent, ("POST", "/mcp", {}), *(("GET", path, None, page[1]) for path in paths))

    assert [(reply.status_code, reply.headers["Retry-After"]) for reply in replies] == [(503, "1")] * 7
