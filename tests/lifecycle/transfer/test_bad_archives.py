"""An archive is untrusted: what is damaged or out of bounds is refused before anything is written."""

import contextlib
import io
import json
import tempfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.lifecycle.transfer import archive as archives
from keepwell.lifecycle.transfer.models import StoredFile
from keepwell.writing.conversations.models import Conversation
from tests.callers import texts
from tests.lifecycle.transfer.projects import ANA, FIXTURE, SECRET, export, load, packed, rewritten, unpacked


def changed(archive, name, change):
    parts = unpacked(archive)
    name = next(one for one in parts if one.startswith(name))
    return packed(parts | {name: change(parts[name])})


def flipped(archive):
    """One bit of the first file's data."""
    return archive[:80] + bytes([archive[80] ^ 1]) + archive[81:]


CASES = {
    "empty": (lambda _: b"", "not an archive"),
    "truncated": (lambda whole: whole[:-100], "cut short"),
    "a flipped bit": (flipped, "originals/"),
    "another zip": (lambda _: packed({"a.txt": "a"}), "no readable manifest.json"),
    "newer": (lambda a: changed(a, "manifest", lambda _: b'{"keepwell_archive": 2, "x": 1}'), "has format 2"),
    "altered": (lambda a: changed(a, "ledger", lambda d: d.replace(b"Oslo", b"Rome")), "ledger.jsonl does not match"),
    "a line short": (lambda a: changed(a, "work", lambda d: d.split(b"\n", 1)[1]), "work.jsonl does not match"),
    "another original": (lambda a: changed(a, "originals", bytes.upper), "does not match its checksum"),
    "an extra file": (lambda a: packed(unpacked(a) | {"../outside": b"x"}), "exactly the files"),
    "packed too tightly": (lambda a: changed(a, "handoffs", lambda _: b" " * 30_000_000), "unpacks to"),
    "bzip2": (lambda a: packed(unpacked(a), method=zipfile.ZIP_BZIP2), "stored or deflated"),
    "not JSON": (lambda a: rewritten(a, '"goal"', "goal"), "work.jsonl, line 1: is not valid JSON"),
    "an unknown field": (lambda a: rewritten(a, '"closed"', '"shut"'), "shut: is not a known field"),
    "a null byte": (lambda a: rewritten(a, "Oslo", r"\u0000"), "U+0000"),
    "no scope": (lambda a: rewritten(a, '"user_id":"bo",', ""), "Name at least one"),
    "from the future": (lambda a: rewritten(a, '"recorded_at":"20', '"recorded_at":"30'), "is in the future"),
    "a removal": (lambda a: rewritten(a, '"action":"deleted"', '"action":"erased"'), "own ledger"),
    "a bad setting": (lambda a: rewritten(a, '"recall_log_days":3', '"recall_log_days":-1'), "recall_log_days"),
    "no reward": (lambda a: rewritten(a, '"helpful"', '"outcome"'), "feedback.jsonl, line 1: "),
    "the workspace's": (lambda a: rewritten(a, '"user_id":"bo"', '"shared":"workspace"'), "role owner"),
}


@pytest.mark.parametrize(("spoil", "cause"), CASES.values(), ids=CASES)
def test_a_bad_archive_is_refused_with_its_cause_and_leaves_nothing(source, team, admin, spoil, cause):
    reply = admin.post("/archives", spoil(source.archive), wait=1, expect=(202, 400))

    assert cause in reply.get("error", reply)["detail"]
    assert admin.get("/ledger/verify")["project"]["entries"] == admin.get("/policy")["version"] == 0
    with team.inside():
        assert not any(model.objects.filter(realm_id=team.project.id) for model in (Conversation, StoredFile))


@settings(max_examples=50)
@given(place=st.integers(-1500, 200), byte=st.integers(0, 255))
def test_any_one_byte_changed_in_the_framing_is_refused_or_changes_nothing(place, byte):
    whole = FIXTURE.read_bytes()
    damaged = bytearray(whole)
    damaged[place] = byte
    with tempfile.TemporaryFile() as file, contextlib.suppress(archives.Unreadable):
        file.write(damaged)
        reader = archives.Reader(file)
        reader.check(lambda _record: None)
        assert reader.manifest == archives.Reader(io.BytesIO(whole)).manifest


def test_a_list_of_files_past_the_limit_is_not_read(source, admin, monkeypatch):
    monkeypatch.setattr(archives, "DIRECTORY_BYTES", 500)

    assert admin.post("/archives", source.archive, expect=400)["code"] == "too_large"


def test_our_own_archive_is_never_packed_too_tightly(admin, outsider):
    admin.say({"role": "user", "content": "Hello.", "usage": "0" * 1_000_000}, infer=False)

    assert load(outsider, export(admin))["added"]["messages"] == 1


def test_a_bound_key_moves_only_its_own_user(source, team):
    bound = team.key("admin", **ANA)

    bound.post("/exports", {"user_id": "bo"}, expect=403)
    assert bound.post("/archives", source.archive, wait=1)["error"]["code"] == "outside_binding"
    assert team.key("admin", namespaces=["notes"]).post("/exports", expect=403)["code"] == "outside_namespaces"


@pytest.mark.parametrize("binding", [ANA, {}], ids=["bound", "unbound"])
def test_an_archive_cannot_take_over_another_users_memory(team, admin, binding):
    admin.store("Bo is left-handed.", user_id="bo")
    [theirs] = admin.memories()
    forged = rewritten(export(admin, user_id="bo"), '"bo"', '"ana"')
    forged = rewritten(
        forged, '"recorded_at":"' + theirs["created_at"], '"recorded_at":"' + admin.store("x")["created_at"]
    )

    load(team.key("admin", **binding), forged)

    assert admin.get(f"/memories/{theirs['id']}") == theirs


def test_secrets_are_redacted_wherever_an_archive_has_them(source, admin):
    archive = source.archive
    for word in ("Oslo", "café", "honey", "Biscuit", "19:15", "a hotel", "Half done", "booked for"):
        archive = rewritten(archive, word, f" {SECRET} ")

    operation = admin.post("/archives", archive, wait=1)

    assert operation["result"]["left_out"] == {}
    assert sum(operation["redactions"].values()) >= 8
    assert [name for name, data in unpacked(export(admin)).items() if SECRET.encode() in data] == []
    assert SECRET not in json.dumps(texts(admin.search("ferry", include=["documents", "messages"], **ANA)))
