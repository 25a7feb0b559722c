"""Paraphrases in conversation, which are recognised before they are stored."""

import pytest


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    "both",
    [
        ("I speak Czech.", "Czech is a language I speak."),
        ("I'm allergic to peanuts.", "I have a peanut allergy."),
        ("I have moved to Cork.", "I live in Cork."),
        ("I bought a bicycle.", "I purchased a bike."),
    ],
)
def test_another_wording_adds_evidence_to_the_first_memory(agent, both, together):
    for messages in [both] if together else [both[:1], both[1:]]:
        agent.say(*messages)

    assert [(one["evidence_count"], len(one["sources"])) for one in agent.memories(status="all")] == [(2, 2)]


@pytest.mark.parametrize(
    ("first", "second", "news"),
    [
        ("I play the oboe.", "I play the oboe on Tuesdays.", "Tuesdays"),
        ("I live in Tartu.", "I live alone in Tartu.", "alone"),
        ("I have two cats.", "I have three cats.", "three"),
        ("I drink coffee.", "I never drink coffee.", "never"),
    ],
)
def test_a_fact_that_adds_something_is_kept(agent, first, second, news):
    agent.say(first)
    agent.say(second)

    assert any(news in one["text"] for one in agent.memories())


def test_wording_is_not_borrowed_from_another_user_or_a_deleted_memory(agent):
    agent.say("I have a peanut allergy.", user_id="u2")
    agent.delete(f"/memories/{agent.say('I have a peanut allergy.')['result']['added'][0]['id']}")

    assert ["allergic" in one["text"] for one in agent.say("I'm allergic to peanuts.")["result"]["added"]] == [True]
