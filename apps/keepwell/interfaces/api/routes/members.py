"""Routes for a workspace's members and invitations."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Flag, Paged, Shape
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.workspaces.accounts import invitations, members
from keepwell.workspaces.accounts.models import Invitation, Membership

RoleName = Literal["viewer", "member", "admin", "owner"]


class ShownMember(BaseModel):
    id: UUID
    """The person's, as the audit log names them."""
    email: str
    role: RoleName
    key_id: UUID
    """Signs what they do in this project, for the ledger, the audit log and undo."""
    created_at: datetime


class ChangedMember(ShownMember):
    revoked_keys: int


class RemovedMember(BaseModel):
    id: UUID
    deleted: bool = True
    revoked_keys: int


class MemberChange(Shape):
    role: RoleName
    keep_keys: Flag = False
    """Leave the keys that they made working, except owner keys."""


class MemberRemoval(Shape):
    keep_keys: bool = False
    """Leave the keys that they made working, except owner keys."""


class NewInvitation(Shape):
    email: Annotated[str, Field(max_length=1000)]
    role: RoleName = "member"


class ShownInvitation(BaseModel):
    id: UUID
    email: str
    role: RoleName
    created_at: datetime
    expires_at: datetime


class SentInvitation(ShownInvitation):
    secret: str | None
    """The link, for you to pass on, if this server sends no mail. Shown only here."""


class RevokedInvitation(BaseModel):
    id: UUID
    deleted: bool = True


@route("GET /members", Role.OWNER, {200: Listed[ShownMember]})
def list_members(actor: Actor, query: Paged) -> Listed[ShownMember]:
    """List the workspace's members, newest first."""
    return listed(paginate(members.list_members(actor), NEWEST_FIRST, query), lambda one: _member(actor, one))


@route("PATCH /members/{person_id}", Role.OWNER, {200: ChangedMember}, example={"role": "admin"})
def change_member(actor: Actor, person_id: UUID, body: MemberChange) -> ChangedMember:
    """Change a member's role. Keys that they made, and that may do more than they now may, are revoked."""
    membership, revoked = members.change_role(actor, person_id, body.role, keep_keys=body.keep_keys)
    return ChangedMember(**dict(_member(actor, membership)), revoked_keys=revoked)


@route("DELETE /members/{person_id}", Role.OWNER, {200: RemovedMember})
def remove_member(actor: Actor, person_id: UUID, query: MemberRemoval) -> RemovedMember:
    """Remove a member, and revoke the keys and invitations that they made."""
    return RemovedMember(id=person_id, revoked_keys=members.remove(actor, person_id, keep_keys=query.keep_keys))


@route("POST /invitations", Role.OWNER, {201: SentInvitation}, example={"email": "ada@example.com", "role": "member"})
def invite(actor: Actor, body: NewInvitation) -> SentInvitation:
    """Invite someone to the workspace. It replaces an earlier invitation to that address."""
    invitation, link = invitations.invite(actor, body.email, body.role)
    return SentInvitation(**dict(_invitation(invitation)), secret=link)


@route("GET /invitations", Role.OWNER, {200: Listed[ShownInvitation]})
def list_invitations(actor: Actor, query: Paged) -> Listed[ShownInvitation]:
    """List the invitations that can still be accepted, newest first."""
    return listed(paginate(invitations.list_invitations(actor), NEWEST_FIRST, query), _invitation)


@route("DELETE /invitations/{invitation_id}", Role.OWNER, {200: RevokedInvitation})
def revoke_invitation(actor: Actor, invitation_id: UUID) -> RevokedInvitation:
    """Withdraw an invitation."""
    invitations.revoke(actor, invitation_id)
    return RevokedInvitation(id=invitation_id)


def _member(actor: Actor, membership: Membership) -> ShownMember:
    return ShownMember(
        id=membership.person_id,
        email=membership.person.email,
        role=membership.role,
        key_id=members.key_id_of(membership.person_id, actor.project_id),
        created_at=membership.created_at,
    )


def _invitation(invitation: Invitation) -> ShownInvitation:
    return ShownInvitation.model_validate(invitation, from_attributes=True)
