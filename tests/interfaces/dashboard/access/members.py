from uuid import uuid4

from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import Visitor

ROWS = [
    Row("members", "viewer"),
    Row("pending_invitations", "admin"),
    Row("invite_member", "admin", sent={"email": "ada@example.com", "role": "admin"}),
    Row("revoke_invitation", "admin", ("invitation",), asks=True),
    Row("change_role", "admin", ("person",), {"role": "viewer"}, asks=True),
    Row("remove_member", "admin", ("person",), asks=True),
    Row("leave_workspace", "viewer", asks=True),
]


def furnish(team):
    invitation = team.key("owner").post("/invitations", {"email": f"o'{uuid4().hex}@example.com"})
    return {"invitation": invitation["id"], "person": Visitor(team, "member").person.id}


def grow(team, _ids):
    for _ in range(3):
        Visitor(team, "admin").send("invite_member", email=f"{uuid4().hex}@example.com", role="viewer")
