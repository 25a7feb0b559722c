"""Entities, relations, their history and the paths between them."""

import pytest

from tests.callers import texts

JANUARY = "2024-01-10T00:00:00Z"
MARCH = "2024-03-01T00:00:00Z"
JUNE = "2024-06-10T00:00:00Z"


def relate(caller, subject, predicate, target, **fields):
    subject, target = ({"name": name, "type": "person"} if name.startswith("A") else name for name in (subject, target))
    body = {"user_id": "u1", "subject": subject, "predicate": predicate, "object": target, **fields}
    return caller.post("/relations", body)


def entity(caller, name, user_id="u1"):
    [found] = caller.all("/entities", user_id=user_id, name=name)
    return found["id"]


def triples(edges):
    return [f"{edge['subject']['name']} {edge['predicate']} {edge['object']['name']}" for edge in edges]


@pytest.mark.parametrize("order", [1, -1])
def test_one_home_at_a_time_but_many_languages(agent, order):
    for when, city, language in [(JANUARY, "Riga", "Czech"), (JUNE, "Porto", "Tamil")][::order]:
        relate(agent, "Ana", "Lives in", city, timestamp=when)
        relate(agent, "Ana", "speaks", language, timestamp=when)
    ana = entity(agent, "ana")

    now = sorted(triples(agent.get(f"/entities/{ana}")["relations"]))
    assert now == ["Ana lives_in Porto", "Ana speaks Czech", "Ana speaks Tamil"]
    then = agent.get(f"/entities/{ana}", as_of=MARCH, predicates="lives_in")
    assert (triples(then["relations"]), [one["name"] for one in then["entities"]]) == (["Ana lives_in Riga"], ["Riga"])
    history = agent.all("/relations", subject_id=ana, predicate="lives_in", history=True)
    assert [(edge["object"]["name"], edge["status"], edge["valid_to"]) for edge in history] == [
        ("Porto", "active", None),
        ("Riga", "superseded", JUNE),
    ]


def test_a_negation_retires_only_what_it_denies(agent):
    relate(agent, "Ana", "lives_in", "Porto")
    relate(agent, "Ana", "speaks", "Czech")
    relate(agent, "Ana", "speaks", "Tamil")

    assert relate(agent, "Ana", "lives_in", "Riga", negated=True)["superseded"] == []
    relate(agent, "Ana", "speaks", "czech", negated=True)

    assert texts(agent.memories(status="superseded")) == ["Ana speaks Czech."]


def test_memories_that_agree_stand_together_and_fall_together(agent):
    relate(agent, "Ana", "lives_in", "Riga")
    relate(agent, "Ana", "lives_in", "Riga", text="Ana lives in Riga with two cats.")
    assert len(agent.memories()) == 2

    assert len(relate(agent, "Ana", "lives_in", "Porto")["superseded"]) == 2


def test_when_unsure_both_are_kept_and_flagged_until_there_is_news(agent):
    relate(agent, "Ana", "works_at", "Brindle")
    relate(agent, "Ana", "works_at", "the library", unsure=True)
    relate(agent, "Ana", "works_at", "Brindle")
    assert len(agent.memories(conflicted=True)) == 2

    relate(agent, "Ana", "works_at", "Corvid")
    assert [(one["text"], one["conflicts_with"]) for one in agent.memories()] == [("Ana works at Corvid.", [])]


def test_names_are_resolved_within_one_user_and_never_across(agent):
    relate(agent, "user", "has_sister", "Ana Petrova")
    relate(agent, "Ana", "lives_in", "Riga", agent_id="chef")
    relate(agent, "user's sister", "owns", "a kiln")
    relate(agent, "Ana", "lives_in", "Lima", user_id="u2")

    around = agent.get(f"/entities/{entity(agent, 'Ana')}")

    assert sorted(around["entity"]["aliases"]) == ["Ana", "Ana Petrova", "user's sister"]
    assert sorted(one["name"] for one in around["entities"]) == ["Riga", "a kiln", "user"]
    assert entity(agent, "Ana", "u2") != around["entity"]["id"]


def test_a_name_that_could_mean_two_people_means_neither(agent):
    for sister in ("Ana Petrova", "Ana Reis"):
        relate(agent, "user", "has_sister", sister)
    relate(agent, "Ana", "owns", "a kiln")
    for city in ("Riga", "Porto"):
        relate(agent, "user's sister", "lives_in", city)

    assert len({entity(agent, name) for name in ("Ana", "Ana Petrova", "Ana Reis")}) == 3
    assert len(agent.memories(conflicted=True)) == 2


def test_merging_settles_conflicts_and_splitting_undoes_that(agent, admin):
    relate(agent, "Annie", "lives_in", "Riga", timestamp=JANUARY)
    before = relate(agent, "Ana", "lives_in", "Porto", timestamp=JUNE)["created_at"]
    ana = entity(agent, "Ana")

    merged = admin.post(f"/entities/{ana}/merge", {"entity_ids": [entity(agent, "Annie")]})

    assert (merged["aliases"], texts(agent.memories())) == (["Ana", "Annie"], ["Ana lives in Porto."])
    assert len(agent.all("/relations", known_at=before)) == 2
    assert relate(agent, "Annie", "speaks", "Czech")["relations"][0]["subject"]["known_as"] == "Ana"

    admin.post(f"/entities/{ana}/split", {"name": "Annie", "aliases": ["Nobody"]}, expect=400)
    assert admin.post(f"/entities/{ana}/split", {"name": "Annie", "aliases": ["annie"]})["memories"] == 2
    assert len(agent.memories()) == 3


def test_two_people_with_one_name_are_split_by_memory(agent, admin):
    relate(agent, "Ana", "lives_in", "Riga")
    other = relate(agent, "Ana", "lives_in", "Porto")

    admin.post(f"/entities/{entity(agent, 'Ana')}/split", {"name": "Ana from work", "memory_ids": [other["id"]]})

    assert sorted(triples(agent.all("/relations"))) == ["Ana from work lives_in Porto", "Ana lives_in Riga"]
    assert triples(agent.all("/relations", subject_id=entity(agent, "ana from work"))) == [
        "Ana from work lives_in Porto"
    ]
    assert admin.all("/policy/decisions", memory_id=other["id"])[0]["action"] == "update"


def test_a_name_that_redaction_makes_too_long_is_refused(agent, admin):
    stated = relate(agent, "Ana", "lives_in", "Riga")
    split = {"name": "PIN: 1234 " * 25, "memory_ids": [stated["id"]]}

    assert list(admin.post(f"/entities/{entity(agent, 'Ana')}/split", split, expect=400)["errors"]) == ["name"]


def test_entities_of_two_users_cannot_be_merged(agent, admin):
    relate(agent, "Ana", "owns", "a kiln")
    relate(agent, "Ana", "owns", "a kiln", user_id="u2")

    admin.post(f"/entities/{entity(agent, 'Ana')}/merge", {"entity_ids": [entity(agent, "Ana", "u2")]}, expect=400)


def test_paths_follow_types_direction_time_and_visibility(team, agent):
    relate(agent, "storm", "causes", "outage", timestamp=JANUARY)
    link = relate(agent, "outage", "causes", "refund", timestamp=JUNE, namespace="billing")
    relate(agent, "refund", "mentions", "storm", timestamp=JANUARY)
    path = f"/entities/{entity(agent, 'storm')}/paths/{entity(agent, 'refund')}"

    def found(caller=agent, **query):
        return [triples(one) for one in caller.get(path, **query)["paths"]]

    causal = ["storm causes outage", "outage causes refund"]
    direct = ["refund mentions storm"]
    assert found() == [direct, causal]
    assert found(predicates="causes") == found(directed=True) == [causal]
    assert found(as_of=MARCH) == found(max_hops=1) == found(team.key(namespaces=["default"])) == [direct]
    agent.delete(f"/memories/{link['id']}")
    assert found() == [direct]


def test_correcting_the_words_drops_the_relations_drawn_from_them(agent):
    relate(agent, "Ana", "lives_in", "Riga")
    wrong = relate(agent, "Ana", "lives_in", "Porto")

    agent.patch(f"/memories/{wrong['id']}", {"text": "Ana visited Porto."})

    assert triples(agent.all("/relations")) == ["Ana lives_in Riga"]
    assert agent.all("/entities", name="Porto") == []
