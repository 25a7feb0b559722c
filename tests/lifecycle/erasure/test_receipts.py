"""Receipts, and the commands that erase and check them."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from keepwell.core import storage
from keepwell.core.errors import Unavailable
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants.models import Workspace
from tests.callers import Team
from tests.commands import keepwell
from tests.lifecycle.erasure.planting import done


@pytest.fixture
def operation(admin):
    admin.store("Likes tea.")
    return done(admin, "POST", "/erasures", {"user_id": "u1"})


def test_anyone_with_the_public_key_can_check_a_receipt_as_the_manual_says(admin, operation):
    receipt = dict(operation["result"])
    key = admin.get("/erasures/public-key")["public_key"]
    assert admin.get(f"/erasures/{operation['id']}")["receipt"] == receipt

    signature = bytes.fromhex(receipt.pop("signature"))
    covered = json.dumps(receipt, sort_keys=True, separators=(",", ":")).encode()
    Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(signature, covered)


def test_the_command_takes_a_receipt_however_it_was_saved_and_no_other(admin, operation, tmp_path):
    file = tmp_path / "receipt.json"
    receipt = operation["result"]
    key = admin.get("/erasures/public-key")["public_key"]
    for saved, encoding in [(receipt, "utf-8-sig"), (operation, "utf-16"), (admin.all("/erasures")[0], "utf-8")]:
        file.write_text(json.dumps(saved, indent=2), encoding, newline="\r\n")
        assert "genuine" in keepwell("erasures", "verify", file, "--public-key", key)
    assert "another key" in keepwell("erasures", "verify", file, "--public-key", "ab" * 32, expect=1)
    assert "64 hexadecimal" in keepwell("erasures", "verify", file, "--public-key", "nonsense", expect=1)

    for saved, problem in [
        (json.dumps(receipt | {"counts": {"memories": 9}}), "altered"),
        (json.dumps(receipt | {"user": "someone"}), "altered"),
        *((other, "not a receipt") for other in ("", "[]", "{}", '{"result": 1}', '{"signature": 1}')),
    ]:
        file.write_text(saved)
        assert problem in keepwell("erasures", "verify", file, expect=1)


def test_an_erasure_that_cannot_be_listed_is_not_accepted(admin, monkeypatch):
    def failing(*_):
        raise Unavailable("The storage for files failed.")

    admin.store("Likes tea.")
    monkeypatch.setattr(storage, "save", failing)

    admin.post("/erasures", {"user_id": "u1"}, expect=503)
    assert (len(admin.memories()), admin.all("/erasures")) == (1, [])


def test_the_command_erases_ids_a_project_and_a_workspace_after_asking(own_workspace):
    team = own_workspace
    sibling = Team(own_workspace.workspace)
    admin = team.key("admin")
    place = ("--workspace", team.workspace, "--project", team.project.name)
    admin.store("Likes tea.")
    keepwell("erase", *place, expect=2)
    keepwell("erase", *place, "--user-id", "", "--yes", expect=1)
    assert "for good?" in keepwell("erase", *place, "--user-id", "u1", expect=1)

    assert json.loads(keepwell("erase", *place, "--user-id", "u1", "--yes"))["counts"]["memories"] == 1
    assert json.loads(keepwell("erase", *place, "--whole", "project", "--yes"))["subject"] == "project"
    assert list(Project.objects.filter(workspace=team.project.workspace)) == [sibling.project]
    assert json.loads(keepwell("erase", *place, "--whole", "workspace", "--yes"))["counts"]["projects"] == 1
    assert not Workspace.objects.filter(name=team.workspace).exists()
