"""Explaining, replaying, and asking why a memory was not found."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from keepwell.core.errors import Unavailable
from keepwell.language.inference.local import LocalEmbedder
from keepwell.recall.search import rerank, tasks
from keepwell.recall.search.models import LoggedRecall

ASKED = {"query": "Which instrument do they play?", "user_id": "u1"}


def test_explain_gives_ranks_features_and_times(agent):
    agent.store("Plays the oboe.", confidence=0.75)

    reply = agent.post("/search", ASKED | {"explain": True})

    explained = reply["results"][0]["explain"]
    assert (explained["ranks"], explained["features"]["doubt"]) == ({"semantic": 1, "lexical": 1}, 0.25)
    assert explained["contributions"].keys() == explained["features"].keys()
    assert {"gather", "semantic", "lexical", "graph", "temporal", "rerank"} <= reply["explain"]["milliseconds"].keys()
    assert "explain" not in str(agent.post("/search", ASKED))


def test_a_search_goes_on_without_a_model_that_fails_and_says_so(agent, monkeypatch):
    def down(*_):
        raise Unavailable("The endpoint is down.")

    agent.store("Plays the oboe.")
    monkeypatch.setattr("keepwell.recall.search.query_vectors.embedder_of", down)
    monkeypatch.setattr(rerank, "get_reranker", down)

    reply = agent.post("/search", ASKED)

    assert (len(reply["results"]), [one["stage"] for one in reply["skipped"]]) == (1, ["semantic", "rerank"])


def test_a_replay_shows_what_was_seen_and_what_has_changed(team, agent):
    ids = {text: agent.store(text, key=text)["id"] for text in ("kept", "corrected", "superseded", "deleted")}
    agent.say("said", infer=False)
    recall = agent.post("/search", ASKED | {"include": ["memories", "messages"]})
    agent.patch(f"/memories/{ids['corrected']}", {"text": "better"})
    agent.store("newer", key="superseded")
    agent.delete(f"/memories/{ids['deleted']}")

    replayed = agent.get(f"/recalls/{recall['recall_id']}")["results"]

    assert [one["id"] for one in replayed] == [one["id"] for one in recall["results"]]
    seen = {one["then"] and one["then"]["text"]: one for one in replayed}
    assert (seen["kept"]["changed"], seen["said"]["changed"], seen[None]["changed"]) == ([], [], ["deleted"])
    assert (seen["corrected"]["now"]["text"], seen["superseded"]["now"]["status"]) == ("better", "superseded")
    with team.inside():
        stored = str(list(LoggedRecall.objects.filter(id=recall["recall_id"]).values()))
    assert not any(word in stored for word in ("instrument", "kept", "said"))


def test_recalls_are_kept_as_long_as_the_project_says(team, admin):
    kept = admin.post("/search", ASKED)["recall_id"]
    admin.patch("/settings", {"recall_log_days": 0})
    admin.get(f"/recalls/{admin.post('/search', ASKED)['recall_id']}", expect=404)
    assert [one["id"] for one in admin.all("/recalls", user_id="u1")] == [kept]

    with team.inside():
        LoggedRecall.objects.filter(id=kept).update(keep_until=timezone.now() - timedelta(seconds=1))
        tasks.forget_recalls()
        assert not LoggedRecall.objects.filter(id=kept).exists()


@pytest.mark.parametrize(
    ("stage", "stored", "asked"),
    [
        ("returned", {}, {}),
        ("scope", {"user_id": "u1", "run_id": "r1"}, {}),
        ("status", {"expires_at": "2020-01-01"}, {}),
        ("status", {}, {"as_of": "2020-01-01"}),
        ("overruled", {"key": "ruled"}, {}),
        ("filters", {}, {"filters": {"kind": "episodic"}}),
        ("strategies", {}, {"strategies": ["lexical"]}),
        ("min_score", {}, {"min_score": 0.5}),
        ("limit", {}, {"limit": 1}),
    ],
)
def test_why_not_names_the_stage_that_dropped_a_memory(admin, stage, stored, asked):
    admin.store("Plays the oboe.", shared="project", key="ruled")
    memory = admin.store("Owns a red kayak.", **stored)

    assert admin.post("/search/why-not", ASKED | asked | {"memory_id": memory["id"]})["stage"] == stage


def test_why_not_does_not_tell_a_hidden_memory_from_a_missing_one(team, agent):
    hidden = [
        agent.store("Theirs.", user_id="u2")["id"],
        agent.store("Private.", namespace="health")["id"],
        str(uuid4()),
    ]
    limited = team.key(user_id="u1", namespaces=["default"])

    assert (
        len({limited.post("/search/why-not", ASKED | {"memory_id": id_}, expect=404)["detail"] for id_ in hidden}) == 1
    )


def test_a_query_is_embedded_once_for_a_scope_and_again_for_another(agent, monkeypatch):
    embedded = []
    embed = LocalEmbedder.embed_query
    for user_id in ("u1", "u2"):
        agent.store("Plays the oboe.", user_id=user_id)
    agent.search("Anything")  # the first search of a process also measures the embedder
    monkeypatch.setattr(LocalEmbedder, "embed_query", lambda self, text: embedded.append(text) or embed(self, text))

    first, again, other = (agent.search(ASKED["query"], user_id=user_id) for user_id in ("u1", "u1", "u2"))

    assert embedded == [ASKED["query"]] * 2
    assert first[0]["score"] == pytest.approx(again[0]["score"], abs=1e-3)
    assert other[0]["user_id"] == "u2"
