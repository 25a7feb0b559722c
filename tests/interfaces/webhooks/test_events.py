"""What is an event, and what its body holds."""

import time
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from keepwell.interfaces.webhooks import expiries
from keepwell.lifecycle.erasure import retention
from keepwell.operations.models import Delivery
from keepwell.operations.webhook_outbox import Event, EventType, emit
from tests.callers import Team
from tests.lifecycle.erasure.planting import done, erase

MEMORY_EVENTS = [event for event in EventType if event.startswith("memory.")]


def told(hook):
    return [(one["type"], (one["data"].get("memory") or {}).get("text")) for one in hook.events()]


def test_a_memorys_life_is_told_in_order_each_step_as_it_then_was(hook, agent):
    first = agent.store("Lives in Riga.", key="home", timestamp="2024-01-01")
    agent.store("Lives in Riga.", key="home", timestamp="2024-01-01")
    agent.patch(f"/memories/{first['id']}", {"text": "Lives in Rīga."})
    second = agent.store("Lives in Oslo.", key="home")
    agent.post(f"/memories/{second['id']}/expire")
    assert told(hook) == [
        ("memory.created", "Lives in Riga."),
        ("memory.updated", "Lives in Rīga."),
        ("memory.created", "Lives in Oslo."),
        ("memory.superseded", "Lives in Rīga."),
        ("memory.expired", "Lives in Oslo."),
    ]

    agent.delete(f"/memories/{first['id']}")
    [deleted] = hook.events()
    assert (deleted["type"], deleted["project_id"]) == ("memory.deleted", str(hook.team.project.id))
    assert deleted["data"].items() >= {"memory_id": first["id"], "user_id": "u1", "memory": None}.items()

    agent.post(f"/memories/{first['id']}/restore")
    assert [(one["type"], one["data"]["action"]) for one in hook.events()] == [
        ("memory.created", "restored"),
        ("memory.superseded", "restored"),
    ]


def test_a_held_memory_is_created_only_by_its_approval(hook, agent, admin):
    held = [agent.store(f"Rumour {n}.", origin="external", expect=202) for n in range(3)]
    agent.store("Rumour 0.", origin="external", expect=202)
    assert told(hook) == [("review.requested", f"Rumour {n}.") for n in range(3)]

    admin.post(f"/reviews/{held[0]['review_id']}/approve")
    admin.post(f"/reviews/{held[1]['review_id']}/reject")
    admin.delete(f"/memories/{held[2]['id']}")

    assert [(one["type"], one["data"].get("status")) for one in hook.events()] == [
        ("review.decided", "approved"),
        ("memory.created", None),
        ("review.decided", "rejected"),
        ("review.decided", "withdrawn"),
    ]


def test_an_undo_is_told_by_what_it_does_to_memories(new_hook, agent, admin):
    kept = admin.store("Likes tea.")
    agent.patch(f"/memories/{kept['id']}", {"text": "Likes coffee."})
    agent.store("A mistake.")
    hook = new_hook(events=MEMORY_EVENTS)

    done(admin, "POST", "/undos", {"key_id": str(agent.actor.key_id)})

    assert set(told(hook)) == {("memory.updated", "Likes tea."), ("memory.deleted", None)}


def test_an_archive_import_is_one_operation_and_no_flood(hook, outsider):
    outsider.store("From elsewhere.")
    export = done(outsider, "POST", "/exports", {})
    archive = outsider.request("GET", f"/exports/{export['id']}/file").getvalue()

    done(hook.admin, "POST", "/archives", archive)

    assert len(hook.admin.memories()) == 1
    assert hook.types() == ["operation.succeeded"]


def test_nothing_is_written_for_the_past_a_rollback_another_project_or_an_unwanted_event(new_hook, team, outsider):
    agent = team.key()
    memory = agent.store("Before the endpoint.")
    hook = new_hook(events=["memory.created"])
    outsider.store("Another project's.")
    agent.delete(f"/memories/{memory['id']}")
    with transaction.atomic():
        agent.store("Rolled back.")
        transaction.set_rollback(True)

    with team.inside():
        assert not Delivery.objects.filter(realm_id__in=[team.project.id, outsider.actor.project_id]).exists()
    assert hook.events() == []


def test_what_the_workspace_shares_is_told_to_every_project_with_one_id(new_hook, own_workspace):
    hooks = [new_hook(own_workspace), new_hook(Team(own_workspace.workspace))]

    own_workspace.key("owner").store("The office is in Riga.", shared="workspace")

    [one], [other] = (hook.events() for hook in hooks)
    assert (one["id"], one["data"]) == (other["id"], other["data"])
    assert one["data"]["memory"]["text"] == "The office is in Riga."
    assert one["project_id"] != other["project_id"]


def test_the_clock_expires_a_memory_once_though_nobody_writes(new_hook, team, agent, admin):
    agent.store("Long gone.", timestamp="2020-01-01", expires_at="2020-02-01")
    hook = new_hook(events=["memory.expired"])
    soon = timezone.now() + timedelta(seconds=2)
    batch = [{"text": text, "user_id": "u1", "expires_at": soon.isoformat()} for text in ("Brief.", "Deleted.")]
    _, deleted = agent.post("/memories/batch", {"memories": batch})["results"]
    agent.delete(f"/memories/{deleted['id']}")
    time.sleep(max(0, (soon - timezone.now()).total_seconds()))
    done(admin, "POST", "/consolidations", {"user_id": "u1"})

    with team.inside():
        for _ in range(2):
            expiries.announce(team.project.workspace_id)

    assert told(hook) == [("memory.expired", "Brief.")]


def test_operations_and_documents_are_told_of(hook, agent):
    operation = done(agent, "PUT", "/documents/notes", {"text": "The depot shuts at five.", "user_id": "u1"})
    indexed, succeeded = hook.events()
    assert indexed["type"] == "document.indexed"
    assert indexed["data"].items() >= {"document_id": "notes", "version": 1, "chunks": 1, "user_id": "u1"}.items()
    assert (succeeded["type"], succeeded["data"]["operation_id"]) == ("operation.succeeded", operation["id"])

    failed = agent.put("/documents/broken", {"text": "{not", "format": "json", "user_id": "u1"}, wait=30)
    [event] = hook.events()
    assert (event["type"], event["data"]["error_code"]) == ("operation.failed", failed["error"]["code"])


def test_a_cancelled_operation_and_a_usage_threshold_are_told_of(hook, team, agent, paused):
    operation = agent.post("/messages", {"messages": [{"role": "user", "content": "Hi."}], "user_id": "u1"})
    for _ in range(2):
        agent.post(f"/operations/{operation['id']}/cancel")
    with team.inside():
        emit(team.project.workspace_id, Event(EventType.USAGE_THRESHOLD, {"meter": "writes", "percent": 80}))

    cancelled, usage = hook.events()

    assert cancelled["type"] == "operation.cancelled"
    assert (usage["type"], usage["data"]["percent"]) == ("usage.threshold", 80)


def test_a_queued_delivery_does_not_send_what_was_deleted_since(hook, agent):
    memory = agent.store("Keeps a ferret.")
    done(agent, "PUT", "/documents/ferret", {"text": "Feed it.", "user_id": "u1"})
    agent.delete(f"/memories/{memory['id']}")
    agent.delete("/documents/ferret", user_id="u1")

    sent = hook.send()

    assert [one.json["type"] for one in sent] == ["memory.created", "operation.succeeded", "memory.deleted"]
    assert not any(b"ferret" in one.body for one in sent)
    assert [one["cause"] for one in hook.log(status="skipped")] == ["document_deleted"]


def test_an_erasure_takes_the_users_deliveries_and_its_own_event_names_nobody(hook, agent, admin):
    agent.store("Sent already.", user_id="zoe")
    hook.send()
    agent.say("I keep a ferret.", user_id="zoe")
    agent.store("Rumour about a ferret.", user_id="zoe", origin="external", expect=202)

    receipt = erase(admin, user_id="zoe")

    sent = hook.send()
    assert [one.json["type"] for one in sent] == ["erasure.completed", "operation.succeeded"]
    assert sent[0].json["data"]["erasure_id"] == receipt["id"]
    assert not any(b"zoe" in one.body or b"ferret" in one.body for one in sent)
    assert len(hook.log()) == 2


def test_a_purge_takes_the_memorys_deliveries(hook, team, agent):
    agent.delete(f"/memories/{agent.store('Soon purged.')['id']}")
    assert len(hook.log()) == 2
    team.project.settings = {"restore_days": 1e-9}

    with team.inside():
        retention.apply(team.project)

    assert hook.log() == []


@pytest.mark.parametrize(
    "events", [["memory_add", "memory_update", "memory_delete", "memory_categorize"], MEMORY_EVENTS]
)
def test_the_mem0_format_has_mem0s_body_and_is_signed(new_hook, agent, events):
    hook = new_hook(format="mem0", events=events)
    memory = agent.store("Name is Alex.")
    agent.patch(f"/memories/{memory['id']}", {"text": "Name is Alexa."})
    sent = hook.events()
    agent.delete(f"/memories/{memory['id']}")

    assert sent + hook.events() == [
        {"event_details": {"id": memory["id"], "event": event, "data": {"memory": text}}}
        for event, text in [("ADD", "Name is Alex."), ("UPDATE", "Name is Alexa."), ("DELETE", "")]
    ]
    assert hook.admin.get(hook.path)["events"] == events


def test_only_operations_that_ingest_are_mem0s_ingest_jobs(new_hook, agent, admin):
    hook = new_hook(format="mem0", events=["ingest_job_completed"])
    operation = agent.say("Hello.", infer=False)
    done(admin, "POST", "/exports", {})

    [sent] = hook.events()

    assert (sent["event_details"]["event"], sent["event_details"]["id"]) == ("INGEST_JOB_COMPLETED", operation["id"])
