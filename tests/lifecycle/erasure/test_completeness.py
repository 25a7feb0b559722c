"""After an erasure, a marker that went through every write path is in no column and no file."""

from uuid import uuid4

from django.apps import apps
from django.db import models

from keepwell.core import storage
from keepwell.core.rows import ScopedRow
from keepwell.core.scope import Scope
from keepwell.core.sql import sql
from keepwell.store.memories import projection
from keepwell.workspaces.tenants.context import schema_of
from keepwell.writing.consolidation.models import Clue
from tests.callers import Team, texts
from tests.commands import keepwell
from tests.lifecycle.erasure.planting import done, erase, new_marker, plant
from tests.lifecycle.erasure.searching import columns, places, traces

# The tables that are neither scoped nor deleted along with a scoped row, and why erasure is complete even so.
ACCOUNTED_FOR = {
    "memories_entry": "payload and salt are removed",
    "memories_naming": "goes with its memory's rows",
    "passages_passage": "goes with the last record that uses it",
    "consolidation_clue": "goes with its memory",
    "policy_undomark": "goes with its memory",
    "operations_storedreply": "found by what it mentions, and blanked",
    "projects_key": "a bound key is revoked and blanked",
    "memories_head": "hashes",
    "consolidation_watermark": "a number",
    "operations_expiredoperation": "our own ids",
    "operations_tombstone": "keyed digests",
    "erasure_erasure": "keyed digests and counts",
    "audit_auditevent": "our own ids and names",
    "passages_space": "the operator's",
    "policy_rulesetversion": "the admins'",
    "webhooks_endpoint": "the admins'",
    "operations_subscription": "the admins'",
    "projects_project": "the admins'",
    "projects_ratewindow": "a count",
    "recall_recallcount": "counts",
    "evaluation_run": "counts, and the admins' names for suites",
    "projects_llmchoice": "the admins'",
    "tenants_workspace": "the admins'",
    **dict.fromkeys(
        [
            *(f"accounts_{name}" for name in ("person", "personkey", "membership", "invitation", "signinlink")),
            *("accounts_notice", "accounts_cacheentry", "django_session", "mfa_authenticator"),
            *("account_emailaddress", "account_emailconfirmation"),
            *(f"socialaccount_social{name}" for name in ("account", "app", "token")),
            *("auth_group", "auth_group_permissions", "auth_permission"),
        ],
        "the team's, who are not end users",
    ),
    **dict.fromkeys(
        [f"metering_{name}" for name in ("allowance", "use", "total", "dailyuse", "report", "threshold")],
        "our own ids, and numbers",
    ),
    "billing_account": "our own ids, and Stripe's",
    "billing_meterevent": "numbers",
    "django_content_type": "Django's",
    "django_migrations": "Django's",
}


def is_scoped(model):
    parents = [field for field in model._meta.fields if field.is_relation and field.related_model is not model]
    cascades = [field.related_model for field in parents if field.remote_field.on_delete is models.CASCADE]
    return issubclass(model, ScopedRow) or any(map(is_scoped, cascades))


def test_every_table_is_scoped_or_hangs_off_one_that_is_or_is_accounted_for(team):
    present = {table.partition(".")[2] for table, _, _ in columns(team.project.workspace_id)}

    assert present - {model._meta.db_table for model in apps.get_models() if is_scoped(model)} == set(ACCOUNTED_FOR)


def test_an_erased_user_is_nowhere_and_others_are_untouched(own_workspace):
    team = own_workspace
    marker = new_marker()
    other = new_marker()
    admin = team.key("admin")
    workspace_id = team.project.workspace_id
    admin.store(f"Bo plays {other}.", user_id="bo")
    admin.say(f"I live in {other.title()}.", user_id="bo")
    bound = plant(team, marker, user_id=f"user-{marker}")
    owner = team.key("owner")
    done(owner, "POST", "/snapshots/planted/branches", {"project": "trial"})
    planted = traces(workspace_id, marker)
    others = admin.memories(user_id="bo")
    assert {"passages_passage.lexemes", "operations_storedreply.body", "projects_key.user_id"} <= planted
    assert places(planted) >= {
        *("memories_entry", "memories_naming", "conversations_mark", "documents_chunk", "work_revision", "file"),
        *("work_handoff", "policy_review", "recall_loggedrecall", "consolidation_theme", "transfer_snapshotmemory"),
        "operations_delivery",
    }

    receipt = erase(admin, user_id=f"user-{marker}")

    assert traces(workspace_id, marker) == set()
    assert receipt["counts"].items() >= {"messages": 6, "document_versions": 4, "exports": 3, "keys": 1}.items()
    assert bound.get("/memories", expect=401)["code"] == "invalid_key"
    assert admin.get("/ledger/verify")["intact"]
    with team.inside():
        projection.rebuild(team.project.id)
        assert not Clue.objects.filter(scope_digest=Scope(f"user-{marker}").digest(team.project.id)).exists()
    done(admin, "POST", "/snapshots/planted/restore")
    assert traces(workspace_id, marker) == set()
    assert admin.memories(user_id="bo") == others
    assert f"Bo plays {other}." in texts(admin.search(other, user_id="bo", rerank=False))


def test_an_erased_run_is_nowhere(own_workspace):
    marker = new_marker()
    plant(own_workspace, marker, agent_id="planner", run_id=f"run-{marker}")

    erase(own_workspace.key("admin"), run_id=f"run-{marker}")

    assert traces(own_workspace.project.workspace_id, marker) == set()


def test_a_deleted_project_is_nowhere_and_then_nor_is_its_workspace(own_workspace):
    team = own_workspace
    sibling = Team(own_workspace.workspace)
    marker = new_marker()
    other = new_marker()
    workspace_id = team.project.workspace_id
    owner = sibling.key("owner")
    plant(team, marker, user_id=marker)
    team.key("admin").store(f"All know {marker}.", shared="project")
    owner.put("/documents/notes", {"text": other, "user_id": "u1"})
    owner.store(f"Everyone knows {other}.", shared="workspace")
    key = team.key("owner")

    receipt = key.delete(f"/projects/{team.project.id}", headers={"Idempotency-Key": "k"})

    assert receipt["counts"].items() >= {"projects": 1, "messages": 3}.items()
    assert traces(workspace_id, marker) == set()
    left = {one for one in traces(workspace_id, team.project.id) if not one.startswith("file erasures/")}
    # Usage outlives what it was for, since it may yet be billed.
    assert {one for one in left if not one.startswith("metering_")} == {"audit_auditevent.subject_id"}
    key.get("/memories", expect=401)
    owner.delete(f"/projects/{team.project.id}", expect=404)
    assert owner.get("/ledger/verify")["intact"]
    assert len(owner.search(other, user_id="u1", rerank=False, include=["memories", "documents"])) == 2

    assert "confirm" in owner.delete("/workspace", confirm="another", expect=400)["errors"]
    receipt = owner.delete("/workspace", confirm=team.workspace.upper(), headers={"Idempotency-Key": "k"})

    assert receipt["counts"].items() >= {"workspaces": 1, "memories": 1, "files": 1}.items()
    assert sql("SELECT FROM pg_namespace WHERE nspname = %s", schema_of(workspace_id)).fetch() == []
    assert list(storage.walk(str(workspace_id))) == []
    assert {one for one in places(traces(workspace_id, workspace_id)) if not one.startswith("metering_")} == {"file"}
    assert receipt["id"] in keepwell("erasures", "list")


def test_an_owner_cannot_delete_a_project_of_another_workspace_nor_with_a_bound_key(team, own_workspace):
    own_workspace.key("owner").delete(f"/projects/{team.project.id}", expect=404)
    team.key("owner", user_id="u1").delete(f"/projects/{team.project.id}", expect=403)
    team.key("owner").delete(f"/projects/{uuid4()}", expect=404)
