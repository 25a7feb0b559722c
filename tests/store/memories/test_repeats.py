"""The same words are one memory, unless they tell of another event or carry other metadata."""

import importlib
import unicodedata

import pytest
from django.apps import apps
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.store.memories import state
from keepwell.store.memories.models import Memory
from tests.callers import Team, texts

REFUND = "Asked for a refund."
COMPOSED = "Works at Café Müller."
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


def events(caller):
    found = caller.memories(user_id="u1")
    return sorted((one["valid_from"][:10], one["metadata"].get("order", ""), one["evidence_count"]) for one in found)


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from(["2024-01-10", "2024-04-02", "2024-07-20"]), st.sampled_from("AB")), max_size=7)
)
def test_each_date_and_order_is_an_event_of_its_own_in_any_order_of_arrival(database, written):
    agent = Team().key("agent")
    for day, order in written:
        agent.store(REFUND, kind="episodic", timestamp=day, metadata={"order": order})
    agent.post("/consolidations", {"user_id": "u1"}, wait=30)

    assert events(agent) == sorted((*event, written.count(event)) for event in set(written))


def test_events_that_differ_only_in_time_stay_apart_and_all_reach_a_context(agent):
    days = ["2024-01-10", "2024-04-02", "2024-07-20"]
    batch = [{"user_id": "u1", "text": REFUND, "kind": "episodic", "timestamp": day} for day in days]
    agent.post("/memories/batch", {"memories": batch})
    agent.post("/consolidations", {"user_id": "u1"}, wait=30)

    text = agent.post("/context", {"user_id": "u1", "query": "asked for a refund"})["text"]

    assert [day for day, *_ in events(agent) if day in days] == days
    assert [day for day in days if f"({day}) {REFUND}" in text] == days


def test_an_event_sent_twice_without_a_time_is_a_retry(agent):
    agent.store(REFUND, kind="episodic", timestamp="2024-01-10")
    first = agent.store(REFUND, kind="episodic", expect=201)

    assert agent.store(REFUND, kind="episodic", expect=200)["id"] == first["id"]


def test_correcting_or_restoring_an_event_leaves_its_like_alone(agent):
    agent.store(REFUND, kind="episodic", timestamp="2024-01-10")
    path = f"/memories/{agent.store('Asked for a refnd.', kind='episodic', timestamp='2024-07-20')['id']}"

    agent.patch(path, {"text": REFUND})
    agent.delete(path)
    agent.post(f"{path}/restore")

    assert [day for day, *_ in events(agent)] == ["2024-01-10", "2024-07-20"]


def test_held_events_are_reviewed_one_by_one(agent, admin):
    for order in "AB":
        agent.store(REFUND, metadata={"order": order}, origin="external", expect=202)
    for review in admin.all("/reviews"):
        admin.post(f"/reviews/{review['id']}/approve")

    assert sorted(order for _, order, _ in events(agent)) == ["A", "B"]


def test_other_metadata_makes_another_memory(agent):
    for client in ("a", "b", "a", True, 1):
        agent.store("Pays late.", metadata={"client": client})

    found = {repr(one["metadata"]["client"]): one["evidence_count"] for one in agent.memories(user_id="u1")}

    assert found == {"'a'": 2, "'b'": 1, "True": 1, "1": 1}


def test_under_a_key_other_metadata_supersedes_and_the_earlier_keeps_its_own(agent):
    for seat in ("4A", "9C"):
        agent.store("Has a seat.", key="seat", metadata={"seat": seat})

    found = {one["status"]: one["metadata"] for one in agent.memories(user_id="u1", status="all")}

    assert found == {"superseded": {"seat": "4A"}, "active": {"seat": "9C"}}


def test_a_fact_told_again_keeps_its_first_metadata(agent):
    for ticket in (1, 2):
        agent.say("I play the oboe.", metadata={"ticket": ticket})

    [memory] = agent.memories(user_id="u1")

    assert (memory["metadata"], memory["evidence_count"]) == ({"ticket": 1}, 2)


@pytest.mark.parametrize("fields", [{}, {"key": "job"}])
def test_composed_and_decomposed_accents_are_the_same_text(agent, fields):
    first = agent.store(DECOMPOSED, **fields)

    assert agent.store(COMPOSED, expect=200, **fields)["id"] == first["id"]
    assert texts(agent.memories(user_id="u1", filters={"text": {"contains": "Café"}})) == [DECOMPOSED]


def test_so_they_are_in_messages(agent):
    for form in ("NFC", "NFD"):
        agent.say(unicodedata.normalize(form, "I work at Café Müller."))

    assert [one["evidence_count"] for one in agent.memories(user_id="u1", status="all")] == [2]


def test_the_migration_lets_a_memory_stored_with_decomposed_accents_be_repeated(team, agent, monkeypatch):
    fields = {"value": {"since": [2020, 1.5]}, "metadata": {"app_id": "crm"}, "timestamp": "2024-03-05"}
    with monkeypatch.context() as earlier:
        earlier.setattr(state, "composed", lambda value: value)
        first = agent.store(f"{DECOMPOSED} Began yesterday.", **fields)
    with team.inside():
        before = Memory.objects.get(id=first["id"]).slot
        importlib.import_module("keepwell.store.memories.migrations.0003_composed_statements").digest_again(apps, None)
        assert Memory.objects.get(id=first["id"]).slot != before

    assert agent.store(f"{COMPOSED} Began yesterday.", expect=200, **fields)["id"] == first["id"]
