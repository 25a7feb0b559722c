"""Schemathesis over every route: no request causes a fault of ours, and every reply is as the schema says.

A request made of the schema alone names no record, and is refused at once. So most are laid over the route's
row in the access table, which is known to get through.
"""

import logging
import socket
from uuid import uuid4

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from keepwell.billing.payments.catalogue import set_up
from keepwell.billing.payments.models import Account
from keepwell.operations import runner
from tests.billing.payments.conftest import stripe  # noqa: F401  (a fixture)
from tests.billing.payments.shop import Shop
from tests.callers import Team
from tests.fuzzing import ROUNDS
from tests.interfaces.api.access import webhooks
from tests.interfaces.api.test_access import TABLE, each_of
from tests.scripted_llm import ScriptedLlm

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
# These change the ground under other projects, so they get a workspace apart.
APART = {"PUT /policy": "rules", "POST /compact": "upkeep", "POST /embedder/move": "upkeep"}
APART |= {"POST /embedder/rollback": "upkeep", "GET /embedder": "upkeep"}
GROUNDS = {}
"""A team and its records, which serve one route after another until a request has used them up."""


@pytest.fixture(scope="module")
def schema(django_db_blocker):
    with django_db_blocker.unblock():
        return schemathesis.openapi.from_wsgi("/openapi.json", WSGIHandler())


@pytest.fixture(scope="module")
def receiver():
    """Every URL that is sent is this one."""
    server = ScriptedLlm()
    yield server.url
    server.stop()


@pytest.fixture(autouse=True)
def _on_loopback(receiver, monkeypatch, settings):
    look_up = socket.getaddrinfo

    def only_loopback(host, *more, **options):
        if host != "127.0.0.1":
            pytest.fail(f"{host!r} was about to be looked up")
        return look_up(host, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setitem(webhooks.NEW, "url", receiver)
    settings.WEBHOOK_ALLOW_PRIVATE_URLS = settings.LLM_ALLOW_PRIVATE_URLS = True


def ground_for(where, area, request, *, fresh):
    if where.split()[1].startswith(("/billing", "/usage")):
        shop = Shop(Team("fuzzed-billing"), request.getfixturevalue("stripe"))
        account = Account.objects.filter(pk=shop.id)
        account.delete()
        request.addfinalizer(account.delete)
        list(set_up())
        if where != "POST /billing/checkout":
            shop.subscribe("scale")
        return shop.team, area.furnish(shop.team)
    workspace = uuid4().hex if where == "DELETE /workspace" else f"fuzzed-{APART.get(where, 'records')}"
    if fresh or (workspace, area) not in GROUNDS:
        team = Team(workspace)
        GROUNDS[workspace, area] = team, area.furnish(team)
    return GROUNDS[workspace, area]


def overlaid(known, made, ids, random):
    """What is known to work, with a few of the made-up fields, of which ids are often real."""
    if not isinstance(known, dict) or not isinstance(made, dict):
        return known if made is None or random.random() < 0.5 else made
    merged = dict(known)
    for name in random.sample(sorted(made), min(len(made), random.choice([1, 1, 2, 3, 8]))):
        if name in ids and random.random() < 0.7:
            merged[name] = ids[name]
        elif isinstance(known.get(name), list) and isinstance(made[name], list) and known[name] and made[name]:
            merged[name] = [overlaid(known[name][0], one, ids, random) for one in made[name]]
        else:
            merged[name] = overlaid(known[name], made[name], ids, random) if name in known else made[name]
    return merged


class Trial:
    """One route, called by an owner on records of its own."""

    def __init__(self, row, schema, request, *, fresh):
        self.where, query, body, _, _, _, area = row
        method, path = self.where.split()
        self.operation = schema[f"/v1{path}"][method]
        self.jobs = request.getfixturevalue("paused")
        self.receiver = request.getfixturevalue("receiver")
        self.team, furnished = ground_for(self.where, area, request, fresh=fresh)
        self.owner = self.team.key("owner")
        self.ids = {name: str(id_) for name, id_ in (furnished.ids | furnished.more_ids(self.owner, path)).items()}
        self.path = {name: id_ for name, id_ in self.ids.items() if f"{{{name}}}" in path}
        self.query, self.body = (given(self.ids) if callable(given) else given for given in (query, body))
        if self.where == "DELETE /workspace":
            self.query = {"confirm": self.team.workspace}
        self.jobs.clear()

    def known(self):
        kind = "application/octet-stream" if isinstance(self.body, bytes) else "application/json"
        body = {} if self.body is None else {"body": self.body, "media_type": kind}
        return self.operation.Case(path_parameters=self.path, query=self.query, **body)

    def grounded(self, case, random):
        if random.random() < 0.15:
            return case
        case.path_parameters = dict(self.path)
        case.query = overlaid(self.query, case.query or {}, self.ids, random)
        if isinstance(case.body, dict | bytes):
            case.body = overlaid(self.body or {}, case.body, self.ids, random)
        if case.media_type == "multipart/form-data" and isinstance(case.body, dict):
            case.body["file"] = case.body.pop("text", "").encode() + random.randbytes(random.choice([0, 9]))
        return case

    def fuzz(self, number, mode, count):
        @seed(number)
        @settings(max_examples=count)
        @given(self.operation.as_strategy(mode), st.randoms(use_true_random=True))
        def send(case, random):
            self.send(self.grounded(case, random))

        send()

    def send(self, case):
        if isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
            case.body["url"] = self.receiver
        if isinstance(case.query, dict):
            case.query.pop("wait", None)  # jobs run below, after the reply
        reply = case.call(headers={"Authorization": f"Bearer {self.owner.secret}"})
        case.validate_response(reply, checks=CHECKS)
        while self.jobs:
            with self.team.inside():
                runner.attempt(self.jobs.pop())
        return reply


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_a_health_check_answers_as_the_schema_says(database, schema, path):
    schema[path]["GET"].Case().call_and_validate(checks=CHECKS)


@each_of(TABLE)
def test_a_route_answers_as_the_schema_says(database, schema, request, caplog, row):
    trial = Trial(row, schema, request, fresh=False)
    if trial.send(trial.known()).status_code >= 300:
        trial = Trial(row, schema, request, fresh=True)
        assert trial.send(trial.known()).status_code < 300
    trial.fuzz(0, GenerationMode.POSITIVE, 3)
    for number in range(1, ROUNDS):
        trial = Trial(row, schema, request, fresh=not row[0].startswith("GET "))
        trial.fuzz(number, GenerationMode.POSITIVE, 24)
        trial.fuzz(number, GenerationMode.NEGATIVE, 6)

    assert not [record for record in caplog.records if record.levelno >= logging.ERROR], caplog.text
