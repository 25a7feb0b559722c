"""An archive carries a project, or one user, to another server."""

import hashlib
import io
import json
import tracemalloc
from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from keepwell.core import storage
from keepwell.core.errors import Unavailable
from keepwell.core.files import Incoming
from keepwell.lifecycle.erasure import tables
from keepwell.lifecycle.transfer import dumping, files, imports
from keepwell.lifecycle.transfer.loading import load as loading
from keepwell.lifecycle.transfer.loading.vectors import Vectors
from keepwell.lifecycle.transfer.models import StoredFile
from keepwell.lifecycle.transfer.records import PARTS, MemoryRecord
from keepwell.operations import runner
from keepwell.operations.models import Operation
from keepwell.store.memories.state import State
from keepwell.writing.consolidation.models import Watermark
from keepwell.writing.consolidation.tasks import consolidate_quiet_scopes
from keepwell.writing.conversations import removal
from keepwell.writing.conversations.models import Message
from tests.callers import Team, in_parallel, texts
from tests.commands import keepwell
from tests.lifecycle.transfer.projects import (
    ANA,
    CHAT,
    FIXTURE,
    SECRET,
    UNNAMED,
    answers,
    by_lineage,
    export,
    load,
    packed,
    run,
    unpacked,
)


def test_another_server_gives_the_same_answers_with_the_same_ids(source, own_workspace, settings):
    settings.SECRET_KEY = "another server's secret"
    admin = own_workspace.key("admin")

    first = load(admin, source.archive)

    assert answers(admin, source.half_way) == source.answers
    assert first["left_out"] == first["known"] == {}
    assert set(first["added"]) == {part.name for part in PARTS}
    checked = admin.get("/ledger/verify")
    assert checked["intact"]
    history = admin.all(f"/memories/{source.answers['memories'][0]['id']}/history")
    assert history[0]["imported_by"]["key_id"] == str(admin.actor.key_id)

    again = load(admin, source.archive)
    assert (again["added"], again["left_out"]) == ({}, {})
    assert not any(run(admin, "/consolidations", ANA)["counts"].values())
    assert admin.say(*CHAT, conversation_id="c", **ANA)["result"]["stored"] == 0
    assert admin.say(*UNNAMED, {"role": "user", "content": "Thanks."}, infer=False, **ANA)["result"]["stored"] == 1
    assert admin.get("/ledger/verify") == checked
    for review in admin.all("/reviews"):
        admin.post(f"/reviews/{review['id']}/approve")
    assert {"Takes tea with honey.", "The hotel has a pool."} <= set(texts(admin.memories()))


def test_a_copy_in_the_same_workspace_gets_ids_of_its_own_and_can_come_home(source, admin):
    load(admin, source.archive)

    found = answers(admin, source.half_way)
    assert by_lineage(found) == by_lineage(source.answers)
    assert {one["id"] for one in found["memories"]}.isdisjoint(one["id"] for one in source.answers["memories"])
    assert load(source.admin, export(admin))["added"] == {}


def test_one_users_archive_joins_a_project_in_use(source, team, admin):
    archive = export(source.team.key("admin", **ANA))
    assert b"Tartu" not in b"".join(unpacked(archive).values())
    admin.store("Lives in Cork.", key="city", timestamp="2025-01-01", **ANA)
    admin.say("The kettle is broken.", conversation_id="c", infer=False, **ANA)

    result = load(team.key("admin", **ANA), archive)

    assert result["left_out"] == {}
    cities = {
        year: texts(one for one in admin.memories(as_of=f"{year}-07-01") if one["key"]) for year in (2021, 2024, 2025)
    }
    assert cities == {2021: ["Lives in Oslo."], 2024: ["Lives in Ghent."], 2025: ["Lives in Cork."]}
    assert admin.get("/conversations/c", **ANA)["messages"] == 1 + len(CHAT)
    assert admin.get("/ledger/verify")["intact"]
    assert load(admin, archive)["added"] == {}


def test_a_project_in_use_keeps_its_rules_and_applies_them(source, admin):
    rules = [{"name": "no-notes", "match": {"namespace": "notes"}, "effect": "refuse"}]
    admin.put("/policy", {"rules": rules})
    admin.store("Was here first.")

    left_out = load(admin, source.archive)["left_out"]

    conflicting = {"settings": 1, "rules": 2, "reviews": 1, "feedback": 1}
    assert left_out == {"refused": {"ledger": 1}, "conflicting": conflicting}
    assert admin.get("/policy")["version"] == 1
    assert "notes" not in {one["namespace"] for one in admin.memories()}


def test_a_later_archive_brings_only_what_is_new(admin, outsider):
    memory = admin.store("Drives a Saab.")
    run(admin, "/documents/d", {"text": "First draft.", "user_id": "u1"}, "PUT")
    older = export(admin)
    load(outsider, older)
    admin.patch(f"/memories/{memory['id']}", {"text": "Drives a Volvo."})
    run(admin, "/documents/d", {"text": "Second draft.", "user_id": "u1"}, "PUT")

    assert load(outsider, export(admin))["added"] == {"ledger": 1, "documents": 1}
    assert load(outsider, older)["added"] == {}
    assert texts(outsider.search("draft", include=["memories", "documents"])) == ["Drives a Volvo.", "Second draft."]


def test_a_message_whose_text_was_forgotten_is_still_known_by_its_id(team, admin, outsider):
    said = {"role": "user", "content": "I row on Sundays.", "id": "m1"}
    admin.say(said, conversation_id="c", infer=False)
    with team.inside():
        kept = Message.objects.filter(realm_id=team.project.id)
        removal.forget(kept.get().scope_digest, kept)

    load(outsider, export(admin))

    assert outsider.say(said, conversation_id="c", infer=False)["result"]["stored"] == 0


def test_an_import_that_stops_half_way_goes_on_from_there(source, team, admin, paused, monkeypatch):
    monkeypatch.setattr(loading, "_BATCH_BYTES", 4000)
    store = Vectors.store
    calls = []

    def failing(vectors, searchables):
        calls.append(None)
        if len(calls) == 7:
            raise Unavailable("The database went away.")
        store(vectors, searchables)

    monkeypatch.setattr(Vectors, "store", failing)
    operation_id = admin.post("/archives", source.archive)["id"]
    with team.inside():
        runner.attempt(operation_id)
        progress = admin.get(f"/operations/{operation_id}")["progress"]
        assert progress["stage"] == "ledger"
        assert 0 < progress["done"] < progress["total"]
        consolidate_quiet_scopes(team.project, float("inf"))
        assert not Watermark.objects.filter(realm_id=team.project.id).exists()
        Operation.objects.filter(id=operation_id).update(free_at=timezone.now())
        runner.attempt(operation_id)

    result = admin.get(f"/operations/{operation_id}")["result"]
    assert (result["added"]["ledger"], result["known"]) == (progress["total"], {})
    assert by_lineage(admin.memories(status="all")) == by_lineage(source.answers["memories"])
    assert not list(storage.walk(f"{storage.folder_of(team.project.workspace_id, team.project.id)}/transfer"))


def test_an_export_is_of_one_moment_while_writes_go_on(admin, monkeypatch):
    admin.store("Was there before.")
    settings = dumping._settings

    def interrupted(project):
        in_parallel(admin.store, ["Came meanwhile."])
        return settings(project)

    monkeypatch.setattr(dumping, "_settings", interrupted)
    text = b"".join(unpacked(export(admin)).values())

    assert len(admin.memories()) == 2
    assert b"Was there before." in text
    assert b"meanwhile" not in text


def test_a_new_table_of_users_records_must_be_archived_or_named_here():
    archived = "memories.Memory policy.Review consolidation.Theme feedback.Feedback work.Work work.Handoff"
    archived += " conversations.Conversation conversations.Message documents.Document documents.Version"
    left_behind = "operations.Operation operations.Delivery policy.Decision recall.LoggedRecall consolidation.Watched"
    left_behind += " importing.Row importing.Receipt transfer.StoredFile transfer.SnapshotMemory"
    left_behind += " evaluation.SavedCase evaluation.Expectation evaluation.Failure"

    assert {table._meta.label for table in tables.scoped()} == {*archived.split(), *left_behind.split()}


def test_an_archive_holds_no_secret_and_can_be_read_by_a_person(source):
    parts = unpacked(source.archive)

    assert SECRET.encode() not in b"".join(parts.values())
    assert "café" in parts["memories.jsonl"].decode()
    assert b"bicycle" not in parts["memories.jsonl"]
    assert set(State.model_fields) - set(MemoryRecord.model_fields) == {"scope"}


def test_an_archive_of_format_1_still_opens(admin):
    counts = json.loads(unpacked(FIXTURE.read_bytes())["manifest.json"])["files"]
    assert all(part["records"] for part in counts.values())

    result = load(admin, FIXTURE.read_bytes())

    # The deleted memory and the erased one are only on the ledger.
    expected = {name.removesuffix(".jsonl"): part["records"] for name, part in counts.items()}
    assert result["added"] == expected | {"memories": expected["memories"] + 2}
    assert "Lives in Oslo." in texts(admin.memories(as_of="2021-01-01", **ANA))
    assert texts(admin.search("ferry", include=["documents"], **ANA)) == ["The last ferry leaves at 19:15."]


def test_exports_are_listed_downloaded_deleted_and_expire(team, admin):
    admin.store("=Keeps goats.")
    sheet, archive = (run(admin, "/exports", {"format": kind})["export_id"] for kind in ("csv", "archive"))
    listed = admin.all("/exports")
    data = admin.request("GET", f"/exports/{sheet}/file").getvalue()

    assert [one["id"] for one in listed] == [archive, sheet]
    assert (listed[1]["sha256"], listed[1]["counts"]) == (hashlib.sha256(data).hexdigest(), {"memories": 1})
    admin.delete(f"/exports/{sheet}")
    folder = storage.folder_of(team.project.workspace_id, team.project.id)
    storage.save(f"{folder}/transfer/left-by-a-crash", io.BytesIO(b"x"))
    with team.inside():
        StoredFile.objects.filter(id=archive).update(expires_at=timezone.now() - timedelta(seconds=1))
        admin.get(f"/exports/{archive}", expect=404)
        files.remove_expired(team.project.workspace_id)
    assert not list(storage.walk(folder))


def test_what_a_workspace_shares_is_for_its_owners_to_move(far_away, own_workspace):
    team = Team(far_away)
    owner = team.key("owner")
    admin = team.key("admin")
    owner.store("The office shuts at six.", shared="workspace")

    assert b"office" not in b"".join(unpacked(export(owner)).values()) + export(owner, format="csv")
    admin.post("/exports", {"include_workspace": True}, expect=403)
    archive = export(owner, include_workspace=True)
    assert [one["includes_workspace"] for one in admin.all("/exports")] == [False, False]
    assert own_workspace.key("admin").post("/archives", archive, wait=1)["error"]["code"] == "role_too_low"
    load(own_workspace.key("owner"), archive)
    assert texts(Team(own_workspace.workspace).key().search("office")) == ["The office shuts at six."]


def test_the_commands_move_a_project(team, admin, tmp_path):
    admin.store("Plays the oboe.")
    here, there = (("--workspace", "acme", "--project", name) for name in (team.project.name, uuid4().hex))
    for name in ("all.zip", "all.csv"):
        keepwell("export", tmp_path / name, *here)

    assert keepwell("import", tmp_path / "all.zip", *there, "--create").startswith("Added ledger 1, memories 1.")
    assert keepwell("import", tmp_path / "all.zip", *there).startswith("Added nothing.")
    assert "0 created" in keepwell("import", tmp_path / "all.csv", *there)
    assert "is for rows" in keepwell("import", tmp_path / "all.zip", *there, "--dry-run", expect=2)
    assert admin.all("/exports") == []


def multiplied(archive, count):
    """Its one memory many times over, with one text so that there is nothing to embed."""
    parts = unpacked(archive)
    manifest = json.loads(parts["manifest.json"])
    memory_id = json.loads(parts["memories.jsonl"])["id"].encode()
    lines = b"".join(parts["ledger.jsonl"].replace(memory_id, str(uuid4()).encode()) for _ in range(count))
    manifest["files"]["ledger.jsonl"] = {"records": count, "sha256": hashlib.sha256(lines).hexdigest()}
    return packed(parts | {"ledger.jsonl": lines, "manifest.json": json.dumps(manifest)})


def test_four_times_the_memories_take_no_more_memory(admin, monkeypatch):
    for module, name in ((loading, "BATCH"), (dumping, "_BATCH")):
        monkeypatch.setattr(module, name, 10)
    admin.store("Hums in the lift.", metadata={"padding": uuid4().hex * 100})
    seed = export(admin)

    def peaks(count):
        team = Team()
        upload = Incoming(io.BytesIO(multiplied(seed, count)))
        caller = team.key("admin")
        found = []
        for step in (lambda: imports.start(caller.actor, upload), lambda: run(caller, "/exports")):
            with team.inside():
                tracemalloc.start()
                step()
                found.append(tracemalloc.get_traced_memory()[1])
                tracemalloc.stop()
        assert caller.all("/exports")[0]["counts"]["memories"] == count
        return found

    for small, large in zip(peaks(30), peaks(120), strict=True):
        # Keeping each memory's line alone would take 4,000 bytes.
        assert (large - small) / 90 < 2000
