"""Takes back the keys and invitations of someone who is removed or demoted."""

from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.workspaces.accounts.models import Invitation, Membership
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects import keys
from keepwell.workspaces.projects.models import Key


def withdraw(actor: Actor, membership: Membership, left_with: Role | None, *, keep_keys: bool) -> int:
    """Revokes the keys that they made, since they have seen those secrets, and returns how many.

    An owner key goes even with `keep_keys`, since it could invite them again.
    """
    may_invite = left_with == Role.ADMIN
    sent = Invitation.objects.filter(workspace_id=membership.workspace_id, inviter_id=membership.person_id)
    for invitation in sent.filter(role="owner") if may_invite else sent:
        log.record(actor, "invitation.revoked", realm_id=actor.workspace_id, subject_id=invitation.id)
        invitation.delete()

    ceiling = Role.ADMIN if keep_keys else left_with
    too_strong = [role for role in Role if ceiling is None or role.rank > ceiling.rank]
    made = Key.objects.filter(id__in=_made_by(membership), role__in=too_strong).select_related("created_by")
    active = [key for key in made if key.status == "active"]
    for key in active:
        keys.revoke(actor, key)
    return len(active)


def _made_by(membership: Membership) -> set[UUID]:
    """Includes the keys that those keys made, and so on, except short-lived ones, which end with their maker."""
    own = Key.objects.filter(holder__person=membership.person_id, project__workspace=membership.workspace_id)
    found: set[UUID] = set()
    generation = Key.objects.filter(created_by__in=own)
    while ids := set(generation.values_list("id", flat=True)):
        found |= ids
        generation = Key.objects.filter(created_by__in=ids, short_lived=False)
    return found
