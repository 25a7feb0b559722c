"""Erasing, reading receipts, and deleting a project or a workspace."""

from dataclasses import dataclass
from uuid import uuid4

from tests.callers import Team
from tests.interfaces.api.access import UNSEEN, Furnished

ROWS = [
    ("POST /erasures", {}, {"user_id": "u1"}, "admin", 202, 403),
    ("GET /erasures", {}, None, "admin", 200, UNSEEN),
    ("GET /erasures/public-key", {}, None, "reader", 200, UNSEEN),
    ("GET /erasures/{erasure_id}", {}, None, "admin", 200, 404),
    ("DELETE /projects/{project_id}", {}, None, "owner", 200, (403, 403)),
    ("DELETE /workspace", {}, None, "owner", 200, (403, 403)),
]


@dataclass
class SparingTheWorkspace(Furnished):
    def call(self, caller, where, query, body):
        """Other tests share the team's workspace, so an owner deletes another."""
        if where == "DELETE /workspace" and caller.actor.role == "owner":
            doomed = Team(uuid4().hex)
            caller = doomed.key("owner")
            query = {"confirm": doomed.workspace}
        return super().call(caller, where, query, body)


def furnish(team):
    erasure_id = team.key("admin").post("/erasures", {"user_id": "u1"})["id"]
    return SparingTheWorkspace({"erasure_id": erasure_id, "project_id": team.project.id}, [erasure_id])
