"""What is true now, what was true then, and what the store believed."""

from datetime import timedelta

import pytest
from django.utils import timezone

from keepwell.core import limits
from keepwell.store.memories import conflicts
from tests.callers import Team, texts

JANUARY = "2024-01-10T00:00:00Z"
MARCH = "2024-03-01T00:00:00Z"
JUNE = "2024-06-10T00:00:00Z"


def contact(caller, text, timestamp, **fields):
    return caller.store(text, key="contact", timestamp=timestamp, **fields)


def held(caller, **clocks):
    """What list and search both say."""
    listed = texts(caller.memories(user_id="u1", status="active,stale", **clocks))
    assert texts(caller.search("contact", rerank=False, **clocks)) == listed
    return listed


@pytest.mark.parametrize("order", [1, -1])
def test_event_time_decides_and_the_loser_stays_in_history(agent, order):
    stored = {text: contact(agent, text, when) for text, when in [("email", JANUARY), ("phone", JUNE)][::order]}

    assert held(agent) == held(agent, as_of=JUNE) == ["phone"]
    assert held(agent, as_of=MARCH) == ["email"]
    assert held(agent, as_of="2023-01-01") == []
    path = f"/memories/{stored['email']['id']}"
    old = agent.get(path)
    assert (old["status"], old["valid_to"], old["superseded_by"]) == ("superseded", JUNE, stored["phone"]["id"])
    assert agent.get(path, as_of=MARCH)["status"] == "active"
    agent.get(path, as_of="2023-01-01", expect=404)


def test_a_correction_rewrites_the_past_but_not_what_was_believed(agent):
    wrong = contact(agent, "emial", JANUARY)
    contact(agent, "phone", JUNE)
    agent.patch(f"/memories/{wrong['id']}", {"text": "email", "reason": "A typo."})

    assert held(agent, as_of=MARCH) == ["email"]
    assert (
        held(agent, known_at=wrong["created_at"]) == held(agent, known_at=wrong["created_at"], as_of=JUNE) == ["emial"]
    )
    last = agent.all(f"/memories/{wrong['id']}/history")[-1]
    assert (last["action"], last["reason"], last["actor"]["key_id"]) == (
        "corrected",
        "A typo.",
        str(agent.actor.key_id),
    )
    assert "text" in last["changed"]


def test_correcting_a_time_or_a_key_settles_the_slot_again(agent):
    contact(agent, "email", JANUARY)
    path = f"/memories/{contact(agent, 'phone', JUNE)['id']}"

    agent.patch(path, {"timestamp": "2023-01-01"})
    assert (held(agent), held(agent, as_of="2023-06-01")) == (["email"], ["phone"])
    agent.patch(path, {"timestamp": JUNE})
    assert held(agent) == ["phone"]
    agent.patch(path, {"key": "emergency"})
    assert held(agent) == ["email", "phone"]


def test_a_value_that_returns_is_a_new_memory_even_when_the_middle_arrives_last(agent):
    first = contact(agent, "email", JANUARY)
    assert contact(agent, "email", JUNE)["id"] == first["id"]
    contact(agent, "phone", MARCH)

    assert [held(agent, as_of=when) for when in (JANUARY, MARCH, JUNE)] == [["email"], ["phone"], ["email"]]
    assert len(agent.memories(status="all")) == 3


def test_a_lower_origin_never_displaces_a_higher_one(agent):
    stated = contact(agent, "email", JANUARY)
    guessed = contact(agent, "phone", JUNE, origin="model")

    assert (guessed["status"], guessed["superseded_by"], held(agent)) == ("superseded", stated["id"], ["email"])
    assert contact(agent, "phone", "2024-07-01", origin="model")["id"] == guessed["id"]


def test_confidence_breaks_a_tie_and_a_full_tie_is_flagged(agent):
    contact(agent, "post", JUNE, confidence=0.5)
    email = contact(agent, "email", JUNE)
    phone = contact(agent, "phone", JUNE)

    assert held(agent) == texts(agent.memories(conflicted=True)) == ["email", "phone"]
    assert phone["conflicts_with"] == [email["id"]]
    agent.delete(f"/memories/{phone['id']}")
    assert agent.get(f"/memories/{email['id']}")["conflicts_with"] == []


@pytest.mark.parametrize("other", [{"user_id": "u2"}, {"user_id": "u1", "agent_id": "a"}, {"namespace": "work"}])
def test_one_key_in_another_scope_or_namespace_is_unrelated(agent, other):
    contact(agent, "email", JANUARY)
    contact(agent, "phone", JUNE, **other)

    assert texts(agent.memories()) == ["email", "phone"]


def test_a_memory_is_superseded_by_its_id(agent):
    old = agent.store("Lives in Tartu.", timestamp=JANUARY, namespace="home")
    path = f"/memories/{old['id']}"

    agent.post(f"{path}/supersede", {"text": "Lives in Tartu."}, expect=409)
    new = agent.post(f"{path}/supersede", {"text": "Lives in Cork.", "timestamp": JUNE}, expect=201)

    assert (new["superseded"], new["namespace"], agent.get(path)["superseded_by"]) == ([old["id"]], "home", new["id"])
    assert (held(agent), held(agent, as_of=MARCH)) == (["Lives in Cork."], ["Lives in Tartu."])
    agent.post(f"{path}/supersede", {"text": "Lives in Ghent."}, expect=409)
    assert agent.store("Lives in Tartu.", timestamp=MARCH, namespace="home", expect=200)["status"] == "superseded"
    assert agent.store("Lives in Tartu.", namespace="home", expect=201)["status"] == "active"
    why = agent.get(f"/memories/{new['id']}/why")
    assert (texts(why["supersedes"]), why["history"][0]["rule"]) == (["Lives in Tartu."], "default:allow")


def test_deleting_the_winner_revives_nothing(agent):
    contact(agent, "email", JANUARY)
    agent.delete(f"/memories/{contact(agent, 'phone', JUNE)['id']}")
    assert held(agent) == []

    contact(agent, "post", "2024-09-01")
    assert (held(agent, as_of=MARCH), held(agent, as_of="2024-07-01")) == (["email"], [])


def test_expiry_holds_at_read_time(agent):
    trip = agent.store("Is in Oslo.", timestamp=JANUARY, expires_at=JUNE)
    agent.store("Is on call.", expires_at="2999-01-01")

    assert (trip["status"], texts(agent.memories(status="expired"))) == ("expired", ["Is in Oslo."])
    assert (held(agent), held(agent, as_of=MARCH), held(agent, as_of="2999-01-01")) == (
        ["Is on call."],
        ["Is in Oslo."],
        [],
    )
    assert agent.store("Is in Oslo.", expect=201)["status"] == "active"


def test_a_memory_is_expired_by_hand(agent):
    path = f"/memories/{agent.store('Has a cold.', timestamp=JANUARY)['id']}"

    assert agent.post(f"{path}/expire")["status"] == "expired"
    assert (held(agent), held(agent, as_of=MARCH)) == ([], ["Has a cold."])
    assert agent.all(f"{path}/history")[-1]["action"] == "expired"


def test_a_stale_memory_ranks_lower_until_it_is_verified(agent, admin):
    old = agent.store("Their favourite colour is green.", timestamp=(timezone.now() - timedelta(days=100)).isoformat())
    agent.store("Their favourite colour is green.", namespace="guesses", confidence=0.5)

    def ranked():
        return [
            (result["id"] == old["id"], result["status"]) for result in agent.search("favourite colour", rerank=False)
        ]

    assert ranked() == [(True, "active"), (False, "active")]
    admin.patch("/settings", {"stale_after_days": 90})
    assert ranked() == [(False, "active"), (True, "stale")]
    assert texts(agent.memories(status="stale")) == [old["text"]]
    assert agent.post(f"/memories/{old['id']}/verify")["version"] == 1
    assert ranked() == [(True, "active"), (False, "active")]


def test_policy_outranks_a_preference_with_its_key_without_destroying_it(own_workspace):
    owner = own_workspace.key("owner")
    agent = own_workspace.key()
    preference = agent.store("Wants prices in pounds.", key="currency", timestamp=JANUARY)
    rules = [
        owner.store(f"The {level} quotes euros.", key="currency", namespace="policy", shared=level, timestamp=JUNE)
        for level in ("project", "workspace")
    ]

    assert texts(agent.search("currency", as_of=MARCH)) == [preference["text"]]
    assert agent.get(f"/memories/{preference['id']}")["status"] == "active"
    for rule in reversed(rules):
        assert texts(agent.search("currency")) == [rule["text"]]
        owner.delete(f"/memories/{rule['id']}")
    assert texts(agent.search("currency")) == [preference["text"]]
    assert Team(own_workspace.workspace).key().search("currency") == []


def test_a_history_that_arrives_newest_first_is_settled_from_its_neighbours(agent, monkeypatch):
    sizes = []
    settle = conflicts.settle
    monkeypatch.setattr(
        conflicts, "settle", lambda claims, since: sizes.append(len(claims)) or settle(claims, since=since)
    )
    years = range(2020, 2008, -1)
    history = [{"user_id": "u1", "key": "k", "text": str(year % 3), "timestamp": f"{year}-01-01"} for year in years]

    agent.post("/memories/batch", {"memories": history})

    assert [texts(agent.memories(as_of=f"{year}-06-01")) for year in years] == [[str(year % 3)] for year in years]
    assert max(sizes) == 2


def test_only_so_many_memories_tie(agent, monkeypatch):
    monkeypatch.setattr(limits, "RIVALS", 2)
    for text in "abc":
        agent.store(text, key="k", timestamp=JANUARY)
    path = f"/memories/{agent.store('d', timestamp=JANUARY)['id']}"

    assert "too-many-rivals" in agent.store("e", key="k", timestamp=JANUARY, expect=403)["detail"]
    agent.patch(path, {"key": "k"}, expect=403)
    assert len(agent.store("e", key="k", timestamp=JUNE)["superseded"]) == 3
