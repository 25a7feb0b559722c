"""What feedback has taught goes along in archives, branches and restores."""

import json
from uuid import uuid4

import pytest

from keepwell.language.inference.embedder import embedder_identity
from tests.callers import Caller, Team
from tests.lifecycle.transfer.projects import SECRET, by_lineage, export, load, rewritten, run, unpacked
from tests.lifecycle.undo.asking import key_of, undo
from tests.writing.feedback.test_learning import DRINKS, factors, judge, recall


def learnt(caller):
    return {one["text"]: pytest.approx(one["explain"]["feedback"], abs=0.01) for one in recall(caller)["results"]}


def said(caller):
    return by_lineage(caller.all("/feedback"))


@pytest.fixture
def drinks(agent):
    """Their ids. The first has served, and the second has not."""
    ids = [agent.store(text)["id"] for text in DRINKS]
    judge(agent, ids[0])
    judge(agent, ids[1], "unhelpful")
    return ids


def test_an_archive_and_a_branch_rank_as_their_source_does(team, agent, drinks):
    owner = team.key("owner")
    elsewhere = Team().key("admin")
    agent.post("/feedback", {"recall_id": recall(agent)["recall_id"], "signal": "outcome", "reward": 0.25})
    agent.post("/feedback", {"memory_id": drinks[2], "signal": "wrong", "reason": "It is cider."})
    run(owner, "/snapshots", {"name": "s"})
    branch_id = run(owner, "/snapshots/s/branches", {"project": uuid4().hex})["project_id"]
    branch = Caller(owner.post("/keys", {"project_id": branch_id, "role": "admin"})["secret"])

    assert load(elsewhere, export(owner, user_id="u1"))["added"]["feedback"] == 4

    assert factors(agent)[drinks[0]] > 1 > factors(agent)[drinks[1]]
    for copy in (branch, elsewhere):
        assert (learnt(copy), said(copy)) == (learnt(agent), said(agent))
        assert load(owner, export(copy))["added"] == {}
    assert unpacked(export(owner, user_id="u2"))["feedback.jsonl"] == b""


def test_another_embedders_sketch_is_dropped_and_a_reason_is_redacted(agent, admin, drinks):
    elsewhere = Team().key("admin")
    archive = rewritten(export(admin), json.dumps(embedder_identity()), '"another model"')

    load(elsewhere, rewritten(archive, '"reason":""', f'"reason":"See {SECRET}"', names=["feedback.jsonl"]))

    assert set(factors(elsewhere).values()) == {1}
    assert [one["reason"].startswith("See [REDACTED:") for one in elsewhere.all("/feedback")] == [True, True]


def test_a_restore_takes_back_newer_feedback_and_returns_what_was_reset(agent, admin, drinks):
    agent.post("/feedback", {"memory_id": drinks[2], "signal": "helpful"})
    run(admin, "/snapshots", {"name": "s"})
    then = admin.all("/feedback"), learnt(agent)
    admin.post("/feedback/reset", {"memory_id": drinks[0]})
    agent.post("/feedback", {"memory_id": drinks[2], "signal": "unhelpful"})
    judge(agent, drinks[1])

    result = run(admin, "/snapshots/s/restore")

    assert (admin.all("/feedback"), learnt(agent)) == then
    assert (result["removed"], result["added"]) == ({"feedback": 2}, {"feedback": 2})


def test_an_undo_takes_back_what_a_key_or_an_archive_taught(team, agent, admin, drinks):
    archive = export(admin)
    importer = team.key("admin")
    admin.post("/feedback/reset", {"user_id": "u1"})
    load(importer, archive)
    judge(leaked := team.key(), drinks[2])

    assert undo(admin, **key_of(leaked))["counts"] == {"feedback": 1}
    assert undo(admin, **key_of(importer))["counts"] == {"feedback": 2}
    assert set(factors(agent).values()) == {1}
