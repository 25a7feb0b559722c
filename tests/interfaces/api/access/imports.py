"""Importing memories from a file of rows."""

from tests.interfaces.api.access import Furnished

FILE = b"text\nA row of u1.\n"

ROWS = [
    ("POST /imports", {"user_id": "u1"}, FILE, "admin", 202, 403),
    ("GET /imports/{import_id}/problems", {}, None, "admin", 200, 404),
]


def furnish(team):
    import_id = team.key("admin").post("/imports", FILE, user_id="u1")["id"]
    return Furnished({"import_id": import_id}, [import_id])
