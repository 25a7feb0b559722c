"""A user's profile."""

import pytest
from django.utils import timezone

from tests.writing.consolidation.conftest import COMPLAINTS

SECTIONS = ["identity", "preferences", "people", "instructions", "observations"]


def profile(caller, **query):
    found = caller.get("/profile", **{"user_id": "u1", **query})
    return {section: " ".join(item["text"] for item in found[section]) for section in SECTIONS if found[section]}


@pytest.mark.parametrize("speaker", [{}, {"name": "Mira"}])
def test_what_was_said_is_sorted_into_sections(agent, speaker):
    said = [
        "I live in Cork.",
        "I love jazz.",
        "My sister Ana lives in Riga.",
        "From now on, always answer in short sentences.",
        "I sold my canoe yesterday.",
    ]
    agent.say(*({"role": "user", "content": text, **speaker} for text in said))

    found = profile(agent)

    words = ["Cork", "jazz", "Ana", "short sentences", "canoe"]
    assert {section: [word for word in words if word in text] for section, text in found.items()} == {
        "identity": ["Cork"],
        "preferences": ["jazz"],
        "people": ["Ana"],
        "instructions": ["short sentences"],
    }


def test_verbatim_notes_and_observations_are_sorted_too(agent):
    for month, text in enumerate(COMPLAINTS, 1):
        agent.store(text, timestamp=f"2024-0{month}-01")
    notes = {
        "identity": "Works as a nurse",
        "preferences": "Prefers aisle seats",
        "people": "My brother Tom is a chef.",
        "instructions": "Never call before noon.",
    }
    stored = {section: agent.store(text)["id"] for section, text in notes.items()}
    stored["observations"] = agent.post("/consolidations", {"user_id": "u1"}, wait=30)["result"]["observed"][0]["id"]

    found = agent.get("/profile", user_id="u1")

    assert {section: [item["id"] for item in found[section]] for section in SECTIONS} == {
        section: [memory_id] for section, memory_id in stored.items()
    }


def test_a_section_is_bounded_and_starts_with_what_was_said_most(agent):
    for thing in ["tea", "tea", "figs", "rain"]:
        agent.store(f"Likes {thing}.")

    assert profile(agent, limit=2) == {"preferences": "Likes tea. Likes rain."}


def test_a_profile_follows_both_clocks(agent):
    agent.say("I live in Tartu.", timestamp="2023-01-10")
    then = timezone.now().isoformat()
    agent.say("I have moved to Cork.", timestamp="2025-03-10")

    homes = [profile(agent, **clock)["identity"] for clock in ({}, {"as_of": "2024-01-01"}, {"known_at": then})]
    assert [("Cork" in home, "Tartu" in home) for home in homes] == [(True, False), (False, True), (False, True)]


def test_a_profile_sees_what_a_search_would(team, agent):
    agent.store("Likes tea.")
    agent.store("Likes figs.", user_id="u2")
    agent.store("Likes rain.", user_id="u1", run_id="r1")
    agent.store("Likes maps.", namespace="private")

    assert profile(agent) == {"preferences": "Likes maps. Likes tea."}
    assert profile(team.key(namespaces=["default"]), run_id="r1") == {"preferences": "Likes rain. Likes tea."}
    assert team.key(user_id="u2").get("/profile")["preferences"][0]["text"] == "Likes figs."
    assert "user_id" in agent.get("/profile", expect=400)["errors"]
