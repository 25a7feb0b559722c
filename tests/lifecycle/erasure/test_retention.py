"""A deleted memory leaves every read at once, and is purged later. Retention deletes by the project's rules."""

import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from keepwell.lifecycle.erasure import retention
from keepwell.store.memories import projection
from keepwell.store.memories.models import Memory
from keepwell.store.policy import verdicts
from tests.callers import texts
from tests.lifecycle.erasure.planting import done, new_marker, observed, once
from tests.lifecycle.erasure.searching import traces

U1 = {"user_id": "u1"}


@pytest.fixture
def run_retention(team, monkeypatch):
    def run(*, in_days=0):
        team.project.refresh_from_db()
        with team.inside(), monkeypatch.context() as clock:
            clock.setattr(retention, "_ago", lambda days: timezone.now() + timedelta(days=in_days - days))
            retention.apply(team.project)

    return run


def test_a_deleted_memory_is_in_no_read(admin):
    marker = new_marker()
    (cited, other, _), observation = observed(admin, marker, **U1)
    edge = admin.post("/relations", {"subject": "Ana", "predicate": "lives_in", "object": marker.title(), **U1})
    successor = admin.post("/relations", {"subject": "Ana", "predicate": "lives_in", "object": "Riga", **U1})
    [ana] = [one for one in admin.all("/entities") if one["name"] == "Ana"]
    asked = {"query": f"layover {marker} Ana", "rerank": False, **U1}
    recall_id = admin.post("/search", asked)["recall_id"]
    then = timezone.now().isoformat()
    before_moving = {"as_of": edge["valid_from"]}

    def reads():
        replies = {
            "search": admin.post("/search", asked)["results"],
            "search as_of": admin.post("/search", asked | before_moving)["results"],
            "search known_at": admin.post("/search", asked | {"known_at": then})["results"],
            "context": admin.post("/context", asked),
            "list": admin.memories(status="all"),
            "list as_of": admin.memories(**before_moving),
            "list known_at": admin.memories(known_at=then),
            "relations": admin.all("/relations", **before_moving),
            "entities": admin.all("/entities", **before_moving),
            "neighbourhood": admin.request("GET", f"/entities/{ana['id']}", **before_moving).json(),
            "profile": admin.get("/profile", **U1),
            "replay": admin.get(f"/recalls/{recall_id}"),
            "by id": admin.request("GET", f"/memories/{cited['id']}", known_at=then).json(),
            "why": admin.request("GET", f"/memories/{cited['id']}/why").json(),
            "why of its successor": admin.get(f"/memories/{successor['id']}/why"),
            "observation known_at": admin.request("GET", f"/memories/{observation['id']}", known_at=then).json(),
            "observation's history": admin.get(f"/memories/{observation['id']}/history"),
        }
        return {name: marker in json.dumps(reply).lower() for name, reply in replies.items()}

    assert [name for name, shows in reads().items() if not shows] == []
    admin.post("/memories/batch/delete", {"ids": [cited["id"], edge["id"]]})

    assert [name for name, shows in reads().items() if shows] == []
    assert admin.get(f"/memories/{other['id']}")


def test_a_deleted_memory_is_in_no_result_or_review_until_it_is_restored(team, admin):
    marker = new_marker()
    admin.put(
        "/policy", {"rules": [{"name": "edits", "match": {"action": "update", "role": "agent"}, "effect": "hold"}]}
    )
    said = admin.say(f"I live in {marker.title()}.")
    [fact] = said["result"]["added"]
    edit = team.key().patch(f"/memories/{fact['id']}", {"text": f"Lives near {marker}."}, expect=202)
    held = admin.store(f"Rumour about {marker}.", origin="external", expect=202)
    admin.post(f"/reviews/{held['review_id']}/approve", {"text": f"Truth about {marker}."})
    paths = ["/operations", f"/operations/{said['id']}", *(f"/reviews/{one['review_id']}" for one in (edit, held))]
    ids = {"ids": [fact["id"], held["id"]]}

    def showing():
        return [path for path in paths if marker in json.dumps(admin.get(path)).lower()]

    assert showing() == paths
    admin.post("/memories/batch/delete", ids)
    assert showing() == []
    admin.post("/memories/batch/restore", ids)
    assert showing() == paths


def test_rows_are_deleted_without_being_loaded(team, admin):
    admin.store("Likes tea.")

    with team.inside(), CaptureQueriesContext(connection) as queries:
        deleted, _ = Memory.objects.filter(realm_id=team.project.id).delete()

    assert deleted == 1
    statements = [one["sql"].partition("; ")[2] for one in queries if "memories_memory" in one["sql"]]
    assert [statement.split()[0] for statement in statements] == ["DELETE"]


def test_it_is_purged_once_it_can_no_longer_be_restored(team, admin, run_retention):
    marker = new_marker()
    workspace_id = team.project.workspace_id
    (cited, *others), _ = observed(admin, marker, **U1)
    corrected = admin.post("/memories", {"text": f"Has a cat, {marker}.", **U1}, **once())
    admin.patch(f"/memories/{corrected['id']}", {"text": "Has a cat."}, **once())
    held = admin.store(f"Rumour about {marker}.", origin="external", expect=202)
    admin.post(f"/reviews/{held['review_id']}/reject", {"reason": marker}, **once())
    said = admin.say(f"I live in {marker.title()}.", conversation_id="chat")
    admin.delete("/conversations/chat", **U1)
    admin.post("/memories/batch/delete", {"ids": [cited["id"], corrected["id"], said["result"]["added"][0]["id"]]})
    twin = admin.store("Has a cat.")

    run_retention(in_days=29)
    assert {"memories_entry.payload", "operations_operation.result"} <= traces(workspace_id, marker)
    run_retention(in_days=31)

    assert traces(workspace_id, marker) == set()
    assert admin.get(f"/operations/{said['id']}")["result"]["added"] == [{"removed": True}]
    admin.get(f"/memories/{cited['id']}/history", expect=404)
    assert admin.get("/ledger/verify")["intact"]
    assert twin["id"] in [one["id"] for one in admin.search("cat", rerank=False)]
    with team.inside():
        projection.rebuild(team.project.id)
    assert texts(admin.memories(status="all")) == texts([*others, twin])


def test_an_observation_that_an_admin_rewrote_stays_without_its_earlier_words(team, admin, run_retention):
    marker = new_marker()
    (cited, *_), observation = observed(admin, marker, **U1)
    admin.patch(f"/memories/{observation['id']}", {"text": "Book direct flights.", "origin": "admin"})
    admin.patch("/settings", {"restore_days": 0})
    admin.delete(f"/memories/{cited['id']}")

    run_retention()

    assert texts(admin.memories(kind="observation")) == ["Book direct flights."]
    assert traces(team.project.workspace_id, marker) == set()


def test_by_default_nothing_is_deleted(admin, run_retention):
    admin.store("Likes tea.")
    done(admin, "PUT", "/documents/notes", {"text": "Notes.", **U1})

    run_retention(in_days=10_000)

    assert [len(admin.all(path)) for path in ("/memories", "/documents", "/operations", "/policy/decisions")] == [1] * 4


def test_rules_delete_the_memories_that_they_match_unless_policy_protects_them(admin, run_retention):
    rules = [{"namespace": "scratch", "days": 1}, {"scope": "run", "days": 5}, {"kind": "episodic", "days": 30}]
    admin.patch("/settings", {"retention": rules})
    protection = {"name": "keep", "match": {"namespace": "legal", "action": "delete"}, "effect": "refuse"}
    admin.put("/policy", {"rules": [protection]})
    scratch = admin.store("Scratch.", namespace="scratch")
    admin.store("Of a run.", run_id="r")
    admin.store("Protected.", run_id="r", namespace="legal")
    admin.store("An event.", kind="episodic")

    run_retention(in_days=2)
    assert texts(admin.memories()) == ["An event.", "Of a run.", "Protected."]
    run_retention(in_days=6)

    assert texts(admin.memories()) == ["An event.", "Protected."]
    entries = admin.all(f"/memories/{scratch['id']}/history")
    assert ("deleted", "built-in:retention") in [(entry["action"], entry["rule"]) for entry in entries]


def test_operations_decisions_and_documents_are_kept_as_long_as_the_project_says(team, admin, run_retention):
    marker = new_marker()
    paths = ("/operations", "/policy/decisions", "/documents")
    admin.patch("/settings", {"operation_days": 1, "decision_days": 3, "document_days": 5})
    admin.store("Likes tea.")
    done(admin, "PUT", "/documents/notes", {"text": marker, **U1})

    for days, left in [(0, [1, 1, 1]), (2, [0, 1, 1]), (4, [0, 0, 1]), (6, [0, 0, 0])]:
        run_retention(in_days=days)
        assert [len(admin.all(path)) for path in paths] == left
    assert traces(team.project.workspace_id, marker) == set()


def record(admin):
    return texts(admin.all("/record/rules") + admin.all("/record/decisions"))


@pytest.mark.parametrize("general", [{}, {"scope": "project"}, {"kind": "semantic"}])
def test_only_a_rule_that_names_their_namespace_deletes_standing_rules_and_decisions(admin, run_retention, general):
    admin.post("/record/rules", {"text": "Never refund cash."})
    admin.post("/record/decisions", {"text": "We ship by rail.", "reason": "It is cheaper."})
    admin.store("The office is shut today.", shared="project")
    admin.patch("/settings", {"retention": [{**general, "days": 1}]})

    run_retention(in_days=2)
    assert texts(admin.memories()) == record(admin) == ["Never refund cash.", "We ship by rail."]

    admin.patch("/settings", {"retention": [{**general, "namespace": "policy", "days": 1}]})
    run_retention(in_days=2)
    assert record(admin) == ["We ship by rail."]


@pytest.mark.parametrize("term", ["default_expiry_days", "retention_days"])
def test_only_a_rule_that_names_their_namespace_gives_them_an_expiry(admin, agent, term):
    admin.put("/policy", {"rules": [{"name": "all", term: 30}]})
    proposed = agent.post("/record/rules", {"text": "Never refund cash."})
    admin.post(f"/reviews/{proposed['review_id']}/approve")
    admin.patch(f"/memories/{proposed['id']}", {"text": "Never refund in cash."})
    admin.post("/record/decisions", {"text": "We ship by rail.", "reason": "It is cheaper."})
    admin.store("Always answer her in Dutch.", namespace="policy", origin="admin")
    admin.store("Likes tea.")
    admin.store("Chose the blue one.", namespace="decisions")
    admin.put("/policy", {"rules": [{"name": "named", "match": {"namespace": "policy"}, term: 30}]})
    admin.post("/record/rules", {"text": "Offer the summer discount."})

    expiring = [one for one in admin.memories() if one["expires_at"]]
    assert texts(expiring) == ["Chose the blue one.", "Likes tea.", "Offer the summer discount."]


def test_an_expiry_that_a_general_rule_gave_them_in_an_earlier_release_is_removed(
    admin, agent, run_retention, monkeypatch
):
    chosen = (timezone.now() + timedelta(days=30)).isoformat()
    named = {"name": "named", "match": {"namespace": "decisions"}, "default_expiry_days": 10}
    admin.put("/policy", {"rules": [{"name": "all", "default_expiry_days": 30}, named]})
    with monkeypatch.context() as earlier:
        earlier.setattr(verdicts, "holds_rulings", lambda *_: False)
        proposed = agent.post("/record/rules", {"text": "Never refund cash."})
        admin.post(f"/reviews/{proposed['review_id']}/approve")
        for _ in range(2):
            admin.post("/record/rules", {"text": "Greet by name."})
        admin.store("Offer the discount.", namespace="policy", origin="admin", shared="project", expires_at=chosen)
        admin.post("/record/decisions", {"text": "We ship by rail.", "reason": "It is cheaper."})
    admin.put("/policy", {"rules": []})
    assert all(one["expires_at"] for one in admin.memories())

    run_retention()

    assert texts(one for one in admin.memories() if one["expires_at"]) == ["Offer the discount.", "We ship by rail."]
    assert len(record(admin)) == 4
    assert admin.get("/ledger/verify")["intact"]
