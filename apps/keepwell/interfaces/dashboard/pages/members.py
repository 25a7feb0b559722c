"""Members: who belongs to the workspace, in which role, and who is invited."""

from typing import Annotated
from uuid import UUID

from django.conf import settings
from django.urls import reverse
from pydantic import Field

from keepwell.core.actor import Role
from keepwell.core.errors import NotFound
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, Shape
from keepwell.interfaces.dashboard.forms import Editing
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.workspaces.accounts import invitations
from keepwell.workspaces.accounts import members as team
from keepwell.workspaces.accounts.models import KEY_ROLES, MemberRole, Membership

_RIGHTS = {
    "viewer": "Reads and searches.",
    "member": "Also writes, corrects and deletes memories.",
    "admin": "Also reviews, sets policy, and manages keys and members up to admins.",
    "owner": "Also manages projects, owners and the workspace itself.",
}
_KEEP_KEYS = {"keep_keys": "Leave those keys working, except owner keys"}
_ENDPOINTS_NOTE = "Webhooks and LLM endpoints that {} set stop until an admin takes them over."


class InvitationForm(Shape):
    email: Annotated[str, Field(max_length=1000)]
    role: MemberRole


class Departure(Shape):
    keep_keys: bool = False


class RoleChange(Departure, Editing):
    role: MemberRole


@page("members", Role.READER)
def members(visit: Visit, query: Paged) -> Render:
    everyone = team.list_members(visit.actor)
    others = everyone.exclude(id=visit.membership.id)
    last_owner = not others.filter(role=MemberRole.OWNER).exists() and visit.actor.has(Role.OWNER)
    return _tab(visit, "members/list.html", page=paginate(everyone, NEWEST_FIRST, query), last_owner=last_owner)


@page("members/invitations", Role.ADMIN)
def pending_invitations(visit: Visit, query: Paged) -> Render:
    rows = invitations.list_invitations(visit.actor).select_related("inviter")
    return _tab(visit, "members/invitations.html", page=paginate(rows, NEWEST_FIRST, query))


@action("members/invite", Role.ADMIN)
def invite_member(visit: Visit, form: InvitationForm) -> Dialog | Done:
    invitation, link = invitations.invite(visit.actor, form.email, form.role.value)
    if link:
        return Dialog("members/link.html", {"invitation": invitation, "address": link})
    return Done(f"An invitation is on its way to {invitation.email}.", visit.url("pending_invitations"))


@action("members/invitations/<uuid:invitation_id>/revoke", Role.ADMIN)
def revoke_invitation(visit: Visit, invitation_id: UUID) -> Done:
    visit.confirm("Revoke this invitation?", "Its link stops working. You can invite them again.", button="Revoke")
    invitations.revoke(visit.actor, invitation_id)
    return Done("The invitation is revoked.")


@action("members/<uuid:person_id>/role", Role.ADMIN)
def change_role(visit: Visit, person_id: UUID, form: RoleChange) -> Done:
    member = _manageable_member(visit, person_id)
    role = form.role.value
    team.require_rank(visit.actor, role)
    if not form.changes({"role": role}, {"role": member.role}):
        return Done("Nothing was changed.")
    title = f"Change the role of {member.person.email} to {role}?"
    if KEY_ROLES[role].rank < KEY_ROLES[member.role].rank:
        detail = "API keys that they made are revoked if those may do more than the new role."
        if KEY_ROLES[role].rank < Role.ADMIN.rank <= KEY_ROLES[member.role].rank:
            detail += " " + _ENDPOINTS_NOTE.format("they")
        visit.confirm(title, detail, button="Change role", options=_KEEP_KEYS)
    elif role == MemberRole.OWNER:
        visit.confirm(title, "An owner can remove you, and delete the workspace.", button="Change role")
    _, revoked = team.change_role(visit.actor, person_id, role, keep_keys=form.keep_keys)
    return Done(f"{member.person.email} now has the role {role}.{_revoked_keys_note(revoked)}")


@action("members/<uuid:person_id>/remove", Role.ADMIN)
def remove_member(visit: Visit, person_id: UUID, form: Departure) -> Done:
    if person_id == visit.membership.person_id:
        return leave_workspace(visit, form)
    address = _manageable_member(visit, person_id).person.email
    detail = "They lose access at once. Their invitations and the API keys that they made are revoked. "
    detail += _ENDPOINTS_NOTE.format("they")
    visit.confirm(f"Remove {address}?", detail, button="Remove", options=_KEEP_KEYS)
    revoked = team.remove(visit.actor, person_id, keep_keys=form.keep_keys)
    return Done(f"{address} is removed.{_revoked_keys_note(revoked)}")


@action("members/leave", Role.READER)
def leave_workspace(visit: Visit, form: Departure) -> Done:
    name = visit.membership.workspace.name
    detail = "You need an invitation to come back. Your invitations and the API keys that you made are revoked. "
    detail += _ENDPOINTS_NOTE.format("you")
    visit.confirm(f"Leave {name}?", detail, button="Leave", options=_KEEP_KEYS)
    revoked = team.leave(visit.membership, keep_keys=form.keep_keys)
    return Done(f"You have left {name}.{_revoked_keys_note(revoked)}", reverse("dashboard:home"))


def _tab(visit: Visit, template: str, **context: object) -> Render:
    """Renders one of the two tabs. `grantable` lists the roles that the person may give and take away."""
    manages = visit.actor.has(Role.ADMIN)
    shared = {
        "grantable": [name for name, role in KEY_ROLES.items() if manages and visit.actor.has(role)],
        "invited": invitations.list_invitations(visit.actor).count() if manages else 0,
        "rights": _RIGHTS,
        "sends_mail": settings.SENDS_MAIL,
    }
    return Render(template, shared | context)


def _manageable_member(visit: Visit, person_id: UUID) -> Membership:
    """Returns a member whom the person may manage. It is called first, so that a refusal precedes any confirmation."""
    member = team.list_members(visit.actor).filter(person_id=person_id).first()
    if member is None:
        raise NotFound("There is no such member.")
    team.require_rank(visit.actor, member.role)
    return member


def _revoked_keys_note(revoked: int) -> str:
    return {0: "", 1: " One API key is revoked."}.get(revoked, f" {revoked:,} API keys are revoked.")
