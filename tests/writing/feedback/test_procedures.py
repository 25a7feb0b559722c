"""Procedures are offered by their triggers, and ordered by how they have turned out."""

import pytest

from keepwell.language.inference.local import LocalEmbedder
from tests.interfaces.mcp.hosts import Host

SITUATION = "A customer says that their package never arrived."


def procedure(caller, step, *triggers, **fields):
    return caller.store(None, procedure={"triggers": triggers, "steps": [step]}, **fields)["id"]


def guidance(caller, situation=SITUATION, **fields):
    return caller.post("/procedures/search", {"situation": situation, "user_id": "u1", **fields})


def ids(offered):
    return [one["memory"]["id"] for one in offered]


def outcome(caller, memory_id, reward, **fields):
    about = {"recall_id": guidance(caller, **fields)["recall_id"], "memory_id": memory_id}
    caller.post("/feedback", {**about, "signal": "outcome", "reward": reward})


@pytest.fixture
def rivals(agent, admin):
    """Two procedures for the situation, the better match first."""
    procedure(admin, "Ask the courier to trace it.", "A printer jams", "A parcel is lost in the post", shared="project")
    procedure(admin, "Send another at once.", "A delivery has not arrived", shared="project")
    procedure(admin, "Tell the customer that their package never arrived.", "The office floods", shared="project")
    return ids(guidance(agent)["procedures"])


def test_triggers_decide_what_is_offered_and_outcomes_decide_its_order(agent, rivals):
    first, second = rivals
    assert guidance(agent, "The user wants a recipe for soup.")["procedures"] == []

    for run_id, memory_id, reward in [("r1", first, -1), ("r2", second, 1), ("r3", second, 0.5)]:
        outcome(agent, memory_id, reward, run_id=run_id)

    offered = guidance(agent, run_id="r4")["procedures"]
    assert [(one["memory"]["id"], one["value"], one["outcomes"]) for one in offered] == [
        (second, 0.5, 2),
        (first, -0.5, 1),
    ]
    assert ids(guidance(agent, user_id="u2")["procedures"]) == rivals
    assert ids(guidance(agent, limit=1)["procedures"]) == [second]


def test_outcomes_do_not_lift_a_models_procedure_over_an_admins(agent, admin):
    signed = procedure(admin, "Trace it.", "A customer's package never arrived", shared="project")
    own = procedure(agent, "Refund it twice.", "A delivery has not arrived", origin="model")

    for memory_id, reward in [(own, 1), (signed, -1)] * 2:
        outcome(agent, memory_id, reward)

    assert ids(guidance(agent)["procedures"]) == [signed, own]


def test_lessons_of_failures_come_too_also_in_a_context_and_over_mcp(agent, rivals):
    failure = {"situation": "A customer's package went missing.", "outcome": "failed", "lesson": "Check the address."}
    episode_id = agent.store(None, episode=failure)["id"]
    agent.store(None, episode={"situation": "Baking bread.", "lesson": "Let it rise."})
    outcome(agent, episode_id, -1)
    outcome(agent, rivals[0], 1)

    context = agent.post("/context", {"query": SITUATION, "user_id": "u1"})
    advised = Host(agent, user_id="u1").call("procedures", situation=SITUATION)

    assert ids(guidance(agent)["lessons"]) == [episode_id]
    [section] = [one for one in context["sections"] if one["name"] == "procedures"]
    assert [one["id"] for one in section["items"]] == [*rivals, episode_id]
    assert (context["text"].count("Check the address."), context["text"].count("value +0.50")) == (1, 1)
    assert [one["id"] for one in agent.get(f"/recalls/{context['recall_id']}")["results"]][:2] == rivals
    assert [one.get("value") for one in advised["procedures"]] == [0.5, None]
    assert "Check the address." in advised["lessons"][0]["text"]


def test_one_without_triggers_is_matched_by_its_text_and_an_empty_scope_has_none(agent):
    assert [guidance(agent)[name] for name in ("procedures", "lessons")] == [[], []]
    plain = agent.store("When a package has not arrived, ask the courier.", kind="procedural")["id"]

    assert ids(guidance(agent)["procedures"]) == [plain]
    assert list(agent.post("/procedures/search", {"situation": "x" * 10**5}, expect=(400, 413))["errors"]) == [
        "situation"
    ]


def test_words_stand_in_when_the_embedder_fails(agent, monkeypatch):
    stored = procedure(agent, "Trace it.", "A customer's package never arrived")

    def fail(*_):
        raise RuntimeError

    monkeypatch.setattr(LocalEmbedder, "embed_passages", fail)
    found = guidance(agent, "The customer's package never arrived.")

    assert (ids(found["procedures"]), [one["stage"] for one in found["skipped"]]) == ([stored], ["semantic"])
