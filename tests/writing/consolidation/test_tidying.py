"""Merging paraphrases, settling and flagging contradictions, and marking what has aged."""

from datetime import timedelta

import pytest
from django.utils import timezone

from keepwell.store.memories.clocks import Clocks
from keepwell.writing.consolidation import tidying
from keepwell.writing.consolidation.clashes import Clash, clash
from tests.callers import in_parallel, texts


def actions(caller, memory):
    return [entry["action"] for entry in caller.all(f"/memories/{memory['id']}/history")]


def test_a_paraphrase_is_superseded_and_the_first_takes_its_evidence(agent, admin, consolidate):
    first = agent.store("Plays the oboe.", timestamp="2024-01-01")
    second = agent.store("I play the oboe.", timestamp="2024-02-01")

    result = consolidate()

    [kept] = agent.memories()
    assert (kept["id"], kept["evidence_count"], kept["last_verified_at"][:10]) == (first["id"], 2, "2024-02-01")
    assert [(one["id"], one["superseded_by"]) for one in result["merged"]] == [(second["id"], first["id"])]
    assert agent.get(f"/memories/{second['id']}")["status"] == "superseded"
    assert texts(agent.memories(as_of="2024-03-01")) == ["Plays the oboe."]
    assert not any(consolidate()["counts"].values())
    assert not admin.get("/ledger/verify").get("broken")


def test_a_verbatim_note_joins_the_extracted_fact_that_has_the_relation(agent, consolidate):
    agent.store("Lives in Tartu", timestamp="2023-01-01")
    [fact] = agent.say("I live in Tartu.", timestamp="2024-01-01")["result"]["added"]
    consolidate()

    [kept] = agent.memories(as_of="2023-06-01")
    assert (kept["id"], kept["evidence_count"]) == (fact["id"], 2)
    agent.say("I have moved to Cork.", timestamp="2025-01-01")
    assert ["Cork" in one["text"] for one in agent.memories()] == [True]


def test_the_higher_origin_survives_a_merge(agent, consolidate):
    agent.store("Likes jazz.", origin="model", timestamp="2024-01-01")
    stated = agent.store("I enjoy jazz.", timestamp="2024-02-01")
    consolidate()

    assert [(one["id"], one["origin"]) for one in agent.memories()] == [(stated["id"], "user")]


@pytest.mark.parametrize("own", [{"key": "hobby"}, {"value": 0}, {"metadata": {"ticket": 7}}])
def test_a_key_value_or_metadata_is_never_lost_to_a_merge(agent, consolidate, own):
    agent.store("Plays the oboe.", metadata={"from": "form"})
    second = agent.store("I play the oboe.", **own)
    consolidate()

    assert len(agent.memories()) == 2
    assert agent.get(f"/memories/{second['id']}")["version"] == 1


def test_nothing_is_merged_across_scopes_namespaces_or_days(agent, consolidate):
    agent.store("Plays the oboe.")
    agent.store("I play the oboe.", namespace="music")
    agent.store("The user plays the oboe.", user_id="u1", agent_id="coach")
    agent.store("I bought a bike yesterday.", timestamp="2024-01-05")
    agent.store("I purchased a bicycle yesterday.", timestamp="2024-03-05")

    assert not any(consolidate()["counts"].values())


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Lives in Tartu", "I live in Cork.", Clash.POSSIBLE),
        ("Lives in Tartu", "Now lives in Cork", Clash.CERTAIN),
        ("Ana works at Brindle Foods.", "Ana is employed by Northwind.", Clash.POSSIBLE),
        ("My favourite colour is green.", "Favorite color is blue", Clash.POSSIBLE),
        ("My email is a@example.com", "My email is b@example.com", Clash.POSSIBLE),
        ("The depot shuts at 17:00.", "The depot shuts at 19:30.", Clash.POSSIBLE),
        ("Eats fish", "Does not eat fish", Clash.POSSIBLE),
        ("I enjoy jogging.", "I don't enjoy jogging any more.", Clash.CERTAIN),
        ("Lives in Cork", "Lives in Cork, Ireland", None),
        ("Lives in Cork", "Lives in Tartu in summer", None),
        ("Lives in Cork", "Ana lives in Tartu", None),
        ("Lives in Cork", "Lived in Tartu", None),
        ("Works at Brindle Foods", "Also works at Northwind", None),
        ("Speaks Czech", "Speaks Tamil", None),
        ("Order 1001 is at 40 percent", "Order 1002 is at 40 percent", None),
        ("Arrived at 9:00", "Arrived at 10:00", None),
        ("Drinks coffee", "Does not drink coffee at night", None),
    ],
)
def test_what_counts_as_a_contradiction(one, other, expected):
    assert clash(one, other) == clash(other, one) == expected


@pytest.mark.parametrize(
    "both", [("Lives in Tartu", "Lives in Cork"), ("Has 2 cats", "Has 3 cats"), ("Eats fish", "Does not eat fish")]
)
def test_when_unsure_both_stay_and_are_flagged_until_one_goes(agent, consolidate, both):
    first = agent.store(both[0], timestamp="2023-01-01")
    consolidate()
    second = agent.store(both[1], timestamp="2024-01-01")

    assert consolidate()["counts"]["flagged"] == 2
    assert {one["id"]: one["conflicts_with"] for one in agent.memories()} == {
        first["id"]: [second["id"]],
        second["id"]: [first["id"]],
    }
    agent.post(f"/memories/{first['id']}/expire")
    consolidate()
    assert [one["conflicts_with"] for one in agent.memories()] == [[]]


def test_a_series_of_readings_is_no_contradiction(agent, consolidate):
    for degrees in range(4, 9):
        agent.store(f"The cellar is at {degrees} degrees.")

    assert not any(consolidate()["counts"].values())


def test_an_announced_change_is_settled_by_event_time(agent, consolidate):
    new = agent.store("Now lives in Cork", timestamp="2024-01-01")
    old = agent.store("Lives in Tartu", timestamp="2023-01-01")

    assert [(one["id"], one["superseded_by"]) for one in consolidate()["superseded"]] == [(old["id"], new["id"])]
    assert texts(agent.memories()) == ["Now lives in Cork"]
    assert texts(agent.memories(as_of="2023-06-01")) == ["Lives in Tartu"]


def test_a_lower_origin_never_displaces_a_higher(agent, consolidate):
    agent.store("Lives in Tartu", timestamp="2023-01-01")
    agent.store("Now lives in Cork", timestamp="2024-01-01", origin="model")
    consolidate()

    assert texts(agent.memories()) == ["Lives in Tartu"]


def test_admin_memory_is_never_changed(agent, admin, consolidate):
    ruled = admin.store("Lives in Tartu", origin="admin")
    admin.store("I live in Tartu.", origin="admin")
    doubted = agent.store("Lives in Cork")
    consolidate()

    assert actions(admin, ruled) == ["created"]
    assert ruled["id"] in agent.get(f"/memories/{doubted['id']}")["conflicts_with"]
    admin.delete(f"/memories/{ruled['id']}")
    consolidate()
    assert ruled["id"] not in agent.get(f"/memories/{doubted['id']}")["conflicts_with"]


def test_a_rule_against_superseding_stops_merges_and_leaves_flags(agent, admin, consolidate):
    admin.put("/policy", {"rules": [{"name": "keep", "match": {"action": "supersede"}, "effect": "refuse"}]})
    for text in ["Plays the oboe.", "I play the oboe.", "Lives in Tartu", "Now lives in Cork"]:
        agent.store(text)
    consolidate()

    assert (len(agent.memories()), len(agent.memories(conflicted=True))) == (4, 2)


def test_stale_and_expired_memory_is_marked_once(agent, admin, consolidate, monkeypatch):
    admin.patch("/settings", {"stale_after_days": 30})
    now = timezone.now()
    lasting = agent.store("Keeps bees.")
    passing = agent.store("Is in Lima.", expires_at=(now + timedelta(days=1)).isoformat())
    assert not any(consolidate()["counts"].values())

    later = Clocks(stale_after=timedelta(days=30), now=now + timedelta(days=40))
    with monkeypatch.context() as clock:
        clock.setattr(timezone, "now", lambda: later.now)
        for module in ("tidying", "jobs"):
            clock.setattr(f"keepwell.writing.consolidation.{module}.clocks_for", lambda _actor: later)
        result = consolidate()
        again = consolidate()

    assert ([one["id"] for one in result["stale"]], [one["id"] for one in result["expired"]]) == (
        [lasting["id"]],
        [passing["id"]],
    )
    assert not any(again["counts"].values())
    assert (actions(agent, lasting), actions(agent, passing)) == (["created", "stale"], ["created", "expired"])


def test_a_memory_corrected_while_it_is_compared_is_left_alone(agent, consolidate, monkeypatch):
    agent.store("Plays the oboe.")
    second = agent.store("I play the oboe.")
    compare = tidying.compare

    def overtaken(one, other):
        agent.patch(f"/memories/{second['id']}", {"text": "I play the bassoon."})
        return compare(one, other)

    monkeypatch.setattr(tidying, "compare", overtaken)
    consolidate()

    assert texts(agent.memories()) == ["I play the bassoon.", "Plays the oboe."]


def test_runs_side_by_side_have_the_effect_of_one(agent, consolidate, complaints):
    agent.store("Plays the oboe.")
    agent.store("I play the oboe.")

    results = in_parallel(lambda _: consolidate(), range(3))

    assert [sum(result["counts"][name] for result in results) for name in ("merged", "observed")] == [1, 1]
    assert sorted(one["evidence_count"] for one in agent.memories()) == [1, 1, 1, 2, 3]
