"""Finding by meaning and by words."""

import math

import pytest

from keepwell.recall.search.query import Search
from keepwell.recall.search.ranking import rank
from keepwell.store.memories.clocks import Clocks
from tests.callers import texts

FACTS = [
    "Is allergic to peanuts.",
    "Drives an old Volvo.",
    "Has a daughter in college.",
    "Works night shifts as a nurse.",
]


@pytest.mark.parametrize("rerank", [True, False])
@pytest.mark.parametrize(
    ("query", "fact"), [("Which food is dangerous for them?", 0), ("What car?", 1), ("their job", 3)]
)
def test_a_memory_is_found_by_meaning_alone(agent, query, fact, rerank):
    agent.post("/memories/batch", {"memories": [{"text": text, "user_id": "u1"} for text in FACTS]})

    results = agent.search(query, rerank=rerank)

    assert results[0]["text"] == FACTS[fact]
    assert [result["score"] for result in results] == sorted((result["score"] for result in results), reverse=True)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("我每周六去陶艺教室上课", "陶艺"),
        ("私は毎朝コーヒーを飲みます", "コーヒー"),
        ("我养了一只猫", "猫"),
        ("Живёт в Москве", "москве"),
        ("Met Zoë at the café", "zoe"),
        ("Colours: red/green", "green"),
    ],
)
def test_words_match_in_any_script(agent, text, query):
    agent.store(text)
    agent.store("我喜欢游泳 and other things")

    matched = [
        result["text"] for result in agent.search(query, explain=True) if "lexical" in result["explain"]["ranks"]
    ]

    assert matched == [text]


def test_lexical_scores_are_bm25_over_what_the_caller_may_see(team, agent):
    documents = ["otter otter river", "otter bank mud reed", "heron river", "heron reed"]
    for text in documents:
        agent.store(text)
    agent.store("otter", user_id="u2")

    def bm25(words):
        idf = math.log(1 + (4 - 2 + 0.5) / (2 + 0.5))
        counts = [words.count(term) for term in ("otter", "river")]
        return sum(idf * tf * 2.2 / (tf + 1.2 * (0.25 + 0.75 * len(words) / 2.75)) for tf in counts)

    with team.inside():
        found = rank(agent.actor, Search(query="Otters by the river", user_id="u1"), Clocks()).signals.lexical.bm25

    assert sorted(found) == pytest.approx(sorted(bm25(text.split()) for text in documents))


def test_a_small_scope_is_not_drowned_by_a_large_one(agent):
    for start in (0, 200):
        crowd = [{"text": f"Likes green tea, cup {n}.", "user_id": "u2"} for n in range(start, start + 200)]
        agent.post("/memories/batch", {"memories": crowd})
    for text in FACTS[:3]:
        agent.store(text)

    assert texts(agent.search("green tea")) == sorted(FACTS[:3])
    assert len(agent.search("green tea", user_id="u2", limit=200)) == 200


def test_an_unrelated_question_scores_low(agent):
    for text in FACTS:
        agent.store(text)

    assert agent.search("What is the capital of Peru?", min_score=0.3) == []
    assert texts(agent.search("What are they allergic to?", min_score=0.3)) == FACTS[:1]
