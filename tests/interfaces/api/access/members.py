"""Members and invitations."""

from uuid import uuid4

from keepwell.workspaces.accounts import invitations, members, people
from tests.interfaces.api.access import Furnished

ROWS = [
    ("GET /members", {}, None, "owner", 200, (403, 403)),
    ("PATCH /members/{person_id}", {}, {"role": "admin"}, "owner", 200, (403, 403)),
    ("DELETE /members/{person_id}", {}, None, "owner", 200, (403, 403)),
    ("POST /invitations", {}, {"email": "ada@example.com"}, "owner", 201, (403, 403)),
    ("GET /invitations", {}, None, "owner", 200, (403, 403)),
    ("DELETE /invitations/{invitation_id}", {}, None, "owner", 200, (403, 403)),
]


def furnish(team):
    operator = members.operator_in(team.project.workspace_id)
    person = people.ensure(f"{uuid4().hex}@example.com")
    members.add(operator, person, "member")
    invitation, _ = invitations.invite(operator, f"{uuid4().hex}@example.com", "member")
    return Furnished({"person_id": person.id, "invitation_id": invitation.id}, [person.email, invitation.email])
