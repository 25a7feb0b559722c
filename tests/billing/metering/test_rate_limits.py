"""A workspace's requests a minute."""

import asyncio
import threading
import time
from datetime import timedelta
from uuid import uuid4

import pytest
import yaml
from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext

from keepwell.billing.metering import rate_limits
from keepwell.billing.metering.plans import Meter
from keepwell.core.sql import sql
from keepwell.operations import idempotency
from keepwell.workspaces.projects.models import RateWindow
from tests.callers import Team, in_parallel
from tests.interfaces.mcp.hosts import IN_PROCESS, http

LIMIT = 5
NOTE = {"text": "Plays chess.", "user_id": "u1"}


@pytest.fixture
def hosted(database, settings, tmp_path):
    meters = {meter.value: {"included": 10**9, "limit": "hard"} for meter in Meter}
    plan = {"title": "Free", "price": 0, "currency": "usd", "requests_per_minute": LIMIT, "meters": meters}
    (tmp_path / "plans.yaml").write_text(yaml.safe_dump({"default": "free", "plans": {"free": plan}}))
    settings.STRIPE_SECRET_KEY, settings.PLANS_FILE = "sk_test_unused", str(tmp_path / "plans.yaml")
    RateWindow.objects.all().delete()


@pytest.fixture(scope="module")
def workspace():
    return uuid4().hex


@pytest.fixture
def team(database, workspace):
    return Team(workspace)


def rest(caller):
    return caller.request("GET", "/whoami")


def mem0(caller):
    return Client().get("/mem0/v1/ping/", headers={"Authorization": f"Token {caller.secret}"})


def mcp(caller):
    async def ping():
        async with http(caller.secret) as sender:
            body = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            return await sender.post(f"{IN_PROCESS}/mcp", json=body, headers={"Accept": "application/json"})

    return asyncio.run(ping())


def let_pass(seconds):
    RateWindow.objects.update(ends_at=F("ends_at") - timedelta(seconds=seconds))


def test_all_interfaces_and_projects_share_one_count_and_other_workspaces_do_not(hosted, team, agent, outsider):
    sibling = Team(team.workspace).key()
    assert [ask(agent).status_code for ask in (rest, mem0, mcp, rest, rest)] == [200] * LIMIT

    for refused in (rest(sibling), mem0(sibling), mcp(sibling)):
        said = refused.json()
        wait = int(refused.headers["Retry-After"])
        assert (refused.status_code, said.get("code") or said["error"]["data"]["code"]) == (429, "rate_limited")
        assert (refused.headers["X-RateLimit-Limit"], refused.headers["X-RateLimit-Remaining"]) == (str(LIMIT), "0")
        assert 1 <= wait <= 60
        assert int(refused.headers["X-RateLimit-Reset"]) == pytest.approx(time.time() + wait, abs=10)
    assert rest(outsider).status_code == 200


def test_separate_connections_admit_exactly_the_limit_in_each_minute(hosted, agent):
    for _ in range(2):
        statuses = in_parallel(lambda _: rest(agent).status_code, range(12))

        assert sorted(statuses) == [200] * LIMIT + [429] * 7
        let_pass(60)


def test_a_refusal_does_nothing_and_waiting_as_told_is_enough(hosted, admin):
    for _ in range(LIMIT):
        rest(admin)
    let_pass(20.5)
    waits = [int(admin.request("POST", "/memories", NOTE).headers["Retry-After"]) for _ in range(3)]

    assert 40 >= waits[0] >= waits[-1]
    assert RateWindow.objects.get().used == LIMIT
    let_pass(waits[-1])
    assert admin.memories(user_id="u1") == []


def test_a_request_in_its_transaction_holds_no_other_up(hosted, agent, monkeypatch):
    inside = threading.Event()
    finished = threading.Event()
    to_store = idempotency._to_store

    def stall(*reply):
        inside.set()
        assert finished.wait(30)
        return to_store(*reply)

    def meanwhile():
        assert inside.wait(30)
        agent.get("/whoami")
        finished.set()

    monkeypatch.setattr(idempotency, "_to_store", stall)
    in_parallel(
        lambda work: work(), [lambda: agent.post("/memories", NOTE, headers={"Idempotency-Key": "k"}), meanwhile]
    )

    assert RateWindow.objects.get().used == 2


def test_the_count_is_not_logged_to_disk(database):
    assert sql("SELECT relpersistence FROM pg_class WHERE relname = 'projects_ratewindow'").fetch() == [("u",)]


def test_without_a_stripe_key_nothing_is_counted_or_asked(agent):
    actor = agent.actor

    with CaptureQueriesContext(connection) as queries:
        rate_limits.admit(actor)

    assert not queries
