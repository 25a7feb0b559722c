"""Exports, archives and snapshots."""

from uuid import uuid4

from keepwell.operations import runner
from tests.interfaces.api.access import UNSEEN, Furnished
from tests.lifecycle.transfer.projects import FIXTURE

ROWS = [
    ("POST /exports", {}, {"user_id": "u1"}, "admin", 202, 403),
    ("GET /exports", {}, None, "admin", 200, UNSEEN),
    ("GET /exports/{export_id}", {}, None, "admin", 200, 404),
    ("GET /exports/{export_id}/file", {}, None, "admin", 200, 404),
    ("DELETE /exports/{export_id}", {}, None, "admin", 200, 404),
    ("POST /archives", {}, FIXTURE.read_bytes(), "admin", 202, UNSEEN),
    ("POST /snapshots", {}, {"name": "another"}, "admin", 202, 403),
    ("GET /snapshots", {}, None, "admin", 200, 403),
    ("GET /snapshots/{name}", {}, None, "admin", 200, (403, 404)),
    ("DELETE /snapshots/{name}", {}, None, "admin", 200, (403, 404)),
    ("GET /snapshots/{name}/changes", {}, None, "admin", 200, (403, 404)),
    ("POST /snapshots/{name}/restore", {}, None, "admin", 202, (403, 404)),
    ("POST /snapshots/{name}/branches", {}, lambda _ids: {"project": uuid4().hex}, "owner", 202, (403, 403)),
]


def furnish(team):
    admin = team.key("admin")
    name = uuid4().hex
    export = admin.post("/exports", {"user_id": "u1"})
    snapshot = admin.post("/snapshots", {"name": name})
    with team.inside():
        for operation in (export, snapshot):
            runner.attempt(operation["id"])
    return Furnished({"export_id": export["id"], "name": name}, [export["id"], name])
