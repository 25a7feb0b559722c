"""Projects and keys."""

from uuid import uuid4

from tests.interfaces.api.access import UNSEEN, Furnished

ROWS = [
    ("POST /projects", {}, lambda _ids: {"name": uuid4().hex}, "owner", 201, (403, 403)),
    ("GET /projects", {}, None, "owner", 200, (403, 403)),
    ("GET /projects/{project_id}", {}, None, "owner", 200, (403, 403)),
    ("PATCH /projects/{project_id}", {}, lambda _ids: {"name": uuid4().hex}, "owner", 200, (403, 403)),
    ("POST /keys", {}, lambda ids: {"user_id": "u1", "project_id": ids["project_id"]}, "admin", 201, (403, 404)),
    ("GET /keys", {}, None, "admin", 200, UNSEEN),
    ("GET /keys/{key_id}", {}, None, "admin", 200, 404),
    ("PATCH /keys/{key_id}", {}, {"teammate": False}, "admin", 200, 404),
    ("DELETE /keys/{key_id}", {}, None, "admin", 200, 404),
    ("POST /keys/{key_id}/rotate", {}, {}, "admin", 201, 404),
    ("POST /keys/short-lived", {}, {"user_id": "u1"}, "agent", 201, 403),
    ("DELETE /keys/short-lived/{key_id}", {}, None, "agent", 200, 404),
]


def furnish(team):
    key_id = team.key("agent").post("/keys/short-lived", {"user_id": "u1"})["id"]
    lasting = str(team.key("agent", user_id="u1").actor.key_id)

    def more_ids(caller, path):
        """Only its minter revokes a short-lived key by this route."""
        if "short-lived/" not in path:
            return {}
        actor = caller.actor
        of_team = actor.project_id == team.project.id and actor.role != "reader" and not actor.bound.ids
        return {"key_id": caller.post("/keys/short-lived", {"user_id": "u1"})["id"] if of_team else key_id}

    return Furnished({"key_id": lasting, "project_id": str(team.project.id)}, [key_id, lasting], more_ids)
