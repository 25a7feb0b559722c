"""Invites people to a workspace, and lets them in."""

from datetime import timedelta
from uuid import UUID

from allauth.account.models import EmailAddress
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from keepwell.core.actor import Actor
from keepwell.core.crypto import digest_of
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, Forbidden, Invalid, NotFound
from keepwell.workspaces.accounts import links, mail, members, people
from keepwell.workspaces.accounts.models import Invitation, Membership, Person
from keepwell.workspaces.audit.models import AuditEvent

VALID_FOR = timedelta(days=7)
MOST_A_DAY = 200
_GONE = "This invitation has expired, or has been used or withdrawn. Ask for a new one."


def invite(actor: Actor, address: str, role: str) -> tuple[Invitation, str | None]:
    """Replaces an earlier invitation to the address.

    The link is returned only by a server that sends no mail. Elsewhere, having it proves that the address is yours.
    """
    address = people.clean_address(address)
    if address == mail.LOCAL_OWNER:
        raise Invalid.field("email", "is kept for the owner of this server")
    with members.changing(actor, role):
        _require_room(actor, address)
        for earlier in Invitation.objects.filter(workspace_id=actor.workspace_id, email=address):
            _withdraw(actor, earlier)
        link, digest = links.new_link("accounts:invitation")
        inviter = members.person_behind(actor)
        invitation = Invitation.objects.create(
            workspace_id=actor.workspace_id,
            email=address,
            role=role,
            digest=digest,
            inviter=inviter,
            key_id=None if inviter else actor.key_id,
            expires_at=timezone.now() + VALID_FOR,
        )
        members.record(actor, "invitation.created", invitation.id, role=role)
        if not settings.SENDS_MAIL:
            return invitation, link
        body = render_to_string("accounts/invitation.txt", {"invitation": invitation, "link": link})
        mail.send(address, f"Join {invitation.workspace.name}", body)
    return invitation, None


def list_invitations(actor: Actor) -> QuerySet[Invitation]:
    actor.require_whole_project("Listing invitations")
    return pending().filter(workspace_id=actor.workspace_id)


def revoke(actor: Actor, invitation_id: UUID) -> None:
    with members.changing(actor, "viewer"):
        invitation = list_invitations(actor).filter(id=invitation_id).first()
        if invitation is None:
            raise NotFound("There is no such invitation.")
        _withdraw(actor, invitation)


def pending() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now(), key__revoked_at=None)


def find(token: str) -> Invitation:
    invitation = pending().filter(digest=digest_of(token)).select_related("workspace", "inviter").first()
    if invitation is None:
        raise NotFound(_GONE)
    return invitation


def is_for(invitation: Invitation, person: Person) -> bool:
    return bool(EmailAddress.objects.filter(user=person, email=invitation.email, verified=True).exists())


@transaction.atomic
def accept(person: Person, token: str) -> Membership:
    """Someone who has become a member meanwhile keeps the role that they have."""
    lock(f"person {person.id}")
    with members.locked(find(token).workspace_id):
        invitation = find(token)  # again, now that nobody else can use or withdraw it
        if not is_for(invitation, person):
            raise Forbidden("This invitation is for another address.", code="wrong_address")
        membership, new = Membership.objects.get_or_create(
            workspace_id=invitation.workspace_id, person=person, defaults={"role": invitation.role}
        )
        if new:
            details = {"role": membership.role, "invitation": str(invitation.id)}
            members.record(members.actor_in(membership), "member.added", person.id, **details)
        invitation.delete()
    return membership


def _require_room(actor: Actor, address: str) -> None:
    if members.list_members(actor).filter(person__email=address).exists():
        raise Conflict("Someone with that address is a member already.", code="already_member")
    since = timezone.now() - timedelta(days=1)
    sent = AuditEvent.objects.filter(realm_id=actor.workspace_id, event="invitation.created", created_at__gt=since)
    if sent.count() >= MOST_A_DAY:
        raise Conflict(f"A workspace may send {MOST_A_DAY} invitations in 24 hours.", code="too_many_invitations")


def _withdraw(actor: Actor, invitation: Invitation) -> None:
    members.require_rank(actor, invitation.role)
    members.record(actor, "invitation.revoked", invitation.id)
    invitation.delete()
