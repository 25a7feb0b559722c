"""Backups of the newest release's frozen installation, which has a row in every table."""

import hashlib
import json
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from django.conf import settings

from keepwell.core import storage
from keepwell.core.sql import sql
from keepwell.lifecycle.backup import taking
from keepwell.lifecycle.backup.format import fingerprint
from keepwell_platform import folders, services
from keepwell_platform.cli.django_setup import running_database
from keepwell_platform.embedded.locks import lock
from tests.callers import Caller, in_parallel
from tests.commands import keepwell
from tests.installations import installation, outside_database, row_counts
from tests.lifecycle.erasure.planting import done, erase
from tests.lifecycle.transfer.projects import ANA, packed, unpacked
from tests.releases.contents import RELEASES

FROZEN = RELEASES[-1] / "backup.zip"
OWNER = Caller(json.loads(FROZEN.with_name("contents.json").read_text())["key"])


@pytest.fixture(scope="module")
def source(migrated, django_db_blocker, tmp_path_factory):
    """An installation on an outside database, with one workspace, and a backup of it."""
    folder = tmp_path_factory.mktemp("source")
    with django_db_blocker.unblock(), outside_database() as url, installation(folder / "data", url):
        keepwell("restore", FROZEN)
        keepwell("erase", "--workspace", "halden", "--whole", "workspace", "--yes")
        # Applying that deletion again would date its billing anew.
        shutil.rmtree(folder / "data/documents/erasures/workspace")
        keepwell("backup", folder / "backup")
        yield SimpleNamespace(backup=folder / "backup", folder=folder / "data", url=url, state=state())


def state():
    """Every row, index, constraint, trigger and sequence, and every file."""
    found = {
        (schema, table): sql(f"SELECT t::text FROM {schema}.{table} t ORDER BY 1").fetch()
        for schema, table in row_counts()
        if table != "django_migrations"
    }
    for query in (
        "SELECT indexdef FROM pg_indexes",
        "SELECT conrelid::regclass || pg_get_constraintdef(oid) FROM pg_constraint",
        "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal",
        "SELECT nspname::text FROM pg_namespace",
        "SELECT (schemaname, sequencename, last_value)::text FROM pg_sequences WHERE sequencename !~ 'migrations'",
    ):
        found[query] = sorted(sql(query).fetch())
    for path in storage.walk():
        with storage.opened(path) as file:
            found[path] = file.read()
    return found


def altered(backup, folder, change):
    """`change` gets the manifest and the members."""
    members = unpacked(backup.read_bytes())
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    (file := folder / "altered").write_bytes(packed(members | {"manifest.json": json.dumps(manifest)}))
    return file


def workspace(manifest):
    [one] = manifest["workspaces"].values()
    return one


def test_a_round_trip_through_the_embedded_database_keeps_all_and_erases_again(source, tmp_path):
    def make_older(manifest, _):
        # This app's migration makes only indexes.
        workspace(manifest)["migrations"] = [one for one in workspace(manifest)["migrations"] if one[0] != "mem0"]

    with installation(tmp_path / "embedded"), running_database():
        assert fingerprint(settings.SECRET_KEY) != fingerprint((source.folder / "secret_key").read_text())
        said = keepwell("restore", altered(source.backup, tmp_path, make_older), "--keys", "keep")
        assert "lists no erasure made since the backup" in said
        assert state() == source.state
        assert services.secret_key() == (source.folder / "secret_key").read_text()
        keepwell("backup", tmp_path / "back")
        markers = {path for path in storage.walk("erasures/backups") if path not in source.state}
    assert (tmp_path / "back").stat().st_mode & 0o777 == 0o600

    OWNER.store("Came after the backup.", **ANA)
    done(OWNER, "PUT", "/documents/late", {"text": "So did this.", **ANA})
    keepwell("restore", tmp_path / "back", "--replace", "--keys", "keep")
    assert {name: held for name, held in state().items() if name not in markers} == source.state

    receipt = erase(OWNER, user_id="bo")
    said = keepwell("restore", tmp_path / "back", "--replace")
    assert f"Erasure {receipt['id']} came after the backup, and was applied again" in said
    assert OWNER.memories(user_id="bo", status="all") == []
    assert OWNER.get("/ledger/verify")["intact"]


def test_a_backup_is_of_one_moment_whatever_is_written_and_deleted_meanwhile(source, tmp_path, monkeypatch):
    done(OWNER, "PUT", "/documents/brief", {"text": "Gone before it is copied.", **ANA})
    copy_file = taking._copy_file
    copy_schema = taking._copy_schema
    waiting = ["/documents/brief"]

    def delete_first(*arguments):
        if waiting:
            in_parallel(lambda path: OWNER.request("DELETE", path, **ANA), [waiting.pop()])
        return copy_file(*arguments)

    def write_first(*arguments):
        in_parallel(lambda text: OWNER.store(text, **ANA), ["Written meanwhile."])
        return copy_schema(*arguments)

    monkeypatch.setattr(taking, "_copy_file", delete_first)
    monkeypatch.setattr(taking, "_copy_schema", write_first)
    keepwell("backup", tmp_path / "backup")

    held = b"".join(unpacked((tmp_path / "backup").read_bytes()).values())
    assert b"Collects old timetables." in held
    assert b"Gone before" not in held
    assert b"Written meanwhile" not in held
    assert "Written meanwhile." in [one["text"] for one in OWNER.memories(**ANA)]


def test_a_file_that_the_storage_lost_is_named_and_the_rest_is_backed_up(source, tmp_path):
    lost = next(path for path in storage.walk() if "/transfer/" in path)
    (source.folder / "documents" / lost).rename(tmp_path / "aside")
    said = keepwell("backup", tmp_path / "backup", expect=1)
    (tmp_path / "aside").rename(source.folder / "documents" / lost)

    assert f"The storage has lost {lost}" in said
    assert zipfile.is_zipfile(tmp_path / "backup")


def test_a_backup_that_fails_leaves_the_earlier_one_and_no_draft(source, tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    (file := tmp_path / "backup").write_text("earlier")
    monkeypatch.setattr(taking.Writer, "finish", fill_the_disk)

    assert "No space left on device" in keepwell("backup", file, expect=1)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "earlier")
    assert "No such file or directory" in keepwell("backup", tmp_path / "missing" / "backup", expect=1)


def test_an_outside_secret_key_stays_out_of_a_backup_and_must_match(source, tmp_path):
    with installation(source.folder, source.url, KEEPWELL_SECRET_KEY="kept elsewhere"):
        assert "does not hold KEEPWELL_SECRET_KEY" in keepwell("backup", tmp_path / "backup")
        assert "is not the backup's key" in keepwell("restore", source.backup, "--replace", expect=1)
        # These get as far as the next check.
        assert "add --replace" in keepwell("restore", tmp_path / "backup", expect=1)
        assert "add --replace" in keepwell("restore", source.backup, "--other-secret-key", expect=1)

    assert b"kept elsewhere" not in b"".join(unpacked((tmp_path / "backup").read_bytes()).values())
    assert "Set KEEPWELL_SECRET_KEY to that key" in keepwell("restore", tmp_path / "backup", "--replace", expect=1)


def test_a_backup_does_not_make_up_a_secret_key(source, tmp_path, monkeypatch):
    monkeypatch.setenv("KEEPWELL_DATA_DIR", str(tmp_path))

    assert "There is no secret key" in keepwell("backup", tmp_path / "backup", expect=1)


def test_restoring_refuses_a_running_server(source, monkeypatch):
    monkeypatch.setattr("keepwell.lifecycle.backup.restoring._LINGERING_SECONDS", 0.5)
    with lock("up"):
        assert f"running on {folders.data_dir()}" in keepwell("restore", source.backup, "--replace", expect=1)
    with services.connect():
        assert "The database is in use" in keepwell("restore", source.backup, "--replace", expect=1)


def test_restoring_leaves_another_applications_database_alone(source, tmp_path):
    with outside_database() as url, installation(tmp_path, url):
        with services.connect() as database:
            database.execute("CREATE TABLE django_migrations (app text)")

        assert "another Django application" in keepwell("restore", source.backup, "--replace", expect=1)


def rows(table, change):
    """Changes a table of the workspace, with a checksum to match."""

    def apply(manifest, members):
        [name] = [name for name in members if name.endswith(f"/{table}")]
        members[name] = change(members[name])
        workspace(manifest)["tables"][table]["sha256"] = hashlib.sha256(members[name]).hexdigest()

    return apply


def file_at(path):
    def apply(manifest, members):
        members[f"files/{path}"], manifest["files"][path] = b"", hashlib.sha256(b"").hexdigest()

    return apply


def without_workspaces(manifest, _):
    manifest["workspaces"] = {}


KEYS = "tables/public/projects_key"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, _: manifest.update(keepwell_backup=2), "has format 2"),
        (lambda manifest, _: manifest["public"]["migrations"].append(["memories", "9999_x"]), "memories.9999_x"),
        (lambda manifest, _: manifest.pop("public"), "not valid at 'public'"),
        (lambda manifest, _: manifest["public"]["tables"].update({'a"; --': {}}), "not valid at 'public.tables"),
        (lambda _, members: members.pop(KEYS), f"{KEYS} is missing"),
        (lambda _, members: members.update({KEYS: members[KEYS][1:]}), f"{KEYS} does not match its checksum"),
        (lambda _, members: members.update(secret_key=b"other"), "secret_key does not match"),
        (lambda _, members: members.update(padding=bytes(2**27)), "unpacks to more than"),
        (file_at("erasures/../../secret_key"), "not valid at 'files"),
        (file_at("/absolute"), "not valid at 'files"),
        (rows("audit_auditevent", lambda _: b"not a row\n"), "The database refused the backup's ws_"),
        (without_workspaces, "its workspaces are not those that its manifest lists"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(source, tmp_path, change, cause):
    before = state()

    assert cause in keepwell("restore", altered(source.backup, tmp_path, change), "--replace", expect=1)
    assert state() == before


def test_what_is_no_backup_is_refused_before_a_database_is_made(source, tmp_path):
    whole = source.backup.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    cases = {
        b"": "is not a backup",
        whole[:-100]: "is cut short",
        bytes(flipped): "is damaged",
        FROZEN.with_name("archive.zip").read_bytes(): "`keepwell import`",
    }
    with installation(tmp_path / "new"):
        for content, cause in cases.items():
            (tmp_path / "file").write_bytes(content)
            assert cause in keepwell("restore", tmp_path / "file", expect=1)
        assert not folders.cluster_dir().exists()
