"""The graph's page."""

import pytest

from tests.interfaces.dashboard.visitors import HOSTILE, text_of


@pytest.fixture
def ana(agent):
    for subject, predicate, object_, said in [
        ("Ana", "lives_in", "Ghent", "2024-01-01"),
        ("Ana", "lives_in", "Porto", "2025-01-01"),
        ("Bo", "knows", "Ana", "2025-01-01"),
        ("Ana", "likes", "Portobello", "2025-01-01"),
    ]:
        relation = {"subject": subject, "predicate": predicate, "object": object_}
        agent.post("/relations", {"user_id": "u1", "timestamp": said, **relation})
    agent.post("/relations", {"user_id": "u2", "subject": "Ana", "predicate": "owns", "object": HOSTILE})


def neighbours(page):
    return {node.title.text: node["href"].partition("entity=")[2] for node in page.select(".fan a")}


def test_the_start_offers_each_persons_best_connected_entities(owner, agent, ana):
    # A whole page of people who have none, and come first.
    for number in range(12):
        agent.store("likes tea", user_id=f"a{number}")
    cards = {
        card.h2.text: [name.text for name in card.select("li bdi")]
        for card in owner.open("graph").select(".graphs > *")
    }

    assert cards == {"u1": ["Ana", "Bo", "Porto", "Portobello"], "u2": [HOSTILE, "Ana"]}
    assert "Nobody had a graph then" in text_of(owner.open("graph", as_of="2020-01-01"))


def test_a_scope_opens_on_its_hub_whose_neighbours_lead_on_with_their_memories(owner, agent, ana):
    around_ana = neighbours(owner.open("graph", user_id="u1"))
    porto = owner.open("graph", entity=around_ana["Porto"])

    assert set(around_ana) == {"Bo", "Porto", "Portobello"}
    assert (porto.h1.text, list(neighbours(porto))) == ("Porto", ["Ana"])
    [backing] = porto.select(".relation a")
    assert agent.get(f"/memories/{backing['href'].rpartition('/')[2]}")["text"] == "Ana lives in Porto."


def test_as_of_shows_the_past_and_links_stay_in_it(owner, ana):
    then = neighbours(owner.open("graph", user_id="u1", entity="ana", as_of="2024-06-01"))
    porto = neighbours(owner.open("graph", user_id="u1"))["Porto"]

    assert list(then) == ["Ghent"]
    assert "as_of=2024-06-01" in then["Ghent"]
    assert "No relations" in text_of(owner.open("graph", entity=porto, as_of="2024-06-01"))


def test_a_name_finds_its_entity_and_a_hubs_relations_are_paged(owner, ana):
    first = owner.open("graph", user_id="u1", limit=2)
    rest = owner.open("graph", user_id="u1", cursor=first.select_one("[rel=next]")["href"].partition("cursor=")[2])

    assert sorted([*neighbours(first), *neighbours(rest)]) == ["Bo", "Porto", "Portobello"]
    assert [name.text for name in owner.open("graph", entity="PORTO").select(".hubs a > bdi")] == [
        "Porto",
        "Portobello",
    ]
    assert "No entity was found" in text_of(owner.open("graph", user_id="u2", entity="Porto"))


def test_odd_input_is_explained(owner):
    assert "Nobody has a graph yet" in text_of(owner.open("graph"))
    owner.open("graph", entity=" ", cursor="odd")
    owner.open("graph", cursor="odd")
    owner.open("graph", entity="0" * 32, expect=404)
    for query in ({"as_of": "soon"}, {"user_id": "u1", "shared": "project"}, {"entity": "x" * 257}):
        owner.open("graph", expect=400, **query)
