"""Erasures are applied again to a database that was restored from before them."""

import io
import json
import subprocess
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.core import serializers
from django.db import connection

from keepwell.core import storage
from keepwell.lifecycle.erasure import erasure_list, project_deletion, reapplying_erasures
from keepwell.workspaces.projects.models import Key, Project
from keepwell.workspaces.tenants.context import schema_of
from keepwell.workspaces.tenants.models import Workspace
from keepwell_platform.embedded.binaries import postgres_bin
from tests.callers import texts
from tests.commands import keepwell
from tests.lifecycle.erasure.planting import done, erase, new_marker
from tests.lifecycle.erasure.searching import places, traces


@pytest.fixture(autouse=True)
def own_list(monkeypatch):
    monkeypatch.setattr(erasure_list, "FOLDER", f"erasures/{new_marker()}")


def postgres(program, *arguments, given=None):
    database = connection.settings_dict
    place = ["-h", database["HOST"], "-p", database["PORT"], "-U", database["USER"], "-d", database["NAME"]]
    return subprocess.run(
        [postgres_bin() / program, *place, *arguments], input=given, capture_output=True, check=True
    ).stdout


@contextmanager
def then_restored(team):
    """The workspace's schema by pg_dump, and its rows in the public schema, which other tests share, by copying."""
    workspace_id = team.project.workspace_id
    dump = postgres("pg_dump", "--format=custom", "--schema", schema_of(workspace_id))
    shared = [Workspace.objects.get(id=workspace_id), *Project.objects.filter(workspace_id=workspace_id)]
    copied = serializers.serialize("json", [*shared, *Key.objects.filter(project__workspace_id=workspace_id)])
    yield
    with connection.cursor() as cursor:
        cursor.execute(f"DROP SCHEMA IF EXISTS {schema_of(workspace_id)} CASCADE")
    postgres("pg_restore", "--single-transaction", given=dump)
    for row in serializers.deserialize("json", copied):
        row.save()
    connection.close_pool()


def test_what_came_back_goes_again_and_what_was_written_since_stays(own_workspace):
    team = own_workspace
    marker = new_marker()
    run = new_marker()
    admin = team.key("admin")
    bound = team.key(user_id="u1")
    workspace_id = team.project.workspace_id
    admin.say(f"I live in {marker.title()}.", conversation_id="chat")
    admin.say("I work at Acme.", user_id="u2", run_id=run, conversation_id=run)
    admin.delete(f"/conversations/{run}", user_id="u2", run_id=run)
    done(admin, "PUT", "/documents/notes", {"text": marker, "user_id": "u1"})
    with then_restored(team):
        receipt = erase(admin, user_id="u1")
        erase(admin, run_id=run)
    assert "memories_entry" in places(traces(workspace_id, marker)) & places(traces(workspace_id, run))
    admin.store("Likes tea.")
    admin.say("Hello again.", conversation_id="chat")
    done(admin, "PUT", "/documents/notes", {"text": "Fresh notes.", "user_id": "u1"})

    reapplying_erasures.reapply_at_start()

    assert traces(workspace_id, marker) | traces(workspace_id, run) == set()
    admin.say("Hello again.", "And again.", conversation_id="chat")
    assert texts(admin.memories()) == ["Likes tea."]
    found = admin.search("hello tea notes", rerank=False, include=["memories", "messages", "documents"], min_score=0)
    assert texts(found) == ["And again.", "Fresh notes.", "Hello again.", "Likes tea."]
    bound.get("/memories", expect=401)
    assert admin.get(f"/erasures/{receipt['id']}")["receipt"] == receipt
    assert admin.get("/ledger/verify")["intact"]
    assert "Checked 2 erasures; 0 had" in keepwell("erasures", "reapply")


@pytest.mark.parametrize("whole", ["project", "workspace"])
def test_a_deleted_project_or_workspace_goes_again(own_workspace, monkeypatch, whole):
    team = own_workspace
    marker = new_marker()
    owner = team.key("owner")
    owner.store(marker)
    with then_restored(team):
        keepwell("erase", "--workspace", team.workspace, "--project", team.project.name, "--whole", whole, "--yes")
    assert texts(owner.memories()) == [marker]
    monkeypatch.setattr(reapplying_erasures, "WATCHED_FOR", timedelta())

    reapplying_erasures.reapply_at_start()

    owner.get("/memories", expect=401)
    assert traces(team.project.workspace_id, marker) == set()


def test_a_deletion_that_a_crash_stopped_is_finished_on_schedule(team, monkeypatch):
    owner = team.key("owner")
    marker = new_marker()
    owner.store(marker)
    with monkeypatch.context() as crashing:
        crashing.setattr(project_deletion.tables, "delete_in_batches", lambda *_: 1 / 0)
        owner.delete(f"/projects/{team.project.id}", expect=500)
    assert "unfinished" in keepwell("erasures", "list")
    monkeypatch.setattr(reapplying_erasures, "TAKEN_OVER_AFTER", timedelta())

    reapplying_erasures.finish_deletions()

    assert traces(team.project.workspace_id, marker) == set()
    assert "1 memories" in keepwell("erasures", "list")


def test_a_record_that_was_altered_is_reported_and_not_obeyed(team, outsider):
    doomed = outsider.actor.project_id
    receipt = team.key("owner").delete(f"/projects/{team.project.id}")
    forged = json.dumps(receipt | {"project_id": str(doomed)})
    storage.save(f"{erasure_list.FOLDER}/project/forged.json", io.BytesIO(forged.encode()))

    assert "forged.json: The signature does not match" in keepwell("erasures", "reapply", expect=1)
    assert Project.objects.filter(id=doomed).exists()
