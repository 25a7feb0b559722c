"""Filters apply before any cut, so records that they reject never crowd out those that they pass."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.core.sql import Sql
from keepwell.recall.search import gathering
from keepwell.store.passages import approximate
from tests.callers import Team, texts
from tests.interfaces.mem0.calling import Mem0

ROOFER = "The roofer was paid late, three weeks after his invoice."
SMALL = {"metadata.client": "small"}


def _memories():
    """The crowd is the better match for every query here, and is written last. It has only a few texts, to be quick."""
    chance = random.Random(7)
    few = [(f"Acme sent a van and an invoice to depot {number}.", "middling") for number in range(40)]
    crowd = [(f"Acme invoice {number % 10} was paid late.", "big") for number in range(330)]
    return [
        {
            "user_id": "u1",
            "key": f"k{number}",
            "text": text,
            "entities": [{"name": "Acme"}],
            "timestamp": "2024-03-05",
            "metadata": {"client": client, "level": chance.randrange(60)},
        }
        for number, (text, client) in enumerate([(ROOFER, "small"), *few, *crowd])
    ]


MEMORIES = _memories()


@pytest.fixture(scope="module")
def stocked(migrated, django_db_blocker):
    with django_db_blocker.unblock():
        team = Team("filtering")
        agent = team.key("agent")
        for start in range(0, len(MEMORIES), 200):
            agent.post("/memories/batch", {"memories": MEMORIES[start : start + 200]})
        with team.inside():
            approximate.request_index(approximate.Space.objects.get(active=True))
            approximate.ensure_index(team.project.workspace_id)
    return agent


@pytest.fixture(params=["small scope", "large scope"])
def agent(request, stocked, database, monkeypatch):
    if request.param == "large scope":
        monkeypatch.setattr(gathering, "EXACT_RECORDS", 0)
        # The vector index gives up before it has passed the crowd, as it does in a workspace with millions of passages.
        scan = "SET LOCAL enable_sort = off; SET LOCAL hnsw.ef_search = 5; SET LOCAL hnsw.iterative_scan = off"
        monkeypatch.setattr(approximate, "SCAN_SETTINGS", Sql(scan))
    return stocked


def test_the_one_memory_that_passes_is_found_by_search_context_and_mem0(agent):
    query = "invoice paid late"
    context = agent.post("/context", {"query": query, "user_id": "u1", "filters": SMALL})
    mem0_filters = {"user_id": "u1", "metadata": {"client": "small"}}
    by_mem0 = Mem0(agent).call("POST", "/v3/memories/search/", {"query": query, "filters": mem0_filters})

    assert texts(agent.search(query, filters=SMALL)) == [ROOFER]
    assert ROOFER in context["text"]
    assert [one["memory"] for one in by_mem0["results"]] == [ROOFER]


@st.composite
def filters(draw):
    """A filter, and the same test in Python."""
    client = draw(st.sampled_from(["small", "middling", "big"]))
    level = draw(st.integers(0, 60))
    of_client = {"metadata.client": client}
    below = {"metadata.level": {"lt": level}}
    return draw(
        st.sampled_from(
            [
                (of_client, lambda one: one["client"] == client),
                ({"not": of_client}, lambda one: one["client"] != client),
                ({"metadata.level": level}, lambda one: one["level"] == level),
                (of_client | below, lambda one: one["client"] == client and one["level"] < level),
                ({"or": [SMALL, below]}, lambda one: one["client"] == "small" or one["level"] < level),
            ]
        )
    )


@pytest.mark.parametrize("strategies", [["semantic"], ["lexical"], ["temporal"], ["lexical", "semantic", "graph"]])
@settings(max_examples=12)
@given(chosen=filters(), limit=st.sampled_from([1, 10, 60]))
def test_a_search_gives_as_many_as_pass_the_filter_and_no_others(agent, strategies, chosen, limit):
    given_filter, passes = chosen
    passing = {one["key"] for one in MEMORIES if passes(one["metadata"])}

    found = agent.search(
        "invoice on 5 March 2024", filters=given_filter, limit=limit, strategies=strategies, rerank=False
    )

    keys = {one["key"] for one in found}
    assert keys <= passing
    assert len(keys) == min(limit, len(passing))


@settings(max_examples=12)
@given(chosen=filters())
def test_the_best_match_among_those_that_pass_comes_first(agent, chosen):
    given_filter, passes = chosen
    words = {"invoice", "paid", "late"}
    matched = {
        one["key"]: len(words & set(one["text"].replace(",", "").rstrip(".").split()))
        for one in MEMORIES
        if passes(one["metadata"])
    }

    found = agent.search("invoice paid late", filters=given_filter, limit=1, rerank=False)

    assert [matched[one["key"]] for one in found] == sorted(matched.values())[-1:]


def test_the_graph_reaches_past_an_entitys_rejected_memories(agent):
    assert texts(agent.search("What of Acme?", filters=SMALL, strategies=["graph", "lexical"])) == [ROOFER]
