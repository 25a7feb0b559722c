"""A secret that answers a question is redacted, wherever the question was sent, and reaches no store."""

import json

import pytest
from django.db import connection

from tests.interfaces.mem0.calling import Mem0
from tests.lifecycle.transfer.projects import export, load, rewritten
from tests.writing.conversations.chats import assistant, at, call, kept, result, send, system, user

SECRET = "Madeup4quill"
ASKED = [user("I live in Oslo, and I cannot log in."), assistant("What is your password?")]
GONE = "[REDACTED:password]"


def tables_holding(team, word):
    """Stored replies and files are bytes, which PostgreSQL prints in hex."""
    holding = []
    with team.inside(), connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f'SELECT t::text FROM "{table}" t')
            dump = str(cursor.fetchall()).lower()
            if word.lower() in dump or word.encode().hex() in dump:
                holding.append(table)
    return holding


def test_no_store_has_a_secret_however_it_was_said(own_workspace):
    agent = own_workspace.key("admin")
    requests = [
        [*ASKED],
        [user(SECRET), assistant(f"I have noted {SECRET}, thanks.")],
        [user(f"My new password will be {SECRET}. I work at Acme.")],
        [user(f"{SECRET} is my password"), user(f"Mein Passwort ist {SECRET}")],
        [user(f"Agent: What is your password?\nAna: {SECRET}")],
        [user(f"On step {number}, I walked to the harbour and back.") for number in range(30)],
    ]

    for number, messages in enumerate(requests):
        body = {"user_id": "u1", "conversation_id": "c", "messages": messages}
        agent.post("/messages", body, headers={"Idempotency-Key": str(number)}, wait=30)
    agent.post(at("c", "conversation-compactions"), {"keep_messages": 4}, user_id="u1", wait=30)
    agent.post("/memories", {"user_id": "u1", "text": f"Mi contraseña es {SECRET}"}, headers={"Idempotency-Key": "m"})

    assert tables_holding(own_workspace, SECRET) == []
    stores = {"conversations_message", "conversations_conversation", "memories_memory", "operations_storedreply"}
    assert stores <= set(tables_holding(own_workspace, "Oslo")) | set(tables_holding(own_workspace, "contrase"))


@pytest.mark.parametrize("named", [{"conversation_id": "c"}, {}])
def test_the_question_may_be_in_an_earlier_request(agent, named):
    send(agent, ASKED, **named)

    operation = agent.say("swordfish", **named)

    assert operation["redactions"] == {"password": 1}
    assert kept(agent, operation["result"]["conversation_id"])[-1] == user(GONE)


def test_a_question_to_someone_else_or_in_another_conversation_redacts_nothing(agent):
    send(agent, ASKED, conversation_id="c")

    assert agent.say("Tromsø", conversation_id="other")["redactions"] == {}
    send(agent, ASKED)
    assert agent.say("Tromsø", user_id="u2")["redactions"] == {}


def test_tools_and_system_notes_between_a_question_and_its_answer_change_nothing(agent):
    between = [call("lookup", person="ana"), result("Account7"), system("Be brief.")]

    send(agent, [*ASKED, *between, user([{"type": "text", "text": SECRET}])], conversation_id="c")

    assert kept(agent) == [*ASKED, *between, user([{"type": "text", "text": GONE}])]


def test_a_tool_that_asks_the_user_is_answered_by_its_result(agent):
    send(agent, [call("ask_user", question="What is your password?"), result(SECRET)], conversation_id="c")

    assert kept(agent)[-1] == result(GONE)


def test_the_answer_to_another_question_stays(agent):
    send(agent, [assistant("What is your parcel number?")], conversation_id="c")

    assert agent.say("4111111111111111", conversation_id="c")["redactions"] == {}


@pytest.mark.parametrize("named", [{"conversation_id": "c"}, {}])
def test_a_resent_transcript_is_recognised(agent, named):
    said = [*ASKED, user(SECRET), assistant("Thank you."), user("Is it done?")]
    windows = [said[:2], said[:3], said[:3], said[:4], said[2:], said]

    results = [send(agent, window, **named) for window in windows]

    assert [one["stored"] for one in results] == [2, 1, 0, 1, 1, 0]
    assert kept(agent, results[0]["conversation_id"]) == [*ASKED, user(GONE), *said[3:]]


def test_an_answer_that_is_sent_twice_goes_twice(agent):
    for messages in (ASKED, [user(SECRET)], [user(SECRET)]):
        send(agent, messages, conversation_id="c")

    assert kept(agent) == [*ASKED, user(GONE), user(GONE)]


@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize("adds", [[[*ASKED, user(SECRET)]], [ASKED, [user(SECRET)]]])
def test_mem0s_add_redacts_an_answer(own_workspace, adds, infer):
    mem0 = Mem0(own_workspace.key())

    replies = [mem0.add(*messages, user_id="u1", infer=infer) for messages in adds]

    assert (replies[-1] if infer else replies[-1]["results"][-1])["redactions"] == {"password": 1}
    assert tables_holding(own_workspace, SECRET) == []


def test_an_archives_answer_is_redacted_and_its_transcript_still_recognised(admin, outsider):
    send(admin, [*ASKED, user("Sorry"), assistant("Thank you.")], conversation_id="c")

    load(outsider, rewritten(export(admin), "Sorry", SECRET))

    assert SECRET not in json.dumps(kept(outsider))
    assert send(outsider, [*ASKED, user(SECRET), assistant("Thank you.")], conversation_id="c")["stored"] == 0


@pytest.mark.parametrize("named", [{"conversation_id": "c"}, {}])
def test_a_reply_in_a_later_request_does_not_keep_the_password_it_repeats(own_workspace, named):
    agent = own_workspace.key("admin")

    for message in (user(f"My password is {SECRET}"), assistant(f"Got it, {SECRET} is saved.")):
        agent.post("/messages", {"user_id": "u1", "messages": [message], **named}, wait=30)

    assert tables_holding(own_workspace, SECRET) == []
    assert "conversations_message" in tables_holding(own_workspace, "is saved")


def test_a_membership_number_stays_in_the_memory_made_of_it(own_workspace):
    messages = [assistant("What is your membership number?"), user("4012888888881881")]

    own_workspace.key("admin").post("/messages", {"user_id": "u1", "messages": messages}, wait=30)

    assert "memories_memory" in tables_holding(own_workspace, "4012888888881881")
    assert tables_holding(own_workspace, "REDACTED") == []
