"""A restore lets nobody back in, and a killed one leaves no copy that an erasure misses."""

import shutil
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test import Client

from keepwell.core import storage
from keepwell.lifecycle.backup import restoring
from keepwell.lifecycle.erasure import reapplying_erasures, restore_leftovers, revocation_list
from keepwell.operations.models import Delivery, Operation
from keepwell.workspaces.accounts import members, people
from keepwell.workspaces.accounts.models import Membership
from keepwell.workspaces.tenants.context import in_workspace
from tests.callers import Caller
from tests.commands import keepwell
from tests.installations import installation, outside_database
from tests.lifecycle.backup.test_backup import FROZEN, OWNER
from tests.lifecycle.erasure.planting import erase, new_marker
from tests.lifecycle.erasure.searching import traces
from tests.lifecycle.transfer.projects import run


@pytest.fixture(scope="module")
def story(migrated, django_db_blocker, tmp_path_factory):
    """A backup, after which access of every kind was taken away."""
    folder = tmp_path_factory.mktemp("access")
    with django_db_blocker.unblock(), outside_database() as url, installation(folder / "data", url):
        keepwell("restore", FROZEN)
        keepwell("erase", "--workspace", "halden", "--whole", "workspace", "--yes")
        made = {name: OWNER.post("/keys", {}) for name in ("revoked", "rotated", "untouched")}
        teammate = OWNER.post("/keys", {"user_id": "ana", "name": "unmarked", "teammate": True})
        made["erased"] = OWNER.post("/keys", {"user_id": "eve"})
        made["signed out"] = OWNER.post("/keys/short-lived", {"user_id": "ana"})
        operator = members.operator_in(OWNER.actor.workspace_id)
        staff = {name: people.ensure(f"{name}@example.com") for name in ("gone", "lowered", "raised")}
        for name, person in staff.items():
            members.add(operator, person, "viewer" if name == "raised" else "admin")
        (browser := Client()).force_login(staff["raised"])
        hooks = [
            OWNER.post("/webhooks", {"url": f"https://{name}.example.com/", "events": ["memory.created"], "name": name})
            for name in ("deleted", "moved", "renamed")
        ]
        invitation = OWNER.post("/invitations", {"email": "late@example.com", "role": "admin"})
        keepwell("backup", folder / "backup")

        OWNER.delete(f"/keys/{made['revoked']['id']}")
        OWNER.post(f"/keys/{made['rotated']['id']}/rotate", {"overlap_seconds": 0})
        OWNER.delete(f"/keys/short-lived/{made['signed out']['id']}")
        OWNER.patch(f"/keys/{teammate['id']}", {"teammate": False})
        erase(OWNER, user_id="eve")
        members.remove(operator, staff["gone"].id)
        members.change_role(operator, staff["lowered"].id, "viewer")
        members.change_role(operator, staff["raised"].id, "owner")
        OWNER.delete(f"/invitations/{invitation['id']}")
        OWNER.delete(f"/webhooks/{hooks[0]['id']}")
        OWNER.patch(f"/webhooks/{hooks[1]['id']}", {"url": "https://elsewhere.example.com/"})
        OWNER.patch(f"/webhooks/{hooks[2]['id']}", {"name": "Renamed"})
        keys = {name: Caller(one["secret"]) for name, one in made.items()}
        lists = folder / "data/documents/erasures"
        yield SimpleNamespace(backup=folder / "backup", lists=lists, keys=keys, browser=browser)


def working(story):
    return [
        name for name, key in story.keys.items() if key.request("GET", "/memories", user_id="ana").status_code != 401
    ]


def assert_shut_out(story):
    assert working(story) == ["untouched"]
    assert [one["teammate"] for one in OWNER.all("/keys") if one["name"] == "unmarked"] == [False]
    roles = dict(Membership.objects.values_list("person__email", "role"))
    assert roles == {"irena@example.com": "owner", "lowered@example.com": "viewer", "raised@example.com": "viewer"}
    assert "late@example.com" not in [one["email"] for one in OWNER.all("/invitations")]
    hooks = {one["name"]: one["enabled"] for one in OWNER.all("/webhooks") if one["name"]}
    assert hooks == {"moved": False, "renamed": True}
    assert not story.browser.session.load()


def test_the_database_that_is_replaced_tells_of_revocations_that_were_never_listed(story):
    shutil.rmtree(story.lists / "access")

    said = keepwell("restore", story.backup, "--replace")

    assert "Applied again: key.revoked" in said
    assert_shut_out(story)
    assert "Applied again" not in keepwell("erasures", "reapply")


def test_a_new_storage_needs_the_old_lists_or_a_word_on_the_keys(story, tmp_path):
    with outside_database() as url, installation(tmp_path, url):
        assert "--keys revoke" in keepwell("restore", story.backup, expect=1)

        keepwell("restore", story.backup, "--keys", "revoke")
        assert working(story) == []
        assert "--keys revoke" in keepwell("restore", story.backup, "--replace", expect=1)

        shutil.copytree(story.lists, tmp_path / "documents/erasures", dirs_exist_ok=True)
        keepwell("restore", story.backup, "--replace")
        assert_shut_out(story)


def test_a_revocation_that_the_storage_missed_is_listed_later_and_a_damaged_one_is_named(story, monkeypatch):
    key = OWNER.post("/keys", {})
    workspace_id = OWNER.actor.workspace_id
    folder = story.lists / f"access/{workspace_id}"
    before = set(folder.iterdir())
    with monkeypatch.context() as away:
        away.setattr(storage, "save", lambda *_: 1 / 0)
        OWNER.delete(f"/keys/{key['id']}")
    Caller(key["secret"]).get("/memories", expect=401)
    (damaged := folder / "damaged.json").write_text("{")

    assert "damaged.json: This record of a revocation is damaged" in keepwell("erasures", "reapply", expect=1)

    damaged.unlink()
    [listed] = set(folder.iterdir()) - before
    assert str(revocation_list.Revocation.model_validate_json(listed.read_text()).subject_id) == key["id"]


def test_the_copies_that_a_killed_restore_leaves_go_with_the_next_erasure_or_start(story, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(restore_leftovers, "drop", lambda: None)
        killed.setattr(restoring, "_swap", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            keepwell("restore", story.backup, "--replace")
    assert len(restore_leftovers.schemas("restoring_.*")) == 1

    erase(OWNER, user_id="ana")

    assert restore_leftovers.schemas("restoring_.*") == []
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE SCHEMA replaced_ws_{'0' * 32}")
    (orphan := story.lists.with_name("00000000-0000-0000-0000-000000000000")).mkdir()
    (orphan / "original").write_text("Of a workspace that the restore replaced.")

    reapplying_erasures.reapply_at_start()

    assert (restore_leftovers.schemas("replaced_.*"), list(orphan.iterdir())) == ([], [])


def test_a_user_who_is_only_in_a_restored_snapshot_is_erased_again(story, tmp_path):
    marker = new_marker()
    workspace_id = OWNER.actor.workspace_id
    OWNER.say(f"Call me {marker}.", user_id="fay", conversation_id="c", infer=False)
    run(OWNER, "/snapshots", {"name": "with-fay"})
    run(OWNER, "/exports", {})
    OWNER.delete("/conversations/c", user_id="fay")
    with in_workspace(workspace_id):
        Operation.objects.filter(user_id="fay").delete()
        Delivery.objects.filter(user_id="fay").delete()
    keepwell("backup", tmp_path / "backup")
    erase(OWNER, user_id="fay")

    keepwell("restore", tmp_path / "backup", "--replace")

    assert traces(workspace_id, marker) == set()
    assert OWNER.get("/snapshots/with-fay")["status"] == "ready"
