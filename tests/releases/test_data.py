"""Each release's backup restores and serves all that it held, and its archive imports."""

import json
from uuid import uuid4

import pytest

from keepwell.core import storage
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.interfaces.webhooks.signing import headers_for
from keepwell.operations import runner
from keepwell.operations.models import OPEN, Operation
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.workspaces.tenants.migrating import is_migrated
from tests.callers import Caller, Team, texts
from tests.commands import keepwell
from tests.installations import installation, outside_database
from tests.lifecycle.transfer.projects import ANA, load, unpacked
from tests.releases import contents


@pytest.fixture(scope="module", params=contents.RELEASES, ids=lambda release: release.name)
def release(request, migrated, django_db_blocker, tmp_path_factory):
    with (
        django_db_blocker.unblock(),
        outside_database() as url,
        installation(tmp_path_factory.mktemp("release"), url),
    ):
        keepwell("restore", request.param / "backup.zip")
        yield request.param


@pytest.fixture
def frozen(release):
    return json.loads((release / "contents.json").read_text())


@pytest.fixture
def owner(frozen):
    return Caller(frozen["key"])


def test_the_backup_has_a_row_in_every_table_and_restores_whole(release):
    manifest = json.loads(unpacked((release / "backup.zip").read_bytes())["manifest.json"])
    schemas = [manifest["public"], *manifest["workspaces"].values()]
    held = [(name, table["rows"]) for schema in schemas for name, table in schema["tables"].items()]

    assert {name for name, rows in held if rows} == {name for name, _ in held}
    assert not contents.empty_tables() & {name for name, _ in held}
    assert set(storage.walk()) == set(manifest["files"])
    assert is_migrated()
    assert "fernway (shared): intact, 1 entries" in keepwell("verify")


def test_it_serves_what_it_served_when_it_was_frozen(frozen, owner):
    for path, reply in frozen["replies"].items():
        assert contents.as_far_as(reply, contents.read(owner, path)) == reply, path
    assert {path: contents.digest(owner, path) for path in frozen["files"]} == frozen["files"]


@pytest.mark.parametrize("strategy", ["semantic", "lexical"])
@pytest.mark.parametrize(
    ("kind", "query", "found"),
    [
        ("memories", "old timetables", "Collects old timetables."),
        ("messages", "trains to the coast", "Which trains go from Ghent to the coast on Sundays?"),
        ("documents", "last ferry", "The last ferry leaves at 19:15."),
    ],
)
def test_search_finds_it(owner, strategy, kind, query, found):
    assert found in texts(owner.search(query, include=[kind], strategies=[strategy], rerank=False, limit=3, **ANA))


def test_its_secret_key_opens_what_was_encrypted(owner):
    with in_workspace(owner.actor.workspace_id):
        [endpoint] = Endpoint.objects.all()

    assert headers_for(endpoint, uuid4(), "{}")


def test_its_archive_imports(release, frozen):
    admin = Team("halden").key("admin")

    load(admin, (release / "archive.zip").read_bytes())

    memories = frozen["replies"][contents.MEMORIES]["results"]
    own = [one for one in memories if one["shared"] != "workspace"]
    assert texts(admin.memories(status="all")) == texts(own)
    assert {path: contents.digest(admin, path) for path in frozen["files"]} == frozen["files"]
    assert admin.get("/ledger/verify")["intact"]


def test_its_unfinished_jobs_finish_and_its_snapshot_opens(owner):
    with in_workspace(owner.actor.workspace_id):
        for operation in list(Operation.objects.filter(status__in=OPEN)):
            runner.attempt(operation.id)

    said = texts(owner.memories(user_id="dag"))
    assert "Keeps a canoe." in said
    assert any("Bergen" in text for text in said)
    assert owner.post("/snapshots/spring/restore", wait=30)["status"] == "succeeded"
    assert owner.memories(user_id="dag") == []
    assert owner.get("/ledger/verify")["intact"]
