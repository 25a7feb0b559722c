"""Hard limits, the spending cap, and what owners are told."""

from uuid import UUID, uuid4

import pytest

from keepwell.billing.metering import allowances, rollup, tasks
from keepwell.operations import runner
from keepwell.operations.models import Delivery, Subscription
from keepwell.workspaces.accounts import members, people
from tests.billing.metering.plans import reports, settle, upgrade, used
from tests.callers import Team, in_parallel
from tests.interfaces.mcp.hosts import Host
from tests.interfaces.mem0.calling import Mem0
from tests.lifecycle.transfer import projects
from tests.writing.consolidation.conftest import COMPLAINTS
from tests.writing.documents import files


def said(*texts):
    return {"messages": [{"role": "user", "content": text} for text in texts], "user_id": "u1"}


@pytest.fixture
def told(team, mailoutbox):
    """Rolls up, and gives the subjects of all mail so far, and the limit and percent of all events."""
    members.add(members.operator_in(team.project.workspace_id), people.ensure("olga@example.com"), "owner")
    with team.inside():
        Subscription.objects.create(id=uuid4(), project_id=team.project.id, events=["usage.threshold"])

    def so_far():
        settle(team)
        with team.inside():
            events = Delivery.objects.filter(realm_id=team.project.id).order_by("created_at")
            crossed = [(one.data["limit"], one.data["percent"]) for one in events]
        return [mail.subject.partition("has used ")[2] for mail in mailoutbox], crossed

    yield so_far
    with team.inside():
        Subscription.objects.all().delete()
        Delivery.objects.all().delete()


def test_past_a_quota_every_interface_names_it_until_an_upgrade(team, agent, admin, host):
    host(writes=1)
    first = {"body": {"text": "Rows.", "user_id": "u1"}, "headers": {"Idempotency-Key": "k"}}
    agent.post("/memories", **first)

    problem = agent.store("Sails.", expect=402)

    end = admin.get("/usage")["period"]["end"]
    assert problem.items() >= {"code": "quota_exceeded", "limit": "writes", "amount": 1, "used": 1}.items()
    assert problem["resets_at"] == end.replace("Z", "+00:00")
    assert f"limit on writes is 1, 1 are used, and this needs 1 more; it resets on {end[:10]}" in problem["detail"]
    assert problem["detail"] in Host(agent, user_id="u1").refused("remember", text="Sails.")
    assert Mem0(agent).add("Sails.", infer=False, user_id="u1", expect=402)["resets_at"] == problem["resets_at"]
    agent.post("/memories", **first)
    assert (len(agent.memories()), used(admin)) == (1, {"writes": 1})
    upgrade(team)
    agent.store("Sails.")


def test_with_every_quota_spent_one_can_still_read_export_delete_and_erase(agent, admin, host):
    first = agent.store("Rows.")
    second = agent.store("Sails.")
    files.put(agent, "note", "The tide turns.")
    host(writes=0, extracted_messages=0, searches=0, document_pages=0, llm_tokens=0, stored_memories=0)

    for path in ("/search", "/context"):
        assert agent.post(path, {"query": "rows", "user_id": "u1", "rerank": False}, expect=402)["limit"] == "searches"
    assert agent.post("/messages", said("I row."), expect=402)["limit"] == "extracted_messages"
    assert agent.put("/documents/new", {"text": "New.", "user_id": "u1"}, expect=402)["limit"] == "document_pages"
    agent.post("/runs", {"user_id": "u1", "run_id": "r1", "goal": "Count."}, expect=402)
    agent.patch(f"/memories/{first['id']}", {"text": "Rows daily."}, expect=402)
    admin.post("/imports", b"text,user_id\nRuns.,bo\n", expect=402)

    assert (len(agent.memories()), agent.all("/conversations"), agent.all("/runs")) == (2, [], [])
    assert agent.get(f"/memories/{first['id']}/history")["results"]
    assert projects.export(admin)
    agent.post(f"/memories/{first['id']}/expire", {})
    agent.delete(f"/memories/{second['id']}")
    agent.delete("/documents/note", user_id="u1")
    projects.run(admin, "/erasures", {"user_id": "u1"})
    assert used(admin) == {"writes": 2, "document_pages": 1}


def test_searches_stop_at_their_quota_and_go_on_after_an_upgrade(team, agent, admin, host):
    host(searches=1)
    for status in (200, 402, 402):
        agent.post("/search", {"query": "rows", "user_id": "u1", "rerank": False}, expect=status)
    assert used(admin) == {"searches": 1}

    upgrade(team)
    agent.search("rows", rerank=False)


def test_neither_a_batch_nor_parallel_writers_pass_the_quota(agent, admin, host):
    host(writes=3)
    batch = {"memories": [{"text": f"Has {number} oars.", "user_id": "u1"} for number in range(4)]}
    assert "needs 4 more" in agent.post("/memories/batch", batch, expect=402)["detail"]

    in_parallel(lambda number: agent.store(f"Has {number} sails.", expect=(201, 402)), range(8))

    assert (len(agent.memories()), used(admin)) == (3, {"writes": 3})


def test_a_queued_job_that_no_longer_fits_fails_and_can_be_retried(team, agent, admin, host, paused):
    host(extracted_messages=1)
    ids = [agent.post("/messages", said(text))["id"] for text in ("I live in Oslo.", "I play the oboe.")]
    with team.inside():
        for id_ in ids:
            runner.attempt(UUID(id_))
    assert agent.get(f"/operations/{ids[1]}")["error"]["code"] == "quota_exceeded"
    assert used(admin) == {"extracted_messages": 1}

    upgrade(team)
    agent.post(f"/operations/{ids[1]}/retry")
    with team.inside():
        runner.attempt(UUID(ids[1]))
    assert len(agent.memories()) == 2


def test_a_long_import_stops_at_the_quota_and_goes_on_where_it_was(team, admin, host, monkeypatch):
    monkeypatch.setattr("keepwell.lifecycle.importing.storing.BATCH", 2)
    host(writes=3)
    rows = "text,user_id\n" + "".join(f"Has {number} oars.,u1\n" for number in range(5))
    stopped = admin.post("/imports", rows.encode(), wait=30)
    assert (stopped["error"]["code"], len(admin.memories()), used(admin)) == ("quota_exceeded", 2, {"writes": 2})

    upgrade(team)
    admin.post(f"/operations/{stopped['id']}/retry")
    assert (len(admin.memories()), used(admin)) == (5, {"writes": 3})


def test_a_document_with_more_pages_than_are_left_is_not_stored(agent, admin, host):
    host(document_pages=1)
    operation = agent.put("/documents/long", {"text": "The tide turns. " * 200, "user_id": "u1"}, wait=30)

    assert "needs 2 more" in operation["error"]["detail"]
    assert (used(admin), files.find(agent, "tide")) == ({}, [])


def test_the_last_job_may_pass_the_token_quota_and_the_next_is_refused(agent, admin, llm, host):
    host(llm_tokens=50)
    agent.say("I row.")

    assert agent.post("/messages", said("I sail."), expect=402)["used"] == 110
    assert len(llm.requests) == 1


def test_a_full_store_takes_repeats_and_has_room_as_soon_as_a_memory_is_deleted(team, agent, host):
    host(stored_memories=2)
    Team(team.workspace).key().store("Runs.")
    first = agent.store("Rows.")

    problem = agent.store("Sails.", expect=402)

    assert problem.items() >= {"limit": "stored_memories", "used": 2, "resets_at": None}.items()
    agent.post("/messages", said("I sail."), expect=402)
    agent.store("Rows.", expect=200)
    agent.delete(f"/memories/{first['id']}")
    agent.store("Sails.", expect=201)


HOBBIES = "I play the oboe. I keep bees. I live in Cork. I own a canoe."


@pytest.mark.parametrize("way", ["message", "document", "consolidation"])
def test_a_job_that_would_pass_the_limit_on_memories_stores_none_and_can_be_retried(team, agent, admin, host, way):
    for month, text in enumerate(COMPLAINTS, 1):
        agent.store(text, timestamp=f"2024-0{month}-01")
    host(stored_memories=3 if way == "consolidation" else 4)
    if way == "message":
        operation = agent.post("/messages", said(HOBBIES), wait=30)
    elif way == "document":
        text = "The ferry leaves Cork at noon. The harbour office closes on Sundays. A ticket costs twelve euros."
        agent.put("/documents/d", {"text": text, "user_id": "u1"}, wait=30)
        operation = agent.post("/document-proposals/d", {"user_id": "u1"}, wait=30)
    else:
        operation = agent.post("/consolidations", {"user_id": "u1"}, wait=30)

    assert (operation["status"], operation["error"]["code"]) == ("failed", "quota_exceeded")
    assert "stored_memories" in operation["error"]["detail"]
    assert admin.get("/usage")["meters"]["stored_memories"] == 3

    upgrade(team)
    assert admin.post(f"/operations/{operation['id']}/retry", wait=30)["status"] == "succeeded"
    assert admin.get("/usage")["meters"]["stored_memories"] > 3


def test_neither_a_batch_nor_an_archive_passes_the_limit_on_memories(team, admin, host):
    batch = {"memories": [{"text": text, "user_id": "u1"} for text in COMPLAINTS]}
    elsewhere = Team().key("admin")
    elsewhere.post("/memories/batch", batch)
    archive = projects.export(elsewhere)
    host(stored_memories=2)

    assert admin.post("/memories/batch", batch, expect=402)["limit"] == "stored_memories"
    assert admin.post("/archives", archive, wait=30)["error"]["code"] == "quota_exceeded"
    assert admin.memories() == []


def test_the_cap_stops_only_what_would_cost_more_until_it_is_raised(team, agent, owner, host, told):
    host(writes=1)
    upgrade(team)
    assert owner.put("/usage/cap", {"amount": 0.75})["spending_cap"] == 0.75
    agent.store("Rows.")
    agent.store("Sails.")

    problem = agent.store("Swims.", expect=402)

    assert problem.items() >= {"limit": "spending_cap", "amount": 0.75, "used": 0.5}.items()
    assert ("spending_cap", 100) in told()[1]
    agent.search("rows", rerank=False)
    owner.put("/usage/cap", {"amount": "1.00"})
    agent.store("Swims.")
    agent.store("Runs.", expect=402)
    assert owner.delete("/usage/cap")["estimated_overage"] == 1
    agent.store("Runs.")
    assert owner.all("/audit")[0]["event"] == "spending.capped"
    for amount in (-1, 0.001, "much", None, 1e30, True):
        assert "amount" in owner.put("/usage/cap", {"amount": amount}, expect=400)["errors"]


def test_owners_are_told_once_at_each_threshold_of_each_period(team, agent, host, told):
    host(writes=5)
    for number in range(3):
        agent.store(f"Has {number} oars.")
    assert told() == ([], [])
    agent.store("Rows.")
    assert told() == told() == (["80% of its writes"], [("writes", 80)])
    agent.store("Sails.")
    assert told() == (["80% of its writes", "100% of its writes"], [("writes", 80), ("writes", 100)])

    upgrade(team)
    agent.post("/memories/batch", {"memories": [{"text": "Rows.", "user_id": "u1"}] * 4})
    assert told()[1][2:] == [("writes", 80)]


def test_passing_both_thresholds_at_once_is_one_mail_and_both_events(agent, host, told):
    host(writes=1)
    agent.store("Rows.")

    assert told() == (["100% of its writes"], [("writes", 80), ("writes", 100)])


def test_the_schedule_tells_owners_of_usage_that_billing_has_rolled_up(team, agent, host, told, mailoutbox):
    host(searches=1)
    agent.search("rows", rerank=False)
    rollup.roll_up(team.project.workspace_id)

    tasks.roll_up_usage()

    assert "[Keepwell] metered has used 100% of its searches" in [mail.subject for mail in mailoutbox]


def test_without_a_stripe_key_nothing_is_limited_told_or_mentioned(team, agent, owner, host, settings, told):
    host(writes=1)
    settings.STRIPE_SECRET_KEY = ""
    agent.store("Rows.")
    agent.store("Sails.")

    shown = owner.get("/usage")

    assert shown["meters"]["writes"] == 2
    assert {name for name, value in shown.items() if value is not None} == {"covers", "period", "meters"}
    assert (told(), list(reports(team)), allowances.plan_of(team.project.workspace_id)) == (([], []), [], None)
