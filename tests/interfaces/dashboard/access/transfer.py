import io
from uuid import UUID

from keepwell.operations import runner
from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [
    Row("export_list", "admin"),
    Row("new_export", "admin"),
    Row("start_export", "admin", sent={"format": "csv"}),
    Row("download_export", "admin", ("export",)),
    Row("delete_export", "admin", ("export",), asks=True),
    Row("import_list", "admin"),
    Row("import_memories", "admin", sent=lambda _: {"file": io.BytesIO(b"text\nTea."), "dry_run": "true"}),
    Row("import_archive", "admin", sent=lambda ids: {"file": io.BytesIO(ids["archive"])}),
    Row("import_problems", "admin", ("import",)),
    Row("transfer_job", "admin", ("import",)),
    Row("transfer_outcome", "admin", ("export",)),
]


def finished(team, operation):
    with team.inside():
        runner.attempt(UUID(operation["id"]))
    return operation["id"]


def furnish(team):
    admin = team.key("admin")
    export = finished(team, admin.post("/exports", {"user_id": HOSTILE}))
    rows = finished(team, admin.post("/imports", f"text,kind,user_id\nTea.,{HOSTILE},ana".encode()))
    return {"export": export, "import": rows, "archive": admin.request("GET", f"/exports/{export}/file").getvalue()}


def grow(team, _ids):
    furnish(team)
    team.key("admin").post("/exports", {})
