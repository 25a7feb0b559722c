"""No export, snapshot, import, branch or restore brings back someone who was erased."""

from uuid import uuid4

import pytest
from django.utils import timezone

from keepwell.core import storage
from keepwell.lifecycle.transfer import capturing
from keepwell.lifecycle.transfer.loading import stages
from keepwell.operations import runner
from keepwell.operations.models import Operation
from tests.callers import Caller, Team, in_parallel, texts
from tests.lifecycle.transfer.projects import ANA, done, export, load, run, unpacked


def work_on(team, operation):
    with team.inside():
        Operation.objects.filter(id=operation["id"]).update(free_at=timezone.now())
        runner.attempt(operation["id"])
    return team.key("owner").get(f"/operations/{operation['id']}")


def erase_ana(team):
    admin = team.key("admin")
    return done(work_on(team, admin.post("/erasures", ANA)))


def stored_text(team):
    found = b""
    for path in storage.walk(f"{storage.folder_of(team.project.workspace_id, team.project.id)}/transfer"):
        with storage.opened(path) as file:
            found += b"".join(unpacked(file.read()).values())
    return found


@pytest.fixture
def both(admin):
    for name in ("ana", "bo"):
        admin.store(f"{name} sings alto.", user_id=name)
    return export(admin)


def test_snapshots_are_rewritten_exports_go_and_an_older_archive_leaves_her_out(source, team, admin):
    load(admin, source.archive)
    run(admin, "/snapshots", {"name": "s"})
    for asked in ({}, ANA, {"user_id": "bo"}):
        run(admin, "/exports", asked)

    erase_ana(team)

    assert [one["user_id"] for one in admin.all("/exports")] == ["bo"]
    assert not any(word in stored_text(team) for word in (b'"ana"', b"ferry", b"Oslo"))
    assert admin.get("/snapshots/s/changes")["results"] == []
    admin.delete("/memories", user_id="bo")
    run(admin, "/snapshots/s/restore")
    result = load(admin, source.archive)
    assert (result["added"], result["left_out"]["erased"]["documents"]) == ({}, 2)
    assert admin.memories(status="all", **ANA) == admin.all("/conversations") == []
    assert texts(admin.memories(user_id="bo")) == ["Bo keeps bees in Tartu."]
    assert admin.get("/ledger/verify")["intact"]


@pytest.mark.parametrize("meanwhile", [False, True])
def test_an_older_archive_does_not_bring_back_what_only_erased_runs_said(team, admin, monkeypatch, meanwhile):
    elsewhere = Team().key("admin")
    elsewhere.say("I live in Tromsø.", "I work at Acme.", run_id="first-run", **ANA)
    elsewhere.say("I live in Tromsø.", run_id="second-run", **ANA)
    elsewhere.say("I work at Acme.", run_id="later", **ANA)
    archive = export(elsewhere)
    load_records = stages.load_records

    def erase_runs(_=None):
        return [done(work_on(team, admin.post("/erasures", {"run_id": id_}))) for id_ in ("first-run", "second-run")]

    if meanwhile:
        monkeypatch.setattr(stages, "load_records", lambda load: in_parallel(erase_runs, [team]) and load_records(load))
    else:
        erase_runs()
    load(admin, archive)

    [kept] = admin.memories(status="all")
    assert ("Acme" in kept["text"], [source["run_id"] for source in kept["sources"]]) == (True, ["later"])
    assert not any(word in b"".join(unpacked(export(admin)).values()) for word in (b"Troms", b"-run"))


def test_a_queued_import_loses_her_from_its_file(team, admin, both, paused):
    operation = admin.post("/archives", both)

    erase_ana(team)

    assert b"ana sings" not in stored_text(team)
    done(work_on(team, operation))
    assert texts(admin.memories()) == ["bo sings alto."]


@pytest.mark.parametrize("job", ["import", "branch", "restore"])
def test_a_job_that_has_its_file_open_does_not_load_her(team, both, monkeypatch, job):
    owner = team.key("owner")
    load_records = stages.load_records
    name = uuid4().hex
    run(owner, "/snapshots", {"name": "s"})
    monkeypatch.setattr(stages, "load_records", lambda load: in_parallel(erase_ana, [team]) and load_records(load))
    path, body = {
        "import": ("/archives", both),
        "branch": ("/snapshots/s/branches", {"project": name}),
        "restore": ("/snapshots/s/restore", None),
    }[job]

    result = run(owner, path, body)

    assert result["left_out"]["erased"]["ledger"] == 1
    reader = Caller(owner.post("/keys", {"project_id": result["project_id"]})["secret"]) if job == "branch" else owner
    assert texts(reader.memories(status="all")) == ["bo sings alto."]
    assert b"ana sings" not in stored_text(team)


@pytest.mark.parametrize(("path", "body"), [("/exports", {}), ("/snapshots", {"name": "s"})])
def test_a_file_that_was_written_before_the_erasure_is_written_again(team, admin, both, monkeypatch, path, body):
    write = capturing.write_archive
    with monkeypatch.context() as patched:
        patched.setattr(capturing, "write_archive", lambda *given: (write(*given), in_parallel(erase_ana, [team]))[0])
        operation = admin.post(path, body)

    assert stored_text(team) == b""
    done(work_on(team, operation))
    assert b"bo sings" in stored_text(team)
    assert b"ana sings" not in stored_text(team)
