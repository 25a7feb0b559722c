"""When consolidation runs, on what, and for whom."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from keepwell.writing.consolidation import jobs, tasks
from keepwell.writing.consolidation.backlog import ScopeNamespace
from tests.callers import texts
from tests.live import eventually

OBOE = ["Plays the oboe.", "I play the oboe."]


@pytest.fixture
def tick(team, monkeypatch):
    """The schedule's work on this project, some seconds from now."""

    def run(seconds):
        later = timezone.now() + timedelta(seconds=seconds)
        team.project.refresh_from_db()
        with monkeypatch.context() as clock:
            clock.setattr(timezone, "now", lambda: later)
            tasks.consolidate_quiet_scopes(team.project, time.monotonic() + 60)

    return run


def test_the_schedule_waits_until_a_scope_is_quiet(agent, tick, complaints):
    for text in OBOE:
        agent.store(text)

    tick(200)
    assert len(agent.memories()) == 5
    tick(400)
    assert (len(agent.memories(kind="semantic")), len(agent.memories(kind="observation"))) == (4, 1)


def test_a_setting_turns_the_schedule_off(agent, admin, tick, consolidate):
    admin.patch("/settings", {"consolidate_after_seconds": None})
    for text in OBOE:
        agent.store(text)

    tick(100_000)
    assert len(agent.memories()) == 2
    assert consolidate()["counts"]["merged"] == 1


def test_a_run_reads_only_what_changed_and_what_resembles_it(agent, consolidate, monkeypatch):
    agent.post("/memories/batch", {"memories": [{"text": f"Locker {n} jams.", "user_id": "u1"} for n in range(40)]})
    agent.store(OBOE[0])
    consolidate()
    agent.store(OBOE[1])
    read = []
    current = ScopeNamespace.current
    monkeypatch.setattr(ScopeNamespace, "current", lambda *asked: read.extend(found := current(*asked)) or found)

    assert consolidate()["counts"]["merged"] == 1
    assert {state.text for state in read} == set(OBOE)


def test_a_run_that_is_out_of_time_says_so_and_the_next_goes_on(agent, consolidate, monkeypatch):
    for text in OBOE:
        agent.store(text)
    with monkeypatch.context() as hurried:
        hurried.setattr(jobs, "SECONDS", 0)
        assert consolidate()["finished"] is False

    result = consolidate()
    assert (result["finished"], result["counts"]["merged"]) == (True, 1)


def test_a_run_keeps_to_its_user_and_its_keys_namespaces(team, agent, consolidate):
    for where in [{"user_id": "u1"}, {"user_id": "u2"}, {"user_id": "u1", "namespace": "music"}]:
        for text in OBOE:
            agent.store(text, **where)

    consolidate(team.key(namespaces=["music"]), user_id="u1")

    assert (texts(agent.memories(namespace="music")), len(agent.memories())) == (OBOE[:1], 5)


def test_a_scope_must_be_named_and_shared_memory_needs_an_admin(agent, admin, consolidate):
    assert agent.post("/consolidations", {}, expect=400)["code"] == "scope_required"
    agent.post("/consolidations", {"shared": "project"}, expect=403)
    admin.post("/consolidations", {"shared": "workspace"}, expect=403)
    assert consolidate(admin, shared="project")["finished"]


def test_the_scheduler_and_a_real_worker_consolidate_unasked(live):
    key = live.make_key("default", "tidy", "--role", "admin")
    live.call("PATCH", "/v1/settings", {"consolidate_after_seconds": 1}, key=key)
    for text in OBOE:
        assert live.call("POST", "/v1/memories", {"text": text, "user_id": "u1"}, key=key).status == 201

    eventually(lambda: texts(live.call("GET", "/v1/memories?user_id=u1", key=key).json["results"]) == OBOE[:1])
