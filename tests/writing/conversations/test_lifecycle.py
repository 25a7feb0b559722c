"""Conversations are listed, read, appended to, deleted, and dropped when their time is up."""

import json
from datetime import timedelta
from uuid import UUID

import pytest
from django.db import connection
from django.db.models import F

from keepwell.operations import runner
from keepwell.store.passages import index
from keepwell.writing.conversations.models import Message
from keepwell.writing.conversations.removal import forget_old_messages
from tests.callers import texts
from tests.scripted_llm import refusal
from tests.writing.conversations.chats import assistant, at, call, kept, result, send, system, turns, user

U1 = {"user_id": "u1"}


def found(caller, **scope):
    return texts(caller.search("anything", include=["messages"], **scope))


def tables_holding(team, word):
    with team.inside(), connection.cursor() as cursor:
        cursor.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        holding = []
        for (table,) in cursor.fetchall():
            cursor.execute(f'SELECT 1 FROM "{table}" t WHERE t::text ILIKE %s LIMIT 1', [f"%{word}%"])
            holding += [table] * cursor.rowcount
        return holding


def sweep(team, *, days_later=0):
    with team.inside():
        Message.objects.filter(realm_id=team.project.id).update(created_at=F("created_at") - timedelta(days_later))
        forget_old_messages(team.project.workspace_id)


def test_messages_come_back_as_sent_after_a_restart(spare):
    use = {"type": "tool_use", "id": "t", "name": "sail", "input": {"zone": 1e20, "a": {"y": 1.0, "b": None}}}
    sent = [
        {"content": "Ahoj, 世界", "timestamp": "2024-05-01t00:30+13:00", "role": "user", "id": "m/1"},
        call("sail", to="Oban", at="nine"),
        result("Sailed."),
        assistant([use], timestamp="2024-05-01"),
        user([{"type": "tool_result", "tool_use_id": "t", "content": "Fine."}]),
    ]
    path = f"/v1{at('trips/2024 #1')}?user_id=u1"
    assert spare.call("POST", f"{path}&wait=60", {"messages": sent, "infer": False}).json["status"] == "succeeded"
    spare.restart()

    assert json.dumps([one["message"] for one in spare.call("GET", path).json["results"]]) == json.dumps(sent)
    assert spare.call("POST", f"{path}&wait=60", {"messages": sent}).json["result"]["known"] == len(sent)
    compacted = spare.call("POST", path.replace("/conversations", "/conversation-compactions") + "&wait=60")
    assert compacted.json["status"] == "succeeded"


@pytest.mark.parametrize("name", ["a/b/", "/", "a/messages", "50% & 'x'?*:!", "a%2Fb", "two\nlines"])
def test_ids_are_opaque_and_two_users_with_one_id_do_not_meet(agent, name):
    for owner in ("u1", "u2"):
        agent.post(at(name), {"messages": [user(f"I am {owner}.")], "infer": False}, user_id=owner)

    assert agent.delete(at(name), **U1) == {"id": name, "deleted": True, "messages": 1}
    agent.get(at(name), **U1, expect=404)
    assert kept(agent, name, user_id="u2") == [user("I am u2.")]


def test_an_overlong_id_is_refused(agent):
    agent.post(at("x" * 257), {"messages": [user("Hi.")]}, **U1, expect=400)


def test_pages_hold_each_message_and_conversation_once(agent):
    for name in "abc":
        send(agent, turns(5), conversation_id=name)

    assert [(one["id"], one["messages"]) for one in agent.all("/conversations", limit=2)] == [(n, 5) for n in "cba"]
    assert kept(agent, "a", limit=2, **U1) == turns(5)


def test_secrets_are_redacted_and_a_transcript_with_one_is_still_recognised(agent):
    said = [user("Log in."), call("login", user="ana", password="hunter2-Xq9z"), result("In.")]
    send(agent, said[:2], conversation_id="c")

    assert send(agent, said, conversation_id="c")["stored"] == 1
    assert "hunter2" not in json.dumps(kept(agent))


def test_a_partial_scope_finds_a_conversation_only_if_it_is_the_only_one(agent):
    send(agent, [user("Chef.")], conversation_id="c", agent_id="chef", **U1)
    assert kept(agent) == [user("Chef.")]
    agent.delete(at("c"), expect=400)

    send(agent, [user("Coach.")], conversation_id="c", agent_id="coach", **U1)
    assert agent.delete(at("c"), **U1, expect=409)["code"] == "conversation_ambiguous"
    assert kept(agent, agent_id="coach", **U1) == [user("Coach.")]


def test_bindings_and_namespaces_hide_other_conversations(team, agent):
    send(agent, [user("Private.")], conversation_id="c", namespace="health")
    limited = team.key(namespaces=["travel"])
    send(limited, [user("Ferry.")], conversation_id="c", namespace="travel")

    assert kept(limited) == [user("Ferry.")]
    assert len(limited.all("/conversations")) == 1
    limited.get(at("c"), namespace="health", **U1, expect=403)
    team.key(user_id="u2").get(at("c"), expect=404)
    team.key(user_id="u2").delete(at("c"), expect=404)
    assert kept(team.key(**U1), namespace="health") == [user("Private.")]


def test_only_an_admin_changes_a_shared_conversation(agent, admin):
    send(admin, turns(2), conversation_id="c", shared="project")

    assert kept(agent, shared="project") == turns(2)
    agent.delete(at("c"), shared="project", expect=403)
    agent.post(at("c"), {"messages": [user("Hi.")]}, shared="project", expect=403)
    agent.post(at("c", "conversation-compactions"), shared="project", expect=403)
    admin.delete(at("c"), shared="project")


def test_deleting_removes_messages_and_their_own_passages_and_leaves_memories(team, agent):
    agent.say("I play the oboe.", assistant("Zarblewick!"), "Both say this.", conversation_id="c")
    send(agent, [user("Both say this.")], conversation_id="other")
    assert len(found(agent)) == 4

    agent.delete(at("c"), **U1)

    assert found(agent) == ["Both say this."]
    assert tables_holding(team, "zarblewick") == []
    [memory] = agent.memories(**U1)
    assert agent.get(f"/memories/{memory['id']}/why")["messages"] == []


@pytest.mark.parametrize("running", [False, True])
def test_a_job_brings_nothing_back_of_a_deleted_conversation(team, agent, paused, monkeypatch, running):
    operation = agent.post(at("c"), {"messages": [user("I live in Quoxville.")]}, **U1)
    embed = index.embed

    def delete_meanwhile(*arguments, **options):
        monkeypatch.setattr(index, "embed", embed)
        passages = embed(*arguments, **options)
        agent.delete(at("c"), **U1)
        return passages

    if running:
        monkeypatch.setattr(index, "embed", delete_meanwhile)
    else:
        agent.delete(at("c"), **U1)
    with team.inside():
        runner.attempt(UUID(operation["id"]))

    assert agent.get(f"/operations/{operation['id']}")["result"]["outcome"] == "messages_removed"
    assert tables_holding(team, "quoxville") == []


@pytest.mark.parametrize("named", [{"conversation_id": "c"}, {}])
def test_with_no_transcript_kept_a_resent_one_is_still_extracted_once(team, agent, admin, named):
    admin.patch("/settings", {"transcript_days": 0})
    said = [user("I play the oboe."), assistant("Flimberous!"), user("I live in Tartu.")]
    for end in (1, 2, 3, 3):
        send(agent, [system(f"Be flimberous on day {end}."), *said[:end]], infer=True, **named)

    assert [memory["evidence_count"] for memory in agent.memories(**U1)] == [1, 1]
    assert [one["messages"] for one in agent.all("/conversations")] == [0]
    assert tables_holding(team, "flimberous") == []


def test_the_schedule_drops_old_messages_and_their_summary_in_this_project_only(team, agent, admin, outsider):
    said = [user("Please paint the Grondle."), *turns(3)]
    for caller in (agent, outsider):
        send(caller, said if caller is agent else turns(2), conversation_id="c")
    agent.post(at("c", "conversation-compactions"), {"keep_messages": 1}, **U1)
    admin.patch("/settings", {"transcript_days": 2})

    sweep(team, days_later=1)
    assert kept(agent) == said
    sweep(team, days_later=1.5)
    send(agent, [*said, user("Newer.")], conversation_id="c")
    sweep(team)

    assert kept(agent) == [user("Newer.")]
    assert tables_holding(team, "grondle") == []
    assert kept(outsider) == turns(2)


def test_messages_wait_for_their_extraction_and_for_its_retry(team, agent, admin, llm):
    admin.patch("/settings", {"transcript_days": 0})
    llm.will(refusal(401))
    failed = agent.post(at("c"), {"messages": [user("I play the oboe.")]}, wait=30, **U1)
    sweep(team)
    assert (failed["status"], len(kept(agent))) == ("failed", 1)

    assert agent.post(f"/operations/{failed['id']}/retry", wait=30)["status"] == "succeeded"
    assert kept(agent) == []
