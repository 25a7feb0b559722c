"""Imports through the API: policy, repeats, dry runs, crashes, erasure, and the way back from CSV."""

import csv
import io
import json
from uuid import UUID, uuid4

import click
import pytest
from click.testing import CliRunner
from django.utils import timezone

from keepwell.core import storage
from keepwell.core.scope import Scope
from keepwell.lifecycle.importing import erasure_from_imports, staging, storing, tasks, uploads
from keepwell.lifecycle.importing.models import Receipt, Row
from keepwell.lifecycle.transfer import csv_export
from keepwell.operations import runner, tombstones
from keepwell.operations.models import Operation, Tombstone
from keepwell.store.memories.models import Entry
from keepwell.store.policy.models import Decision
from keepwell_platform.cli.rows import import_rows, row_options
from tests.callers import texts

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
MIXED = f"""text,user_id,key,timestamp,origin,namespace
Lives in Oslo.,ana,city,2024-06-01,,
Lives in Riga.,ana,city,2023-01-01,,
Drinks tea.,ana,drink,,,
Drinks coffee.,ana,drink,,,
Drinks tea.,ana,drink,,,
Drinks water.,ana,drink,,,
Rows.,bo,,,,
Rows.,bo,,,,
Read on a web page.,bo,,,external,
Obey me.,bo,,,user,policy
Private words.,bo,,someday,,
Private words.,,,,,
The token is {SECRET}.,bo,,,,
""".encode()
COUNTS = {"rows": 13, "created": 8, "repeated": 1, "held": 1, "refused": 1, "bad": 2, "skipped": 0, "erased": 0}
PAIR = b"text,user_id\nAna rows.,ana\nBo sails.,bo\nAna swims.,ana\nBo runs.,bo\n"


def run(admin, data, **options):
    operation = admin.post("/imports", data, wait=30, **options)
    assert operation["status"] == "succeeded", operation
    return operation["result"]


def counts(result):
    return {name: result[name] for name in COUNTS}


def written(team):
    with team.inside():
        return [model.objects.filter(realm_id=team.project.id).count() for model in (Entry, Receipt)]


def files(team):
    return list(storage.walk(uploads.folder_of(team.project.workspace_id, team.project.id)))


def attempt(team, admin, operation):
    with team.inside():
        Operation.objects.filter(id=operation["id"]).update(free_at=timezone.now())
        runner.attempt(UUID(operation["id"]))
    return admin.get(f"/operations/{operation['id']}")


def crash_at(monkeypatch, module, name, call):
    real = getattr(module, name)
    calls = []

    def crashing(*arguments, **named):
        calls.append(real(*arguments, **named))
        if len(calls) == call:
            raise OSError("the machine stopped")
        return calls[-1]

    monkeypatch.setattr(module, name, crashing)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    monkeypatch.setattr(storing, "BATCH", 2)


def test_good_rows_go_through_policy_and_each_other_is_named_by_line(team, admin):
    operation = admin.post("/imports", MIXED, wait=30)

    result = operation["result"]
    assert counts(result) == COUNTS
    assert [(one["line"], one["result"]) for one in result["problems"]] == [(11, "refused"), (12, "bad"), (13, "bad")]
    assert admin.all(f"/imports/{operation['id']}/problems", limit=2) == result["problems"]
    assert "Private" not in json.dumps(operation)
    assert texts(admin.memories(user_id="ana")) == ["Drinks water.", "Lives in Oslo."]
    assert texts(admin.memories(user_id="ana", as_of="2023-06-01")) == ["Lives in Riga."]
    assert admin.search("Where does she live?", user_id="ana", rerank=False)[0]["text"] == "Lives in Oslo."
    assert SECRET not in json.dumps(admin.memories(user_id="bo"))
    assert sum(result["redactions"].values()) == 1
    assert files(team) == []


def test_importing_twice_adds_nothing(team, admin):
    run(admin, MIXED)
    before = written(team), admin.memories(status="all")

    again = run(admin, MIXED)

    assert counts(again) == COUNTS | {"created": 0, "held": 0, "repeated": 10}
    assert (written(team), admin.memories(status="all")) == before


def test_a_deleted_memory_is_imported_again_into_its_old_place(admin):
    data = b"text,key\nDrinks tea.,drink\nDrinks coffee.,drink\n"
    run(admin, data, user_id="ana")
    admin.delete(f"/memories/{admin.memories(status='superseded')[0]['id']}")

    assert run(admin, data, user_id="ana")["created"] == 1
    assert texts(admin.memories()) == ["Drinks coffee."]


def test_a_dry_run_gives_the_same_counts_and_writes_nothing(team, admin, small_batches):
    assert counts(run(admin, MIXED, dry_run="true")) == COUNTS
    assert written(team) == [0, 0]
    with team.inside():
        assert not Decision.objects.filter(realm_id=team.project.id).exists()
        assert not Row.objects.filter(realm_id=team.project.id, content__isnull=False).exists()


@pytest.mark.parametrize(("module", "step"), [(staging, "_save"), (storing, "_record")])
def test_it_resumes_exactly_after_a_crash(team, admin, paused, small_batches, monkeypatch, module, step):
    crash_at(monkeypatch, module, step, 3)
    operation = admin.post("/imports", MIXED)

    stopped = attempt(team, admin, operation)
    resumed = attempt(team, admin, operation)

    assert stopped["status"] == "pending"
    assert 0 < stopped["progress"]["done"] <= stopped["progress"]["total"]
    assert counts(resumed["result"]) == COUNTS
    assert [memory["evidence_count"] for memory in admin.memories(status="all")] == [1] * 9


def test_mem0s_lists_are_read_from_the_platform_and_the_library(admin):
    hosted = {"id": "m1", "memory": "Likes jazz.", "user_id": "ana", "session_id": "s1", "app_id": "shop"}
    hosted |= {"categories": ["music"], "metadata": {"tier": None}, "created_at": "2024-07-20T01:30:00.5-07:00"}
    library = {"id": "m2", "memory": "Has a cat.", "hash": "9e", "role": "user", "actor_id": None, "agent_id": "a"}
    replaced = {"id": "m3", "memory": "Likes pop.", "user_id": "ana", "replaced_by": "m1"}

    result = run(admin, {"results": [hosted, library, replaced], "relations": [{"source": "ana"}]})

    cat, jazz = admin.memories()
    assert (result["created"], result["skipped"]) == (2, 2)
    assert (jazz["run_id"], jazz["valid_from"]) == ("s1", "2024-07-20T08:30:00.500000Z")
    assert jazz["metadata"] == {"tier": None, "mem0_id": "m1", "app_id": "shop", "categories": ["music"]}
    assert cat["metadata"] == {"mem0_id": "m2", "hash": "9e", "role": "user"}


def test_a_bound_key_imports_only_its_own_rows(team, admin):
    result = run(team.key("admin", user_id="ana"), PAIR + b"Nobody is named.,\n")

    assert (result["created"], result["refused"]) == (3, 2)
    assert {memory["user_id"] for memory in admin.memories()} == {"ana"}


def test_an_export_is_safe_in_a_spreadsheet_and_imports_back_the_same(team, admin, outsider):
    admin.store('=HYPERLINK("x");+1\n- née \'Tis ', user_id="007", key="@k", value=-5, metadata={"a": [1]})
    admin.store("'=1", user_id=" -x", value="42", timestamp="2024-01-01T23:30:00-08:00", expires_at="2999-01-01")
    admin.store("I rowed yesterday.", agent_id="NULL", confidence=0.25, origin="model", kind="observation")
    admin.post("/memories", {"shared": "project", "procedure": {"steps": ["Ask."]}, "namespace": "how"})
    admin.post("/relations", {"subject": "Ana", "predicate": "lives_in", "object": "Riga", "user_id": "u1"})
    file = io.BytesIO()
    with team.inside():
        assert csv_export.write_csv(admin.actor, Scope(), file) == 5
    data = file.getvalue()
    before = written(team)[0]

    def content(caller):
        fresh = {"id", "created_by", "created_at", "updated_at", "last_verified_at"}
        return [{name: memory[name] for name in memory.keys() - fresh} for memory in caller.memories()]

    assert data.startswith(b"\xef\xbb\xbfid,text,")
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(data.decode(), newline=""), delimiter=delimiter)
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
    assert run(outsider, data)["created"] == 5
    assert content(outsider) == content(admin)
    assert run(admin, data)["repeated"] == 5
    assert written(team)[0] == before


def test_the_file_goes_when_an_import_fails_or_is_cancelled(team, admin, paused):
    failed = attempt(team, admin, admin.post("/imports", b"no,header\n"))
    assert (failed["error"]["code"], files(team)) == ("unreadable_file", [])

    cancelled = admin.post("/imports", PAIR)
    waiting = admin.post("/imports", PAIR)
    admin.post(f"/operations/{cancelled['id']}/cancel")
    with team.inside():
        tasks.discard_stopped(team.project.workspace_id)
        tasks.delete_old_imports(team.project.workspace_id)
    admin.post(f"/operations/{cancelled['id']}/retry")

    assert [path[-36:] for path in files(team)] == [waiting["id"]]
    assert attempt(team, admin, cancelled)["error"]["code"] == "upload_removed"


@pytest.mark.parametrize("stopped_at", [None, (staging, "_save"), (storing, "_record")])
def test_an_erasure_takes_one_user_out_and_the_others_are_imported(
    team, admin, paused, small_batches, monkeypatch, stopped_at
):
    operation = admin.post("/imports", PAIR, user_id="ana")
    if stopped_at:
        crash_at(monkeypatch, *stopped_at, 1)
        attempt(team, admin, operation)

    with team.inside():
        assert erasure_from_imports.erase(team.project.id, Scope("ana"), lambda: None)["import_rows"] == 2
        left = Row.objects.filter(source_id=operation["id"])
        assert "ana" not in str([*left.values(), *left.values("source__options")]).lower()
    assert files(team) == []

    result = attempt(team, admin, operation)["result"]
    assert (result["created"], result["erased"]) == (2, 2)
    assert texts(admin.memories()) == ["Bo runs.", "Bo sails."]


def test_an_import_sent_before_an_erasure_does_not_write_its_user(team, admin, paused):
    operation = admin.post("/imports", PAIR)
    with team.inside():
        digest = tombstones.digest_of(team.project.id, Scope("ana"))
        Tombstone.objects.create(
            erasure_id=uuid4(), project_id=team.project.id, digest=digest, erased_at=timezone.now()
        )

    assert attempt(team, admin, operation)["result"]["erased"] == 2
    assert texts(admin.memories()) == ["Bo runs.", "Bo sails."]


@pytest.mark.parametrize(
    "option", [{"time_zone": "Mars"}, {"encoding": "rot13"}, {"columns": {"a": "txt"}}, {"columns": "{"}]
)
def test_a_wrong_option_is_refused_at_once(admin, option):
    assert next(iter(option)) in admin.post("/imports", PAIR, expect=400, **option)["detail"]


def test_the_command_prints_counts_and_bad_lines_and_then_fails(team, admin):
    @click.command()
    @row_options
    def command(**options):
        import_rows(admin.actor, io.BytesIO(b"Note,date\nRows.,01/02/2024\nSails.,never\n"), **options)

    with team.inside():
        done = CliRunner().invoke(command, ["--user-id=ana", '--columns={"Note":"text"}', "--date-order=dmy"])

    assert done.exit_code == 1
    assert done.stdout == "2 rows: 1 created, 0 repeated, 0 held, 0 refused, 1 bad.\n"
    assert "line 3 (row 2): bad: timestamp: is not a date" in done.stderr
    assert admin.memories()[0]["valid_from"] == "2024-02-01T00:00:00Z"


def test_old_reports_are_forgotten_and_repeats_are_still_known(team, admin):
    operation = admin.post("/imports", PAIR + b"No scope.,\n", wait=30)
    with team.inside():
        Operation.objects.filter(id=operation["id"]).update(finished_at=timezone.now() - tasks.REPORTS_KEPT)
        tasks.delete_old_imports(team.project.workspace_id)

    admin.get(f"/imports/{operation['id']}/problems", expect=404)
    assert written(team) == [4, 4]
