"""Observations: drawn from what recurs, and kept in line with their evidence."""

from itertools import cycle

import pytest
from django.utils import timezone

from tests.callers import in_parallel
from tests.scripted_llm import refusal

DIRECT = {"observation": "The user prefers direct flights."}


def observations(caller, **query):
    return caller.memories(kind="observation", **query)


def cited(observation):
    return [source["id"] for source in observation["sources"] if source["type"] == "memory"]


def ids(memories):
    return [one["id"] for one in memories]


def test_a_recurring_theme_is_summed_up_without_an_llm(agent, consolidate, complaints):
    result = consolidate()

    [found] = observations(agent)
    assert found["text"].startswith("Recurring theme: layovers.")
    assert all(one["text"] in found["text"] for one in complaints)
    assert (found["origin"], found["user_id"], cited(found)) == ("model", "u1", ids(complaints))
    assert [(one["id"], one["evidence"]) for one in result["observed"]] == [(found["id"], ids(complaints))]
    assert sorted(ids(agent.get(f"/memories/{found['id']}/why")["evidence"])) == sorted(ids(complaints))
    assert found["id"] in ids(agent.search("layovers"))


def test_complaints_in_conversation_become_an_observation(agent, consolidate):
    agent.say("I hate long layovers.")
    agent.say("Last month I missed my connection because the layover in Denver was too short.")
    agent.say("My last layover in Doha was awful.")
    consolidate()

    assert ["layover" in one["text"] for one in observations(agent)] == [True]


@pytest.mark.parametrize(
    "notes",
    [
        ["Hates layovers.", "Had a layover in Doha."],
        ["Likes a lot of things.", "Has a thing for hats.", "Tried a new thing."],
        ["Ana flies gliders.", "Ana keeps bees.", "Ana speaks Czech."],
        ["Paints fences.", "The user paints badly.", "The user often paints at night."],
        ["Invoice 1 was paid.", "Invoice 2 was paid.", "Invoice 3 was paid."],
    ],
    ids=["two are too few", "a generic word", "a name", "a verb", "a series"],
)
def test_not_everything_that_repeats_is_a_theme(agent, consolidate, notes):
    for note in notes:
        agent.store(note)
    consolidate()

    assert observations(agent) == []


def test_evidence_is_never_pooled_across_scopes_or_namespaces(agent, consolidate):
    agent.store("Hates layovers.")
    agent.store("Had a layover in Doha.")
    agent.store("Slept through a layover.", namespace="trips")
    agent.store("Dreads the next layover.", user_id="u1", agent_id="booker")
    consolidate()

    assert observations(agent) == []


def test_new_evidence_makes_a_new_version(agent, consolidate, complaints):
    consolidate()
    [first] = observations(agent)
    more = agent.store("The user lost a suitcase during a layover.")

    assert ids(consolidate()["revised"]) == [first["id"]]
    [second] = observations(agent)
    assert (second["version"], cited(second)) == (2, ids([*complaints, more]))
    assert "suitcase" in second["text"]


def test_deleting_evidence_hides_its_words_at_once_and_the_rest_is_rebuilt(agent, consolidate, complaints):
    result = consolidate()
    [old] = observations(agent)
    then = timezone.now().isoformat()
    more = agent.store("The user lost a suitcase during a layover.")
    consolidate()

    agent.delete(f"/memories/{complaints[0]['id']}")

    reads = [
        result,
        agent.get(f"/memories/{old['id']}/history"),
        agent.get("/profile", user_id="u1", known_at=then),
        agent.search("layover in Frankfurt", known_at=then),
        agent.search("layover in Frankfurt", as_of="2024-06-01"),
        observations(agent, status="all", known_at=then),
        observations(agent, status="deleted"),
        agent.get(f"/memories/{old['id']}", version=1, expect=404),
        agent.get(f"/memories/{old['id']}/why", expect=404),
    ]
    assert "Frankfurt" not in str(reads)
    consolidate()
    [rebuilt] = observations(agent)
    assert cited(rebuilt) == ids([*complaints[1:], more])
    assert "Frankfurt" not in str(agent.get(f"/memories/{rebuilt['id']}/why"))


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PATCH", "", {"text": "The user hated the hotel."}),
        ("PATCH", "", {"namespace": "elsewhere"}),
        ("POST", "/supersede", {"text": "The user enjoyed the airport."}),
        ("POST", "/expire", None),
    ],
)
def test_an_observation_goes_when_too_little_evidence_is_left(agent, consolidate, complaints, method, path, body):
    consolidate()
    agent.call(method, f"/memories/{complaints[0]['id']}{path}", body)

    assert consolidate()["counts"]["withdrawn"] == 1
    assert observations(agent, status="all") == []


def test_corrected_evidence_is_quoted_as_corrected(agent, consolidate, complaints):
    consolidate()
    agent.patch(f"/memories/{complaints[0]['id']}", {"text": "The user hated the long layover in Munich."})
    consolidate()

    [found] = observations(agent)
    assert ("Munich" in found["text"], "Frankfurt" in found["text"]) == (True, False)


def test_an_observation_expires_with_its_first_evidence(agent, consolidate, complaints):
    passing = agent.store("The user dreads the next layover.", expires_at="2999-01-01")
    consolidate()

    assert [one["expires_at"] for one in observations(agent)] == [passing["expires_at"]]


def test_a_deleted_observation_returns_only_on_fresh_evidence(agent, consolidate, complaints):
    consolidate()
    agent.delete(f"/memories/{observations(agent)[0]['id']}")
    fresh = [agent.store("Slept through a layover.")]
    consolidate()
    assert observations(agent) == []

    fresh += [agent.store("Had a layover in Doha."), agent.store("Dreads the next layover.")]
    consolidate()
    assert [cited(one) for one in observations(agent)] == [ids(fresh)]


def test_an_observation_can_be_deleted_together_with_its_evidence(agent, consolidate, complaints):
    consolidate()
    both = [complaints[0]["id"], observations(agent)[0]["id"]]

    assert ids(agent.post("/memories/batch/delete", {"ids": both})["results"]) == both
    assert "Frankfurt" not in str(observations(agent, status="deleted"))


@pytest.mark.parametrize(("effect", "reviews"), [("hold", 1), ("refuse", 0)])
def test_observations_go_through_policy(agent, admin, consolidate, complaints, effect, reviews):
    admin.put("/policy", {"rules": [{"name": "no-guesses", "match": {"origin": "model"}, "effect": effect}]})

    assert consolidate()["counts"]["held"] == len(admin.all("/reviews")) == reviews
    assert observations(agent) == []
    agent.delete(f"/memories/{complaints[0]['id']}")
    assert "Frankfurt" not in str([admin.all("/reviews"), observations(agent, status="all")])


def test_an_llm_draws_the_conclusion_and_is_asked_once(agent, consolidate, complaints, llm):
    llm.will(DIRECT)

    assert consolidate()["tokens"] == {"input": 100, "output": 10}
    agent.post(f"/memories/{complaints[0]['id']}/verify")
    consolidate()

    assert [(one["text"], cited(one)) for one in observations(agent)] == [(DIRECT["observation"], ids(complaints))]
    [request] = llm.requests
    assert [one["text"] for one in request.data["memories"]] == [one["text"] for one in complaints]


def test_an_llm_may_see_nothing_in_a_theme(agent, consolidate, complaints, llm):
    llm.will({"observation": None})
    consolidate()

    assert observations(agent) == []


def test_an_invented_name_is_not_stored(agent, consolidate, complaints, llm):
    llm.will({"observation": "The user prefers direct flights with Lufthansa."})
    consolidate()

    assert ["Lufthansa" in one["text"] for one in observations(agent)] == [False]


def test_a_failing_llm_fails_the_operation_and_a_retry_finishes_it(agent, complaints, llm):
    agent.store("Plays the oboe.")
    agent.store("I play the oboe.")
    llm.will(refusal(401), DIRECT)

    failed = agent.post("/consolidations", {"user_id": "u1"}, wait=30)
    retried = agent.post(f"/operations/{failed['id']}/retry", wait=30)

    assert (failed["status"], failed["error"]["code"]) == ("failed", "llm_refused")
    assert retried["result"]["counts"].items() >= {"merged": 1, "observed": 1}.items()


def test_evidence_deleted_while_the_llm_thinks_is_not_used(agent, consolidate, complaints, llm):
    def meanwhile(_request):
        in_parallel(lambda one: agent.delete(f"/memories/{one['id']}"), complaints[:1])
        return DIRECT

    llm.will(meanwhile)
    consolidate()

    assert (len(llm.requests), observations(agent, status="all")) == (1, [])


def test_among_many_memories_a_subject_is_a_theme_and_a_shared_word_is_not(agent, consolidate, complaints):
    subjects = "The user|Ana|The user's father|A neighbour|The user's manager"
    deeds = """fired clay in a kiln|paddled upriver|is learning banjo|drives an old tractor|watches Saturn|naps outdoors
        |cooks noodles|commutes downtown|sews quilts|films weddings|teaches algebra|forged an anvil|fears wasps
        |collects stamps|lost an umbrella|speaks Tamil|paid the rent late|keeps bees|dropped a tablet|sings tenor
        |reads thrillers|sold some shares|broke an ankle|grows chillies|votes by post|plays squash|knits socks
        |hates fog"""
    notes = [f"{who} {deed.strip()}." for who, deed in zip(cycle(subjects.split("|")), deeds.split("|"))]
    notes += [
        "The user paid a parking charge downtown.",
        "The user's phone holds its charge for two days.",
        "The user took charge of the village choir.",
    ]
    agent.post("/memories/batch", {"memories": [{"text": note, "user_id": "u1"} for note in notes]})
    consolidate()

    assert [one["text"].partition(".")[0] for one in observations(agent)] == ["Recurring theme: layovers"]
