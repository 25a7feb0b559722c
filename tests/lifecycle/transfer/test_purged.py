"""A purged memory stays in no snapshot or export, and comes back from none."""

import hashlib
from uuid import uuid4

import pytest

from keepwell.lifecycle.erasure import retention
from keepwell.lifecycle.transfer import file_purging
from keepwell.lifecycle.transfer.loading import stages
from keepwell.lifecycle.transfer.models import StoredFile
from tests.callers import Caller, in_parallel, texts
from tests.lifecycle.erasure.planting import new_marker, observed
from tests.lifecycle.erasure.searching import places, traces
from tests.lifecycle.transfer.projects import ANA, export, load, run


def purge(team):
    team.project.refresh_from_db()
    with team.inside():
        retention.apply(team.project)


@pytest.fixture
def owner(team):
    owner = team.key("owner")
    owner.patch("/settings", {"restore_days": 0})
    return owner


def branch_of(owner, snapshot):
    result = run(owner, f"/snapshots/{snapshot}/branches", {"project": uuid4().hex})
    return Caller(owner.post("/keys", {"project_id": result["project_id"], "role": "admin"})["secret"])


def test_it_leaves_every_snapshot_and_export_with_its_observation_and_the_rest_stays(team, owner):
    marker = new_marker()
    (cited, *others), _ = observed(owner, marker, **ANA)
    run(owner, "/snapshots", {"name": "before"})
    archive = run(owner, "/exports", {})["export_id"]
    run(owner, "/exports", {"format": "csv"})
    unrelated = run(owner, "/exports", {"format": "csv", "user_id": "bo"})["export_id"]
    owner.delete(f"/memories/{cited['id']}")
    run(owner, "/snapshots", {"name": "after"})
    assert {"file", "transfer_snapshotmemory"} <= places(traces(team.project.workspace_id, marker))

    purge(team)

    assert traces(team.project.workspace_id, marker) == set()
    assert {one["id"] for one in owner.all("/exports")} == {archive, unrelated}
    checksum = hashlib.sha256(owner.request("GET", f"/exports/{archive}/file").getvalue()).hexdigest()
    assert owner.get(f"/exports/{archive}")["sha256"] == checksum
    assert owner.get(f"/operations/{archive}")["result"]["sha256"] == checksum
    assert owner.get("/snapshots/before/changes")["results"] == []
    run(owner, "/snapshots/before/restore")
    assert texts(owner.memories(status="all")) == texts(branch_of(owner, "before").memories()) == texts(others)
    assert owner.get("/ledger/verify")["intact"]


def test_what_retention_deleted_and_what_was_purged_before_files_were_reached_goes_too(team, owner, monkeypatch):
    marker = new_marker()
    owner.store(f"Scratch {marker}.", namespace="scratch")
    run(owner, "/snapshots", {"name": "s"})
    owner.patch("/settings", {"retention": [{"namespace": "scratch", "days": 1}]})
    with monkeypatch.context() as earlier:
        earlier.setattr(file_purging, "purge_files", lambda *_: None)
        earlier.setattr(retention, "_ago", lambda _days: retention.timezone.now())
        purge(team)
    with team.inside():
        StoredFile.objects.filter(realm_id=team.project.id).update(purged_to={})

    assert branch_of(owner, "s").memories(status="all") == []
    purge(team)

    assert traces(team.project.workspace_id, marker) == set()


def test_a_restore_that_has_its_file_open_does_not_bring_it_back(team, owner, monkeypatch):
    gone = owner.store("Sings alto.")
    load_records = stages.load_records
    run(owner, "/snapshots", {"name": "s"})
    owner.delete(f"/memories/{gone['id']}")
    monkeypatch.setattr(stages, "load_records", lambda load: in_parallel(purge, [team]) and load_records(load))

    result = run(owner, "/snapshots/s/restore")

    assert result["left_out"]["erased"]["memories"] == 1
    assert owner.memories(status="all") == []


def test_its_rival_comes_back_without_a_conflict(team, owner):
    said = {"key": "city", "timestamp": "2024-01-01"}
    gone = owner.store("Lives in Oslo.", **said)
    assert owner.store("Lives in Riga.", **said)["conflicts_with"] == [gone["id"]]
    run(owner, "/snapshots", {"name": "s"})
    owner.delete(f"/memories/{gone['id']}")
    purge(team)

    run(owner, "/snapshots/s/restore")

    assert [(one["text"], one["conflicts_with"]) for one in owner.memories()] == [("Lives in Riga.", [])]


def test_one_that_an_admin_imported_again_stays_in_later_snapshots(team, owner):
    memory = owner.store("Sings alto.")
    archive = export(owner)
    owner.delete(f"/memories/{memory['id']}")
    purge(team)
    load(owner, archive)
    run(owner, "/snapshots", {"name": "s"})
    owner.delete(f"/memories/{memory['id']}")

    run(owner, "/snapshots/s/restore")
    purge(team)

    assert texts(owner.memories()) == texts(branch_of(owner, "s").memories()) == ["Sings alto."]


def test_what_the_workspace_shared_leaves_an_export_that_includes_it(own_workspace, monkeypatch):
    owner = own_workspace.key("owner")
    marker = new_marker()
    workspace_id = own_workspace.project.workspace_id
    shared = owner.store(f"All know {marker}.", shared="workspace")
    run(owner, "/exports", {"include_workspace": True})
    owner.delete(f"/memories/{shared['id']}")
    monkeypatch.setattr(retention, "_ago", lambda _days: retention.timezone.now())

    with own_workspace.inside():
        retention.apply_in_workspace(workspace_id)

    assert traces(workspace_id, marker) == set()
