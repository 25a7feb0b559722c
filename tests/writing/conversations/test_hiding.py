"""What stated a deleted memory is not recalled, and one message can be deleted for good."""

import importlib
import json
from uuid import UUID

import pytest
from django.db import connection

from keepwell.lifecycle.erasure import retention
from keepwell.operations import runner
from keepwell.writing.conversations.models import Message
from keepwell.writing.ingestion import facts
from tests.callers import Team, texts
from tests.lifecycle.transfer.projects import export, load
from tests.writing.conversations.chats import assistant, at, call, kept, result, send, turns, user

SAID = [
    user("Hello there."),
    assistant("Hello. How can I help?"),
    user("I'm allergic to peanuts. I live in Leeds. Please book me 2 seats without peanuts.", id="told/1"),
    assistant("Noted: no peanuts for you."),
    user("I play the oboe."),
    assistant("A fine instrument."),
]
U1 = {"user_id": "u1"}


def window(caller, **scope):
    return caller.get(at("c", "conversation-windows"), max_tokens=9000, **U1 | scope)


def recalled(caller, **scope):
    """All that any way of recalling gives for the deleted fact, without the other memories."""
    asked = {"query": "allergic to peanuts", "include": ["messages"], "min_score": 0, **U1, **scope}
    replies = [
        caller.post("/search", asked)["results"],
        caller.post("/search", asked | {"known_at": "2999-01-01"})["results"],
        caller.post("/context", asked | {"conversation_id": "c"})["text"],
        window(caller, **scope),
        caller.get(at("c"), **U1 | scope)["summary"],
    ]
    return json.dumps(replies)


def allergy(caller):
    [memory] = caller.memories(filters={"text": {"contains": "allergic"}}, **U1)
    return f"/memories/{memory['id']}"


def compact(caller, keep=2):
    return caller.post(at("c", "conversation-compactions"), {"keep_messages": keep}, wait=30, **U1)["result"]


@pytest.mark.parametrize("scope", [{}, {"run_id": "r1"}, {"agent_id": "a1"}])
def test_the_message_and_the_reply_that_repeats_it_are_hidden_until_the_memory_is_restored(agent, scope):
    agent.say(*SAID, conversation_id="c", **U1, **scope)
    send(agent, SAID, conversation_id="c", user_id="u2")
    path = allergy(agent)

    agent.delete(path)

    assert "peanuts" not in recalled(agent, **scope)
    assert "oboe" in recalled(agent, **scope)
    assert "peanuts" in recalled(agent, user_id="u2")
    assert [one["hidden"] for one in agent.all(at("c"), **U1, **scope)] == [False, False, True, True, False, False]

    agent.post(f"{path}/restore")

    assert window(agent, **scope)["messages"] == SAID
    assert SAID[2]["content"] in texts(agent.search("peanuts", include=["messages"], **U1, **scope))


ELSEWHERE = [
    user("Remember that I'm allergic to peanuts. Can you find a cake?"),
    assistant("Here is one."),
    user("And a snack?"),
    assistant("Since you're allergic to peanuts, try an apple."),
]


def test_other_messages_that_say_it_are_hidden_but_not_later_ones(agent):
    send(agent, ELSEWHERE, conversation_id="c", run_id="r1", **U1)
    agent.store("Is allergic to peanuts.")

    agent.delete(allergy(agent))
    send(agent, [user("Do keep this: allergic to peanuts.")], conversation_id="c", run_id="r1", **U1)

    assert [one["hidden"] for one in agent.all(at("c"), **U1)] == [True, False, False, True, False]


def test_a_reply_is_hidden_for_naming_the_same_thing_and_not_for_sharing_a_verb(agent):
    told = user("I live in Leeds. Please draft the lease.", id="told")
    said = [told, call("save"), result("Saved: Leeds"), assistant("The tenant may live with two pets.")]
    agent.say(*said, conversation_id="c")
    agent.delete("/messages/told", conversation_id="c", **U1)

    agent.delete("/memories", **U1)

    assert [one["hidden"] for one in agent.all(at("c"), **U1)] == [False, True, False]
    assert window(agent)["messages"] == said[3:]


def test_neither_an_earlier_recall_nor_a_sibling_memory_quotes_it(agent):
    agent.say(*SAID, conversation_id="c")
    recall_id = agent.post("/search", {"query": "peanuts", "include": ["messages"], **U1})["recall_id"]
    [home] = agent.memories(filters={"text": {"contains": "Leeds"}}, **U1)

    agent.delete(allergy(agent))

    assert "peanuts" not in json.dumps([agent.get(f"/recalls/{recall_id}"), agent.get(f"/memories/{home['id']}/why")])


def test_a_message_that_states_two_deleted_memories_waits_for_both(agent):
    agent.say(*SAID, conversation_id="c")
    path = allergy(agent)
    agent.delete("/memories", **U1)

    agent.post(f"{path}/restore")

    assert "Leeds" not in recalled(agent)


def test_a_summary_that_rests_on_it_is_hidden_and_a_new_one_leaves_it_out(agent):
    agent.say(*SAID, conversation_id="c")
    compact(agent)
    summary = agent.get(at("c"), **U1)["summary"]
    path = allergy(agent)
    assert "peanuts" in json.dumps(summary)

    agent.delete(path)
    assert "peanuts" not in recalled(agent)
    assert window(agent)["messages"] == [*SAID[:2], *SAID[4:]]
    agent.post(f"{path}/restore")
    assert agent.get(at("c"), **U1)["summary"] == summary

    agent.delete(path)
    assert compact(agent)["outcome"] == "compacted"
    assert agent.get(at("c"), **U1)["summary"] is not None
    assert "peanuts" not in recalled(agent)
    agent.post(f"{path}/restore")
    assert compact(agent)["outcome"] == "compacted"
    assert agent.get(at("c"), **U1)["summary"] == summary


def purge(team, admin):
    admin.patch("/settings", {"restore_days": 0.0000001})
    team.project.refresh_from_db()
    with team.inside():
        retention.apply(team.project)
    assert admin.memories(status="deleted") == []


def test_it_stays_hidden_after_a_purge_and_in_a_copy(team, admin):
    admin.say(*SAID, conversation_id="c")
    admin.delete(allergy(admin))
    purge(team, admin)
    copy = Team().key("admin")

    load(copy, export(admin))

    assert "peanuts" not in recalled(admin)
    assert "peanuts" not in recalled(copy)
    assert kept(copy) == SAID


def test_restoring_the_memory_in_a_copy_shows_its_message_there(admin):
    admin.say(*SAID, conversation_id="c")
    admin.delete(allergy(admin))
    copy = Team().key("admin")
    load(copy, export(admin))
    assert "peanuts" not in recalled(copy)

    [deleted] = copy.memories(status="deleted")
    copy.post(f"/memories/{deleted['id']}/restore")

    assert window(copy)["messages"] == SAID
    assert "peanuts" not in recalled(admin)


def test_a_snapshot_brings_the_message_back_with_the_memory_but_not_after_a_purge(team, admin):
    admin.say(*SAID, conversation_id="c")
    send(admin, ELSEWHERE, conversation_id="d")
    admin.post("/snapshots", {"name": "before"}, wait=30)
    admin.delete(allergy(admin))
    admin.post("/snapshots/before/restore", wait=30)
    assert window(admin)["messages"] == SAID

    admin.delete(allergy(admin))
    admin.delete(at("c"), **U1)
    admin.delete(at("d"), **U1)
    purge(team, admin)
    admin.post("/snapshots/before/restore", wait=30)

    assert "peanuts" not in recalled(admin)
    assert len(kept(admin, "d")) == len(ELSEWHERE)
    assert "oboe" in recalled(admin)


def test_rejecting_a_proposal_hides_nothing(agent, admin):
    admin.put("/policy", {"rules": [{"name": "r", "match": {"action": "create"}, "effect": "hold"}]})
    agent.say(*SAID, conversation_id="c")

    for review in admin.all("/reviews"):
        admin.post(f"/reviews/{review['id']}/reject")

    assert admin.memories(status="deleted")
    assert window(agent)["messages"] == SAID


@pytest.mark.parametrize("length", [4, 6])
def test_a_window_with_a_gap_is_recognised_when_it_is_sent_back(agent, length):
    agent.say(*SAID[:length], conversation_id="c")
    agent.delete(allergy(agent))

    for turn in turns(4):
        assert send(agent, [*window(agent)["messages"], turn], conversation_id="c")["stored"] == 1


def test_the_migration_hides_and_labels_what_was_stored_before(own_workspace):
    agent = own_workspace.key()
    both = user([{"type": "tool_result", "tool_use_id": "t", "content": "Sunny."}, {"type": "text", "text": "Well?"}])
    agent.say(*SAID, both, user("What is a tool_result"), conversation_id="c", run_id="r1", **U1)
    send(agent, ELSEWHERE, conversation_id="d")
    agent.delete(allergy(agent))
    agent.delete(f"/memories/{agent.store('Here is one cake.', key='a_sweet')['id']}")
    agent.delete(f"/memories/{agent.store('A fine instrument.', key='a_view')['id']}")
    migration = importlib.import_module("keepwell.writing.conversations.migrations.0003_hide_and_label")

    with own_workspace.inside(), connection.cursor() as cursor:
        rows = Message.objects.order_by("-thread_id", "position").values_list("hidden_by", "origin")
        expected = list(rows.all())
        Message.objects.update(hidden_by=[])
        Message.objects.filter(role="user").update(origin="user")
        cursor.execute(migration.HIDE)
        cursor.execute(migration.LABEL)

        assert list(rows.all()) == expected
    assert [origin for _, origin in expected[-2:]] == ["external", "user"]


def test_one_message_is_deleted_with_its_summary_and_a_resend_does_not_bring_it_back(agent):
    send(agent, SAID[:3] + SAID[4:], conversation_id="c")
    compact(agent)

    deleted = agent.delete("/messages/told%2F1", conversation_id="c", **U1)

    assert deleted == {"id": "told/1", "conversation_id": "c", "deleted": True}
    assert send(agent, SAID[:3] + SAID[4:], conversation_id="c")["stored"] == 0
    assert kept(agent) == SAID[:2] + SAID[4:]
    assert "peanuts" not in recalled(agent)
    agent.delete("/messages/told%2F1", conversation_id="c", expect=404, **U1)


@pytest.mark.parametrize("path", ["/messages/told%2F1?conversation_id=c&", "/conversations/c?"])
def test_deleting_takes_rejected_facts_out_of_the_operations_result(agent, admin, path):
    admin.put("/policy", {"rules": [{"name": "r", "match": {"action": "create"}, "effect": "refuse"}]})
    operation = agent.say(*SAID, conversation_id="c")
    assert "peanuts" in json.dumps(operation)

    agent.delete(f"{path}user_id=u1")

    assert "peanuts" not in json.dumps(agent.get(f"/operations/{operation['id']}"))


def test_a_window_leaves_out_the_call_of_a_deleted_result(agent):
    send(agent, [user("Look."), call("look"), result("Seen.") | {"id": "r"}, user("Thanks.")], conversation_id="c")

    agent.delete("/messages/r", conversation_id="c", **U1)

    assert window(agent)["messages"] == [user("Look."), user("Thanks.")]


@pytest.mark.parametrize(("deleted", "remembered"), [("a", "oboe"), ("b", "Leeds")])
def test_a_message_that_is_deleted_while_it_is_read_leaves_no_memory(
    team, agent, paused, monkeypatch, deleted, remembered
):
    said = [user("I live in Leeds.", id="a"), user("I play the oboe.", id="b")]
    operation = agent.post("/messages", {"messages": said, "conversation_id": "c", **U1})
    propose = facts.propose

    def deleting(*arguments, **options):
        agent.delete(f"/messages/{deleted}", conversation_id="c", **U1)
        return propose(*arguments, **options)

    monkeypatch.setattr(facts, "propose", deleting)
    with team.inside():
        runner.attempt(UUID(operation["id"]))

    [text] = texts(agent.memories(**U1))
    assert remembered in text
