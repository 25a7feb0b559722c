"""Creating, reading, correcting and deleting verbatim memories."""

import pytest

from keepwell.core import limits
from tests.callers import in_parallel, texts


def test_a_memory_is_stored_verbatim_and_found_at_once(agent):
    stored = agent.store(
        "  Takes tea, never coffee.\n", key="drink", value={"hot": True}, metadata={"a": 1}, expect=201
    )

    read = agent.get(f"/memories/{stored['id']}")
    assert read.items() <= stored.items()
    assert (
        read.items()
        >= {
            "text": "  Takes tea, never coffee.\n",
            "kind": "semantic",
            "namespace": "default",
            "key": "drink",
            "value": {"hot": True},
            "user_id": "u1",
            "agent_id": None,
            "shared": None,
            "status": "active",
            "origin": "user",
            "metadata": {"a": 1},
            "valid_to": None,
            "version": 1,
        }.items()
    )
    [found] = agent.search("What do they drink?")
    assert (found["type"], found["id"]) == ("memory", stored["id"])
    assert 0 <= found["score"] <= 1


def test_an_exact_repeat_adds_evidence_to_the_first(agent):
    first = agent.store("Plays the oboe.", metadata={"a": 1}, expect=201)
    again = agent.store("Plays the oboe.", metadata={"b": 2}, expect=200)

    assert (again["id"], again["evidence_count"], again["version"]) == (first["id"], 2, 2)
    assert again["metadata"] == {"a": 1, "b": 2}
    assert agent.store("Plays the oboe.")["version"] == 2


@pytest.mark.parametrize("other", ["Owns 3 cats.", "Does not own 2 cats.", "owns 2 cats."])
def test_texts_that_nearly_agree_stay_two_memories(agent, other):
    agent.store("Owns 2 cats.")
    agent.store(other, expect=201)

    assert len(agent.memories(user_id="u1")) == 2


@pytest.mark.parametrize("fields", [{}, {"key": "hobby"}])
def test_eight_equal_writes_at_once_make_one_memory(agent, fields):
    replies = in_parallel(lambda _: agent.store("Keeps bees.", **fields), range(8))

    assert sorted(reply["outcome"] for reply in replies) == ["created"] + ["repeated"] * 7
    [memory] = agent.memories(user_id="u1", status="all")
    assert memory["evidence_count"] == 8


def test_metadata_never_changes_the_owner_and_survives_other_changes(agent):
    path = f"/memories/{agent.store('Likes figs.')['id']}"

    assert agent.patch(path, {"metadata": {"user_id": "u2"}})["user_id"] == "u1"
    changed = agent.patch(path, {"text": "Likes dates."})

    assert (changed["text"], changed["metadata"], changed["version"]) == ("Likes dates.", {"user_id": "u2"}, 3)
    assert agent.memories(user_id="u2") == []
    assert "user_id" in agent.patch(path, {"user_id": "u2"}, expect=400)["errors"]
    assert texts(agent.search("dates")) == ["Likes dates."]


def test_an_update_of_an_older_version_is_refused(agent):
    path = f"/memories/{agent.store('Seat 4A.')['id']}"
    codes = in_parallel(
        lambda n: agent.request("PATCH", path, {"text": f"Seat {n}.", "version": 1}).status_code, range(6)
    )

    assert sorted(codes) == [200] + [409] * 5
    assert agent.delete(path, version=1, expect=409)["code"] == "version_conflict"


@pytest.mark.parametrize(
    "body", [{}, {"text": None}, {"text": " "}, {"confidence": 2}, {"episode": {"situation": "x"}}]
)
def test_a_correction_that_makes_no_sense_is_refused(agent, body):
    memory = agent.store("Likes figs.")

    agent.patch(f"/memories/{memory['id']}", body, expect=400)
    assert agent.get(f"/memories/{memory['id']}")["version"] == 1


def test_deleting_by_the_id_that_search_gave_removes_it_from_every_read(agent):
    stored = agent.store("Has a boat.", timestamp="2024-01-01")
    path = f"/memories/{agent.search('boat')[0]['id']}"

    assert agent.delete(path)["status"] == "deleted"

    for clocks in [{}, {"as_of": "2024-06-01"}, {"known_at": stored["created_at"]}]:
        agent.get(path, expect=404, **clocks)
        assert agent.search("boat", **clocks) == agent.memories(user_id="u1", status="all", **clocks) == []
    agent.delete(path, expect=404)
    assert [entry["action"] for entry in agent.all(f"{path}/history")] == ["created", "deleted"]
    assert agent.store("Has a boat.", expect=201)["id"] != stored["id"]


@pytest.mark.parametrize(
    "query", ["", "?user_id=", "?userid=u1", "?user_id=u1&user_id=u2", "?shared=project", "?kind=semantic"]
)
def test_delete_all_without_a_clear_scope_deletes_nothing(agent, query):
    agent.store("Stays.")

    agent.delete(f"/memories{query}", expect=400)
    assert len(agent.memories()) == 1


def test_delete_all_goes_past_the_largest_page(agent):
    for start in range(0, 600, limits.BATCH):
        batch = [
            {"text": f"Note {n}", "user_id": "u1", "run_id": f"r{n % 2}"} for n in range(start, start + limits.BATCH)
        ]
        agent.post("/memories/batch", {"memories": batch})
    agent.store("Another user's.", user_id="u2")

    assert agent.delete("/memories", user_id="u1") == {"deleted": 600}
    assert texts(agent.memories()) == ["Another user's."]
    assert agent.delete("/memories", user_id="u1") == {"deleted": 0}


def test_pages_hold_each_record_once_while_more_are_added(agent):
    batch = [{"text": f"Note {n}", "user_id": "u1", "timestamp": "2024-01-01T00:00:00Z"} for n in range(25)]
    agent.post("/memories/batch", {"memories": batch})

    first = agent.get("/memories", user_id="u1", limit=10)
    agent.store("Added meanwhile.")
    rest = agent.memories(user_id="u1", limit=10, cursor=first["next_cursor"])

    assert texts(first["results"] + rest) == texts(batch)


def test_a_batch_is_all_or_nothing_and_names_the_item_at_fault(agent):
    good = {"text": "Fine.", "user_id": "u1"}

    assert (
        "memories.1" in agent.post("/memories/batch", {"memories": [good, {"text": "No scope."}]}, expect=400)["errors"]
    )
    assert agent.memories() == []

    one, two = agent.post("/memories/batch", {"memories": [good, good | {"text": "Also fine."}]})["results"]
    edits = [{"id": one["id"], "text": "Changed."}, {"id": two["id"], "text": "Changed too.", "version": 7}]
    assert agent.patch("/memories/batch", {"memories": edits}, expect=409)["detail"].startswith("memories.1")
    assert texts(agent.memories()) == ["Also fine.", "Fine."]

    agent.patch("/memories/batch", {"memories": edits[:1]})
    agent.delete(f"/memories/{two['id']}")
    agent.post("/memories/batch/delete", {"ids": [one["id"], two["id"]]}, expect=404)
    assert texts(agent.memories()) == ["Changed."]
    agent.post("/memories/batch/delete", {"ids": [one["id"]]})
    assert agent.memories() == []


def test_an_episode_is_validated_and_found_by_its_fields(agent):
    episode = {
        "situation": "The nightly export hung.",
        "action": "Restarted it.",
        "lesson": "Check the zeppelin mount.",
    }
    stored = agent.post("/memories", {"agent_id": "ops", "episode": episode | {"outcome": "failed"}})
    agent.store("Lunch is at noon.", agent_id="ops")

    assert stored["kind"] == "episodic"
    assert agent.search("zeppelin", agent_id="ops")[0]["episode"]["lesson"] == episode["lesson"]
    assert len(agent.memories(filters={"episode.outcome": "failed"})) == 1
    assert "episode.situation" in agent.store("x", episode={"lesson": "y"}, expect=400)["errors"]
    assert "episode" in agent.store("x", kind="semantic", episode=episode, expect=400)["errors"]


def test_a_procedure_keeps_its_versions(agent):
    procedure = {"triggers": ["a parcel is lost"], "steps": ["Apologise.", "Ask the courier."]}
    path = f"/memories/{agent.store('Lost parcels', procedure=procedure)['id']}"

    agent.patch(path, {"procedure": procedure | {"steps": ["Refund through the quartermaster."]}})

    assert agent.get(path, version=1)["procedure"] == procedure
    assert agent.get(path)["version"] == 2
    assert agent.search("quartermaster", explain=True)[0]["explain"]["ranks"]["lexical"] == 1
    assert "procedure.steps" in agent.store("x", procedure={"steps": []}, expect=400)["errors"]


def test_a_value_is_looked_up_by_its_key_and_found_by_search(agent):
    agent.store("Their home airport.", key="airport", value={"code": "TLL"})
    agent.store("Likes figs.")

    assert [memory["value"] for memory in agent.memories(user_id="u1", key="airport")] == [{"code": "TLL"}]
    assert agent.search("TLL")[0]["key"] == "airport"


@pytest.mark.parametrize("number", [1e20, -1.5e300, -0.0, 1e-9, 2.0])
def test_a_value_that_postgresql_respells_is_still_a_repeat_and_still_found(agent, number):
    first = agent.store("The reading of the gauge.", value=[number], expect=201)

    assert agent.store("The reading of the gauge.", value=[number], expect=200)["id"] == first["id"]
    assert [float(one["value"][0]) for one in agent.search("gauge")] == [number]


def test_repeats_do_not_grow_metadata_past_its_limit(agent):
    third = "x" * (limits.METADATA_BYTES // 3)

    kept = [sorted(agent.store("Keeps bees.", metadata={name: third})["metadata"]) for name in "abc"]

    assert kept == [["a"], ["a", "b"], ["c"]]
    assert len(agent.memories(user_id="u1")) == 2
