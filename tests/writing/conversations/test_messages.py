"""Messages are kept, and searchable, as evidence."""

import pytest

from tests.callers import texts

CALL = {"id": "c1", "type": "function", "function": {"name": "find_ferry", "arguments": '{"port": "Oban"}'}}


def found(caller, query, **options):
    return caller.search(query, include=["messages"], **options)


def test_a_message_result_cites_itself(agent):
    said = {
        "role": "user",
        "name": "Ilka",
        "id": "m1",
        "content": "I fly gliders.",
        "timestamp": "2024-05-01T00:30+13:00",
    }
    agent.say(said, "Lunch was fine.", conversation_id="c1", infer=False)

    best = found(agent, "Who flies?")[0]

    assert (best["type"], best["id"], best["text"], best["name"]) == ("message", "m1", "I fly gliders.", "Ilka")
    assert best["sources"] == [{"type": "message", "id": "m1", "conversation_id": "c1"}]
    assert best["timestamp"] == "2024-05-01T00:30:00+13:00"
    assert agent.search("Who flies?") == []


@pytest.mark.parametrize(
    ("message", "text"),
    [
        (
            {
                "role": "user",
                "content": [{"type": "text", "text": "My cat"}, {"type": "image_url", "image_url": {"url": "x"}}],
            },
            "My cat",
        ),
        ({"role": "assistant", "content": None, "refusal": None, "tool_calls": [CALL]}, 'find_ferry({"port": "Oban"})'),
        ({"role": "assistant", "tool_calls": [{"id": "c2", "custom": {"name": "sh", "input": "ls"}}]}, "sh(ls)"),
        ({"role": "tool", "tool_call_id": "c1", "content": "Sails at nine."}, "Sails at nine."),
        (
            {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "add", "input": {"a": 1}}]},
            'add({"a": 1})',
        ),
        ({"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "Two"}]}]}, "Two"),
        ({"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}, "Yes"]}, "Yes"),
        ({"role": "user", "content": [{"type": ["odd"], "text": 3}], "tool_calls": [{"function": 1}]}, None),
        ({"role": "assistant", "content": None}, None),
        ({"role": "user", "content": ""}, None),
    ],
)
def test_every_message_shape_is_accepted_and_its_text_used(agent, message, text):
    assert agent.say(message, infer=False)["result"]["stored"] == 1
    assert texts(found(agent, "anything")) == ([text] if text else [])


def test_both_ends_of_a_long_conversation_are_found(agent):
    filler = [f"Okay, step {n % 40} is done." for n in range(3000)]
    agent.say("My goldfish is called Admiral.", *filler, "I keep my passport in the piano.", infer=False)

    assert "Admiral" in found(agent, "What is the name of my pet fish?")[0]["text"]
    assert "piano" in found(agent, "Where are my travel papers?")[0]["text"]


def test_the_end_of_a_very_long_message_is_found_by_meaning(agent):
    long = " ".join(f"Invoice {n} was filed on time." for n in range(900)) + "\n\nI am allergic to walnuts."
    agent.say(long, "The printer is out of toner.", "We moved the meeting.", infer=False)

    best = found(agent, "Which nuts can't they eat?", explain=True)[0]

    assert (best["text"], best["explain"]["ranks"]["semantic"]) == (long, 1)


def test_ids_are_unique_only_within_their_scope_and_conversation(agent):
    first = {"role": "user", "id": "m1", "content": "One."}
    agent.say(first, conversation_id="c", infer=False)
    agent.say(first | {"content": "Two."}, conversation_id="c", user_id="u2", infer=False)

    assert agent.say(first, "Three.", conversation_id="c", infer=False)["result"]["known"] == 1
    clash = {"messages": [first | {"content": "Other."}], "conversation_id": "c", "user_id": "u1"}
    assert "messages.0.id" in agent.post("/messages", clash, expect=409)["errors"]
    assert texts(found(agent, "x")) == ["One.", "Three."]


def test_both_clocks_apply_to_messages(agent):
    early = agent.say("Said in June.", timestamp="2024-06-01", infer=False)
    agent.say("Said in January.", timestamp="2024-01-01", infer=False)

    assert texts(found(agent, "said", as_of="2024-03-01")) == ["Said in January."]
    assert texts(found(agent, "said", known_at=early["finished_at"])) == ["Said in June."]


def test_sharing_messages_needs_an_admin(agent, admin):
    agent.post("/messages", {"messages": [{"role": "user", "content": "x"}], "shared": "project"}, expect=403)
    admin.say("The office is shut on Fridays.", shared="project", infer=False)

    assert len(found(agent, "office")) == 1
