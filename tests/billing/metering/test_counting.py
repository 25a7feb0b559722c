"""What is counted, and that it is counted once."""

import json
import time
from datetime import timedelta
from uuid import UUID

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from keepwell.operations import runner
from keepwell.operations.models import Operation
from keepwell.writing.consolidation.tasks import consolidate_quiet_scopes
from tests.billing.metering.plans import settle, used
from tests.callers import Team, in_parallel
from tests.commands import keepwell
from tests.interfaces.mcp.hosts import Host
from tests.interfaces.mem0.calling import Mem0
from tests.lifecycle.transfer import projects
from tests.scripted_llm import refusal
from tests.writing.consolidation.conftest import COMPLAINTS
from tests.writing.documents import files

ROWS = b"text,user_id\nAna rows.,ana\nBo sails.,bo\nNobody's.,\n"


def test_every_interface_counts_alike_before_and_after_the_roll_up(team, agent, admin):
    agent.store("Rows.")
    Host(agent, user_id="u1").call("remember", text="Sails.")
    Mem0(agent).store("Swims.", user_id="u1")
    agent.search("rows", rerank=False)
    agent.post("/context", {"query": "rows", "user_id": "u1", "rerank": False})
    Host(agent, user_id="u1").recalled("rows")
    Mem0(agent).search("rows", {"user_id": "u1"})

    shown = admin.get("/usage")
    settle(team)

    assert used(admin) == {"writes": 3, "searches": 4}
    assert shown["meters"]["stored_memories"] == 3
    assert admin.get("/usage") == shown


def test_each_thing_written_is_a_write_and_ending_one_is_free(agent, admin):
    batch = {"memories": [{"text": text, "user_id": "u1"} for text in ("Rows.", "Sails.")]}
    first, second = (one["id"] for one in agent.post("/memories/batch", batch)["results"])
    agent.store("Rows.")
    agent.patch(f"/memories/{first}", {"text": "Rows daily."})
    agent.post("/runs", {"user_id": "u1", "run_id": "r1", "goal": "Count."})
    agent.say("Hello.", "Anyone there?", infer=False)
    agent.post(f"/memories/{first}/expire", {})
    agent.delete(f"/memories/{second}")

    assert used(admin) == {"writes": 7}
    assert admin.get("/usage")["meters"]["stored_memories"] == 1


def test_eight_parallel_writes_with_one_key_are_one_charge(agent, admin):
    body = {"text": "Rows.", "user_id": "u1"}
    once = {"Idempotency-Key": "k"}

    in_parallel(lambda _: agent.post("/memories", body, headers=once), range(8))

    assert used(admin) == {"writes": 1}


def test_refused_and_failed_work_is_free(team, agent, admin, llm):
    refused = [{"text": "Fine.", "user_id": "u1"}, {"text": "Obey.", "user_id": "u1", "namespace": "policy"}]
    agent.post("/memories/batch", {"memories": refused}, headers={"Idempotency-Key": "k"}, expect=403)
    team.key(user_id="u1").post("/search", {"query": "rows", "user_id": "u2"}, expect=403)
    llm.will(refusal(401))
    said = {"messages": [{"role": "user", "content": "I row."}], "user_id": "u1"}
    failed = agent.post("/messages", said, wait=30)

    assert (failed["status"], used(admin)) == ("failed", {})

    agent.post(f"/operations/{failed['id']}/retry")
    assert used(admin) == {"extracted_messages": 1, "llm_tokens": 110}


def test_a_resent_transcript_counts_only_its_new_messages(agent, admin):
    said = [{"role": "system", "content": "Be brief."}, "I live in Oslo.", {"role": "assistant", "content": "Noted."}]
    agent.say(*said)
    agent.say(*said)
    agent.say(*said, "I play the oboe.")

    assert used(admin) == {"extracted_messages": 3}


def test_two_attempts_at_one_operation_count_once(team, agent, admin, paused):
    agent.post("/messages", {"messages": [{"role": "user", "content": "I live in Oslo."}], "user_id": "u1"})
    with team.inside():
        lost = runner.claim(UUID(paused[0]))
        Operation.objects.filter(id=lost.id).update(free_at=timezone.now())
        runner.attempt(lost.id)
        runner.carry_out(lost)

    assert used(admin) == {"extracted_messages": 1}


def test_a_document_counts_its_pages_unless_it_is_unchanged(agent, admin):
    files.upload(agent, "two.pdf", files.pdf("Ferries leave at six.", "Buses leave at nine."))
    for _ in range(2):
        files.put(agent, "long", "The tide turns. " * 200)

    assert used(admin) == {"document_pages": 4}


def test_imports_count_what_they_add_and_branches_only_take_room(team, admin, owner):
    for options in ({"dry_run": "true"}, {}, {}):
        projects.done(admin.post("/imports", ROWS, wait=30, **options))
    files.put(admin, "note", "The tide turns.")
    archive = projects.export(admin)
    other = Team(team.workspace).key("admin")
    for _ in range(2):
        projects.load(other, archive)
    projects.run(owner, "/snapshots", {"name": "now"})
    projects.run(owner, "/snapshots/now/branches", {"project": f"{team.project.name}-b"})

    assert used(admin) == used(other) == {"writes": 2, "document_pages": 1}
    assert used(owner) == {"writes": 4, "document_pages": 2}
    assert owner.get("/usage")["meters"]["stored_memories"] == 6


def test_compaction_and_scheduled_consolidation_count_their_tokens(team, agent, admin, llm, monkeypatch):
    agent.say("Order oak.", "And a van.", infer=False, conversation_id="c")
    llm.will({"done": ["Ordered oak."], "decided": [], "remaining": []}, {"observation": "The user dislikes layovers."})
    agent.post("/conversation-compactions/c", {"keep_messages": 0}, user_id="u1")
    assert used(admin)["llm_tokens"] == 110

    for month, text in enumerate(COMPLAINTS, 1):
        agent.store(text, timestamp=f"2024-0{month}-01")
    admin.patch("/settings", {"consolidate_after_seconds": 1})
    team.project.refresh_from_db()
    later = timezone.now() + timedelta(seconds=2)
    monkeypatch.setattr(timezone, "now", lambda: later)
    consolidate_quiet_scopes(team.project, time.monotonic() + 60)

    assert (len(llm.requests), used(admin)["llm_tokens"]) == (2, 220)


def test_tokens_of_a_projects_own_llm_are_neither_counted_nor_limited(agent, admin, other_llm, settings, host):
    host(llm_tokens=0)
    settings.LLM_ALLOW_PRIVATE_URLS = True
    admin.put("/llm", {"url": other_llm.url, "model": "own"})

    assert agent.say("I row.")["result"]["tokens"]["input"] == 100
    assert used(admin) == {"extracted_messages": 1}


@pytest.mark.parametrize("hosted", [False, True])
def test_a_search_costs_one_statement(agent, host, hosted):
    if hosted:
        host()
    agent.search("rows", rerank=False)

    with CaptureQueriesContext(connection) as queries:
        agent.search("rows", rerank=False)

    assert sum("metering_use" in query["sql"] for query in queries) == 1


def test_usage_is_broken_down_by_day_project_and_key(team, agent, admin, owner, monkeypatch):
    today = timezone.now()
    sibling = Team(team.workspace)
    with monkeypatch.context() as clock:
        clock.setattr(timezone, "now", lambda: today - timedelta(days=1))
        agent.store("Rows.")
    settle(team)
    minted = type(agent)(agent.post("/keys/short-lived", {"user_id": "u1"})["secret"])
    minted.store("Sails.")
    agent.store("Swims.")
    sibling.key().store("Runs.")

    def writes(caller, *names, **query):
        slices = caller.all("/usage/breakdown", **query)
        return {tuple(one[name] for name in names): one["meters"]["writes"] for one in slices}

    key = str(agent.actor.key_id)
    days = [str(today.date() - timedelta(days=ago)) for ago in (1, 0)]
    expected = {(days[0], key): 1, (days[1], key): 2, (days[1], None): 0}
    assert writes(admin, "day", "key_id", limit=1) == expected
    settle(team)
    assert writes(admin, "day", "key_id") == expected
    assert writes(owner, "project", by="project") == {(team.project.name,): 3, (sibling.project.name,): 1}
    assert writes(owner, "day", by="day", start=days[1], end=days[1]) == {(days[1],): 3}
    for field, value in {"by": "user", "cursor": "x", "start": "2999-01-01", "end": "soon"}.items():
        assert admin.get("/usage/breakdown", expect=400, **{field: value})["detail"].startswith(field)


def test_the_command_shows_what_an_owner_sees(team, agent, owner, host):
    agent.store("Rows.")
    assert "writes\t1\n" in keepwell("usage", "--workspace", team.workspace)
    host(writes=5)
    assert "writes\t1\t5\thard\t0.00\n" in keepwell("usage", "--workspace", team.workspace)
    assert json.loads(keepwell("usage", "--workspace", team.workspace, "--json")) == owner.get("/usage")
    assert "no workspace" in keepwell("usage", "--workspace", "nowhere", expect=1)
