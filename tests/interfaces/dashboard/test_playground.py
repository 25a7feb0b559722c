from uuid import uuid4

import pytest

from keepwell.interfaces.dashboard.pages.playground.shares import Share, contributions
from keepwell.recall.search.results import Explanation
from tests.interfaces.dashboard.visitors import Visitor, text_of

TRIAL = {"query": "Which instrument?", "user_id": "u1", "include": "memories", "strategies": ["semantic", "lexical"]}


def run(visitor, **changes):
    return visitor.send("run_playground", **TRIAL | changes)


def why_not(visitor, outcome, memory):
    """Sends the form that came with the results."""
    fields = {}
    for hidden in outcome.select("#missing [type=hidden]"):
        fields.setdefault(hidden["name"], []).append(hidden["value"])
    return visitor.send("why_not_in_playground", **fields, memory=memory).main


def test_a_search_shows_what_the_api_returns_with_strategies_and_stages(team, owner):
    agent = team.key()
    for text in ("Plays an instrument, the oboe.", "Takes tea."):
        agent.store(text)
    agent.store("Plays the harp.", user_id="u2")

    page = run(owner, rerank="on")

    expected = agent.search(TRIAL["query"], strategies=TRIAL["strategies"])
    assert [text_of(one) for one in page.select(".ranked .words")] == [one["text"] for one in expected]
    assert [text_of(one) for one in page.select(".shares dt")[:3]] == ["Semantic #1", "Lexical #1", "Graph"]
    assert "Reranking" in text_of(page.select_one("#timing"))


def test_features_are_summed_by_strategy():
    weighed = {"meaning": 1, "meaning_after": 0.5, "coverage_nearby": 2, "said_at_date": 3, "doubt": -0.25}
    assert contributions(Explanation(ranks={"lexical": 4}, features={}, contributions=weighed, rerank=None)) == [
        *(
            Share("Semantic", 1.5),
            Share("Lexical", 2, 4),
            Share("Graph", 0),
            Share("Temporal", 3),
            Share("Other", -0.25),
        )
    ]


def test_a_context_shows_the_text_that_an_agent_gets(team, owner):
    team.key().store("Plays an instrument, the oboe.")
    asked = {"query": TRIAL["query"], "user_id": "u1", "max_tokens": 300, "min_score": 0}
    expected = team.key().post("/context", asked)

    page = run(owner, mode="context", max_tokens=300, min_score=0)

    assert "oboe" in expected["text"]
    assert page.pre.text == expected["text"]
    assert f"{expected['tokens']} of 300 tokens" in text_of(page)


def test_why_not_finds_a_memory_by_words_or_id_and_judges_it_by_the_search_that_was_run(team, owner):
    agent = team.key()
    harp = agent.store("Plays the harp.", user_id="u2")
    oboe = agent.store("Plays an instrument, the oboe.")
    agent.store("Takes tea.")
    outcome = run(owner, limit=1, min_score=0.0, filters='{"kind": "semantic"}')

    assert "Dropped at: limit. It is number 2" in text_of(why_not(owner, outcome, "TEA takes"))
    assert "Dropped at: scope" in text_of(why_not(owner, outcome, harp["id"]))
    assert "Not dropped" in text_of(why_not(owner, outcome, "oboe"))
    offered = why_not(owner, outcome, "plays").select("button[name=memory]")
    assert [button["value"] for button in offered] == [oboe["id"], harp["id"]]
    for unknown in ("%", str(uuid4())):
        assert "No memory has that id" in text_of(why_not(owner, outcome, unknown))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"query": " "}, "query"),
        ({"strategies": []}, "Strategies"),
        ({"include": []}, "Look in"),
        ({"limit": "9" * 30}, "limit"),
        ({"min_score": "nan"}, "min_score"),
        ({"filters": "{"}, "filters"),
        ({"filters": "[1]"}, "filters"),
        ({"as_of": "soon"}, "as_of"),
        ({"shared": "project"}, "shared"),
    ],
)
def test_odd_options_are_refused_by_name(owner, changes, named):
    assert named in text_of(run(owner, expect=400, **changes).select_one(".notice.error:not([hidden])"))


def test_a_link_fills_the_form_and_runs_nothing(team, owner):
    page = owner.open("playground", query="Which instrument?", user_id="u1")
    assert [page.select_one(f"[name={name}]")["value"] for name in ("query", "user_id")] == ["Which instrument?", "u1"]
    assert team.key().all("/recalls") == []


def test_the_log_is_paged_and_narrowed_and_names_keys_to_admins_only(team, owner):
    agent = team.key(name="concierge")
    for user_id in ("u1", "u1", "u2"):
        agent.search("tea", user_id=user_id)

    assert len(owner.open("recalls", user_id="u1").select("tbody tr")) == 2
    assert owner.open("recalls", limit=2).select_one("[rel=next]")
    assert "concierge" in text_of(owner.open("recalls"))
    assert "concierge" not in text_of(Visitor(team, "viewer").open("recalls"))


def test_a_replay_shows_what_was_seen_and_what_became_of_it(team, owner):
    agent = team.key()
    oboe, harp = (agent.store(f"Plays the {name}.")["id"] for name in ("oboe", "harp"))
    recall_id = agent.post("/search", {"query": "Which instrument?", "user_id": "u1", "rerank": False})["recall_id"]
    agent.patch(f"/memories/{oboe}", {"text": "Plays the bassoon."})
    agent.request("DELETE", f"/memories/{harp}")

    page = owner.open("recall", recall_id)

    assert (text_of(page.select_one("del")), text_of(page.ins)) == ("oboe", "bassoon")
    assert all(said in text_of(page) for said in ("Plays the oboe.", "2 changed since", "has since been deleted"))
    assert "harp" not in text_of(page)
    owner.open("recall", uuid4(), expect=404)
