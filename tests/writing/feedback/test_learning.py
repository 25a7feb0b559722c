"""What recorded feedback does to later searches."""

import random
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from keepwell.recall.search import gathering, log, shortlist
from keepwell.recall.search.bounds import MAX_FACTOR
from keepwell.recall.search.models import LoggedRecall
from keepwell.store.passages.models import Passage, Space
from keepwell.writing.feedback.models import Feedback, Subject
from keepwell.writing.feedback.weighing import HALF_LIFE, HORIZON, WITHOUT_QUERY
from tests.lifecycle.erasure.planting import erase
from tests.lifecycle.erasure.searching import traces

ASKED = "What do they like to drink?"
REWORDED = "Which drinks do they enjoy?"
UNRELATED = "Where is the car parked?"
DRINKS = ["Likes to drink green tea.", "Likes to drink black coffee.", "Likes to drink apple juice."]


def recall(caller, query=ASKED, **fields):
    return caller.post("/search", {"query": query, "rerank": False, "explain": True, "user_id": "u1", **fields})


def factors(caller, query=ASKED, **fields):
    return {one["id"]: one["explain"]["feedback"] for one in recall(caller, query, **fields)["results"]}


def judge(caller, memory_id, signal="helpful", query=ASKED, **fields):
    recall_id = recall(caller, query, **fields)["recall_id"]
    return caller.post("/feedback", {"recall_id": recall_id, "memory_id": memory_id, "signal": signal})


def age(team, by):
    with team.inside():
        Feedback.objects.filter(realm_id=team.project.id).update(created_at=F("created_at") - by)


@pytest.fixture
def drinks(agent):
    """Their ids, as they are ranked before any feedback."""
    for text in DRINKS:
        agent.store(text)
    return list(factors(agent))


@pytest.fixture(params=["scanned", "shortlisted"])
def path(request, monkeypatch):
    if request.param == "shortlisted":
        monkeypatch.setattr(gathering, "EXACT_RECORDS", 1)


def test_feedback_moves_like_questions_and_leaves_others_alone(path, agent, drinks):
    unrelated = recall(agent, UNRELATED)["results"]

    judge(agent, drinks[-1])
    judge(agent, drinks[0], "unhelpful")

    assert list(factors(agent)) == drinks[::-1]
    assert next(iter(factors(agent, REWORDED))) == drinks[-1]
    assert recall(agent, UNRELATED)["results"] == unrelated


def test_reads_teach_nothing_and_cost_a_round_trip_only_where_there_is_feedback(path, agent, drinks):
    agent.store("Likes to drink milk.", user_id="u2")
    judge(agent, next(iter(factors(agent, user_id="u2"))), user_id="u2")

    with CaptureQueriesContext(connection) as queries:
        found = factors(agent)

    assert found == dict.fromkeys(drinks, 1)
    [statement] = [one["sql"] for one in queries if "feedback_" in one["sql"]]
    assert "hashtext(lexeme)" in statement


def test_a_memory_that_served_joins_a_shortlist_that_would_miss_it(agent, drinks, monkeypatch):
    judge(agent, drinks[-1])
    monkeypatch.setattr(gathering, "EXACT_RECORDS", 1)
    monkeypatch.setattr(shortlist, "EACH", 1)

    assert list(factors(agent, limit=1, strategies=["semantic"])) == drinks[-1:]


def test_a_question_about_another_speaker_or_other_days_is_another_question(agent):
    agent.say(*({"role": "user", "name": name, "content": "I love green tea."} for name in ("Ana", "Bo")))
    found = recall(agent, "What did Ana drink in May 2024?")
    agent.post("/feedback", {"recall_id": found["recall_id"], "signal": "helpful"})

    assert max(factors(agent, "What did Ana drink in May 2024?").values()) > 1
    for query in ("What did Bo drink in May 2024?", "What did Ana drink in June 2024?"):
        assert set(factors(agent, query).values()) == {1}


def test_a_thousand_votes_are_bounded_and_fade_as_one_does(team, agent, drinks):
    judge(agent, drinks[-1])
    with team.inside():
        one = Feedback.objects.filter(realm_id=team.project.id).values().get()
        copies = Feedback.objects.bulk_create(Feedback(**one | {"id": uuid4()}) for _ in range(1000))
        Subject.objects.bulk_create(Subject(feedback=copy, memory_id=drinks[-1], place=0) for copy in copies)

    assert factors(agent)[drinks[-1]] == MAX_FACTOR
    assert max(one["score"] for one in recall(agent)["results"]) <= 1
    age(team, HALF_LIFE)
    assert factors(agent)[drinks[-1]] == pytest.approx(MAX_FACTOR**0.5, abs=0.002)
    age(team, HORIZON)
    assert factors(agent)[drinks[-1]] == 1


def test_feedback_without_a_recall_counts_a_little_and_not_before_it_was_given(agent, drinks):
    given = agent.post("/feedback", {"memory_id": drinks[0], "signal": "unhelpful"})
    before = agent.get(f"/memories/{drinks[0]}")["created_at"]

    assert MAX_FACTOR**-WITHOUT_QUERY < factors(agent, UNRELATED)[drinks[0]] < 1
    assert factors(agent, known_at=given["created_at"])[drinks[0]] < 1
    assert factors(agent, known_at=before)[drinks[0]] == 1


@pytest.mark.parametrize("seed", range(3))
def test_feedback_on_a_shared_memory_moves_only_the_scope_that_gave_it(path, admin, seed):
    chance = random.Random(seed)
    memory_id = admin.store(DRINKS[0], shared="project")["id"]
    admin.store(DRINKS[1], shared="project")
    scopes = [
        {"user_id": user, "agent_id": agent, "run_id": run}
        for user in (None, "u1", "u2")
        for agent in (None, "a1", "a2")
        for run in (None, "r1", "r2")
    ]
    giver = chance.choice(scopes)

    judge(admin, memory_id, "unhelpful", **giver)

    assert factors(admin, **giver)[memory_id] < 1
    for asker in chance.sample(scopes, 12):
        same = {name for name in giver if giver[name] and asker[name] == giver[name]}
        stranger = (
            (giver["user_id"] and "user_id" not in same)
            or (giver["agent_id"] and asker["agent_id"] and "agent_id" not in same)
            or (not same and asker != giver)
        )
        assert (factors(admin, **asker)[memory_id] == 1) == bool(stranger), (giver, asker)


def test_feedback_lifts_nothing_over_a_rule_or_into_sight(agent, admin):
    query = "What is the limit for refunds?"
    rule = admin.store("The limit for refunds is 50 euros.", shared="project", namespace="policy")["id"]
    guess = agent.store("Refunds probably have a limit of 900 euros.", origin="model", key="limit")["id"]
    stray = agent.store("Grows tomatoes.")["id"]
    assert list(factors(agent, query)) == [rule, guess, stray]

    for memory_id, signal in [(rule, "unhelpful"), (guess, "helpful"), (stray, "helpful")] * 2:
        judge(agent, memory_id, signal, query)

    assert list(factors(agent, query, min_score=0.1)) == [rule, guess]
    assert factors(agent, query)[rule] == 1
    admin.store("Ask a manager.", shared="project", key="limit")
    assert guess not in factors(agent, query)


def test_an_admin_resets_a_memory_or_a_scope_and_that_is_audited(team, agent, admin, drinks):
    agent.post("/feedback", {"recall_id": recall(agent)["recall_id"], "signal": "helpful"})
    assert admin.post("/feedback/reset", {}, expect=400)["code"] == "scope_required"
    team.key("admin", namespaces=["default"]).post("/feedback/reset", {"user_id": "u1"}, expect=403)
    assert team.key("admin", user_id="u2").post("/feedback/reset", {"memory_id": drinks[0]})["deleted"] == 0

    assert admin.post("/feedback/reset", {"memory_id": drinks[0]})["deleted"] == 1
    assert [factors(agent)[one] > 1 for one in drinks] == [False, True, True]
    assert admin.post("/feedback/reset", {"user_id": "u1"})["deleted"] == 1

    assert factors(agent) == dict.fromkeys(drinks, 1)
    events = [one for one in admin.all("/audit") if one["event"] == "feedback.reset"]
    assert [one["subject_id"] for one in events] == [None, drinks[0], drinks[0]]
    assert "u1" not in str(events)


def test_a_sketch_counts_only_in_the_vector_space_that_made_it(own_workspace):
    agent = own_workspace.key()
    memory_id = agent.store(DRINKS[0])["id"]
    judge(agent, memory_id)

    with own_workspace.inside():
        old = Space.objects.values().get()
        Space.objects.update(active=False, model="an earlier model")
        Passage.objects.update(space=Space.objects.create(**old | {"id": old["id"] + 1}))

    assert factors(agent) == {memory_id: 1}
    judge(agent, memory_id)
    assert factors(agent)[memory_id] > 1


def test_a_sketch_goes_with_its_user_or_once_it_can_no_longer_count(own_workspace):
    team = own_workspace
    admin = own_workspace.key("admin")
    memory_id = admin.store(DRINKS[0], shared="project")["id"]
    judge(admin, memory_id, query=REWORDED, user_id="u2")
    age(team, HORIZON + timedelta(days=1))
    judge(admin, memory_id)
    with team.inside():
        sketches = dict(Feedback.objects.values_list("user_id", "sketch"))
        LoggedRecall.objects.filter(user_id="u2").update(keep_until=F("created_at"))
        log.forget_old_recalls(team.project.workspace_id)

    def left(user_id):
        """Other workspaces' exports may hold the sketch of the same query."""
        workspace_id = team.project.workspace_id
        found = traces(workspace_id, sketches[user_id])
        return {one for one in found if not one.startswith("file ") or str(workspace_id) in one}

    assert left("u2") == set()
    assert left("u1") == {
        "feedback_feedback.sketch",
        "recall_loggedrecall.sketch",
    }

    erase(admin, user_id="u1")

    assert left("u1") == set()
