"""What each strategy finds, in a scope that is scanned and in one that is shortlisted."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from keepwell.core.sql import sql
from keepwell.recall.search import gathering, shortlist
from keepwell.store.passages import approximate
from tests.callers import texts

FILLER = [f"Filed invoice {n} for the {thing}." for n, thing in enumerate(["roof", "van", "printer", "garden"] * 15)]


@pytest.fixture(params=["scanned", "shortlisted"])
def crowded(request, own_workspace, monkeypatch):
    agent = own_workspace.key()
    agent.post(
        "/memories/batch", {"memories": [{"text": text, "user_id": "u1", "timestamp": "2022-01-01"} for text in FILLER]}
    )
    if request.param == "shortlisted":
        monkeypatch.setattr(gathering, "EXACT_RECORDS", 20)
        monkeypatch.setattr(shortlist, "EACH", 10)
        assert agent.post("/search", {"query": "x", "user_id": "u1", "explain": True})["explain"]["exact"] is False
        with own_workspace.inside():
            approximate.ensure_index(own_workspace.project.workspace_id)
            assert sql(
                "SELECT FROM pg_indexes WHERE schemaname = current_schema() AND indexdef LIKE %s", "%hnsw%"
            ).fetch()
    return agent


def relate(caller, text, subject, predicate, target, **fields):
    return caller.store(text, relations=[{"subject": subject, "predicate": predicate, "object": target}], **fields)


def test_each_strategy_alone_finds_what_it_is_for(crowded):
    crowded.store("Keeps a beagle.")
    crowded.store("The code word is o'quagga.")
    crowded.store("Went sailing two weeks ago.", timestamp="2023-06-03")
    relate(crowded, "She is a vet.", {"name": "Ilka", "type": "person"}, "works_as", "vet")

    def best(query, strategy):
        return crowded.search(query, strategies=[strategy], rerank=False, asked_at="2023-09-01")[0]["text"]

    assert best("Do they have a dog?", "semantic") == "Keeps a beagle."
    assert best("quagga's \\ invoice", "lexical") == "The code word is o'quagga."
    assert best("What happened in May?", "temporal") == "Went sailing two weeks ago."
    assert best("Tell me about Ilka", "graph") == "She is a vet."


def test_the_graph_reaches_a_second_hop_but_not_through_what_is_hidden(own_workspace, crowded):
    link = relate(crowded, "Ilka works at Brindle.", "Ilka", "works_at", "Brindle", namespace="work")
    relate(crowded, "Brindle is based in Ghent.", "Brindle", "based_in", {"name": "Ghent", "type": "place"})

    def reached(caller):
        return texts(caller.search("Where is Ilka's job?", strategies=["graph"], rerank=False))

    assert reached(crowded) == ["Brindle is based in Ghent.", "Ilka works at Brindle."]
    assert reached(own_workspace.key(namespaces=["default"])) == []
    crowded.delete(f"/memories/{link['id']}")
    assert reached(crowded) == []


def test_an_answer_is_found_by_the_question_before_it(crowded):
    turns = [
        ("Bo", "Morning!"),
        ("Bo", "How long have you been married?"),
        ("Ilka", "Five years already!"),
        ("Bo", "Bye."),
    ]
    crowded.say(*({"role": "user", "name": name, "content": text} for name, text in turns), infer=False)

    best = crowded.search("How long has Ilka been married?", include=["memories", "messages"])[0]

    assert best["text"] == "Five years already!"


def test_scope_clocks_and_filters_hold_at_any_size(crowded):
    crowded.store("Filed invoice 1 for the roof.", user_id="u2")
    gone = crowded.search("invoice for the roof")[0]
    crowded.delete(f"/memories/{gone['id']}")
    tagged = crowded.store("Unrelated, but tagged.", metadata={"tag": 1})

    found = crowded.search(gone["text"], limit=200)

    assert sorted(one["id"] for one in found) == sorted(one["id"] for one in crowded.memories(user_id="u1"))
    assert texts(crowded.search("invoice", filters={"metadata.tag": 1})) == [tagged["text"]]
    assert crowded.search("invoice", as_of="2021-01-01") == crowded.search("invoice", include=["documents"]) == []


def test_a_memory_and_its_message_do_not_crowd_out_other_evidence(agent):
    for text in ["I keep bees on the roof.", "I sell honey from my bees at the market.", "My bees swarmed last week."]:
        agent.say(text)

    results = agent.search("What do I do with bees?", include=["memories", "messages"])

    assert len({result["sources"][0]["id"] for result in results[:3]}) == 3
    assert {result["type"] for result in results} == {"memory", "message"}


@pytest.mark.parametrize("lower", [{"confidence": 0.3}, {"origin": "model"}, {"timestamp": "2020-01-01"}])
def test_of_two_equal_texts_the_less_trusted_or_older_ranks_lower(agent, lower):
    better = agent.store("Lives in Cork.", namespace="a")
    agent.store("Lives in Cork.", namespace="b", **lower)

    assert agent.search("Where do they live now?")[0]["id"] == better["id"]


def test_results_do_not_depend_on_what_was_searched_before(agent):
    agent.say({"role": "user", "name": "Ilka", "content": "I fly gliders."}, "I keep bees.")
    agent.search("gliders")
    agent.delete(f"/memories/{agent.store('Soon gone.')['id']}")
    agent.say({"role": "user", "name": "Bo", "content": "I sail a dinghy."})

    def ranked():
        found = agent.search("What does Bo do?", include=["memories", "messages"])
        return [one["id"] for one in found], pytest.approx([one["score"] for one in found], abs=1e-4)

    warm = ranked()
    gathering._corpora._entries.clear()
    cold = ranked()
    assert (warm[0], warm[1].expected) == cold


@pytest.mark.parametrize(("filters", "listings", "exact"), [(None, 1, False), ({"key": "pet"}, 2, True)])
def test_a_large_scope_is_listed_again_only_if_part_of_it_is_wanted(agent, monkeypatch, filters, listings, exact):
    monkeypatch.setattr(gathering, "EXACT_RECORDS", 1)
    agent.store("Keeps a beagle.", key="pet")
    agent.store("Drives a van.")

    with CaptureQueriesContext(connection) as sent:
        found = agent.post("/search", {"query": "dog", "user_id": "u1", "filters": filters, "explain": True})

    assert sum("int8send" in one["sql"] for one in sent) == listings
    assert (found["explain"]["exact"], found["results"][0]["text"]) == (exact, "Keeps a beagle.")
