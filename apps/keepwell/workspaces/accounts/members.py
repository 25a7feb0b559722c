"""Adds and removes a workspace's members, and gives each the actor that their role allows."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core.actor import Actor, Role
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, Forbidden, Invalid, NotFound
from keepwell.workspaces.accounts import departure
from keepwell.workspaces.accounts.models import KEY_ROLES, MemberRole, Membership, Person, PersonKey
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Key, Project
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.workspaces.tenants.models import Workspace


def actor_for(membership: Membership, project: Project) -> Actor:
    """Load the membership anew for each request: that is what makes a removal take effect at once."""
    if project.workspace_id != membership.workspace_id:
        raise NotFound("There is no such project.")
    role = KEY_ROLES[membership.role]
    key_id = key_id_of(membership.person_id, project.id)
    if not Key.objects.filter(id=key_id, role=role).exists():
        with transaction.atomic():
            lock(f"person key {key_id}")
            # No secret hashes to this digest, so the key cannot authenticate.
            fields = {"project": project, "name": "dashboard", "digest": f"person {key_id}", "role": role}
            Key.objects.update_or_create(id=key_id, defaults=fields)
            PersonKey.objects.get_or_create(key_id=key_id, person_id=membership.person_id)
    return Actor(project.workspace_id, project.id, role, key_id)


def actor_in(membership: Membership) -> Actor:
    """Returns the member's actor for the whole workspace. It has no key if the workspace has no project left."""
    project = Project.objects.filter(workspace_id=membership.workspace_id).order_by("created_at").first()
    if project is None:
        return Actor(membership.workspace_id, membership.workspace_id, KEY_ROLES[membership.role])
    return actor_for(membership, project)


def operator_in(workspace_id: UUID) -> Actor:
    """Acts on the workspace as a whole. Its operations belong to no project."""
    return Actor(workspace_id, workspace_id, Role.OWNER)


def key_id_of(person_id: UUID, project_id: UUID) -> UUID:
    return uuid5(person_id, str(project_id))


def addresses_behind(key_ids: Iterable[UUID | None]) -> dict[UUID, str]:
    """Maps each key that is a person's to their address, even if they have left, until they delete their account."""
    return dict(PersonKey.objects.filter(key__in=[one for one in key_ids if one]).values_list("key", "person__email"))


def person_behind(actor: Actor) -> Person | None:
    return Person.objects.filter(personkey__key__in=[actor.key_id]).first()


def list_members(actor: Actor) -> QuerySet[Membership]:
    """Every member may see the others."""
    if actor.bound.ids or actor.namespaces:
        actor.require_whole_project("Listing members")
    return Membership.objects.filter(workspace_id=actor.workspace_id).select_related("person")


def add(actor: Actor, person: Person, role: str) -> Membership:
    """Adds a member without an invitation, which only the operator may. An existing member gets the new role."""
    with changing(actor, role):
        membership, new = Membership.objects.get_or_create(
            workspace_id=actor.workspace_id, person=person, defaults={"role": role}
        )
        if not new:
            return change_role(actor, person.id, role)[0]
        record(actor, "member.added", person.id, role=role)
    return membership


def change_role(actor: Actor, person_id: UUID, role: str, *, keep_keys: bool = False) -> tuple[Membership, int]:
    """Returns the membership, and how many of the member's keys were revoked for being stronger than the new role."""
    with changing(actor, role):
        membership = _member(actor, person_id)
        revoked = 0
        require_rank(actor, membership.role)
        before = membership.role
        if before != role:
            _require_another_owner(membership)
            membership.role = role
            membership.save(update_fields=["role"])
            if KEY_ROLES[role].rank < KEY_ROLES[before].rank:
                revoked = departure.withdraw(actor, membership, KEY_ROLES[role], keep_keys=keep_keys)
            record(actor, "member.role_changed", person_id, role=role, before=before, revoked_keys=revoked)
    return membership, revoked


def remove(actor: Actor, person_id: UUID, *, keep_keys: bool = False, leaving: bool = False) -> int:
    """Returns how many of the keys that they made were revoked. `leaving` says that the person asked for it."""
    team_lock = locked(actor.workspace_id) if leaving else changing(actor, MemberRole.VIEWER)
    with team_lock:
        membership = _member(actor, person_id)
        if not leaving:
            require_rank(actor, membership.role)
        _require_another_owner(membership)
        revoked = departure.withdraw(actor, membership, None, keep_keys=keep_keys)
        membership.delete()
        record(actor, "member.removed", person_id, role=membership.role, revoked_keys=revoked)
    return revoked


def leave(membership: Membership, *, keep_keys: bool = False) -> int:
    return remove(actor_in(membership), membership.person_id, keep_keys=keep_keys, leaving=True)


@contextmanager
def locked(workspace_id: UUID) -> Iterator[None]:
    """Lets one change to a team run at a time. Otherwise its two last owners could both leave."""
    with transaction.atomic(), in_workspace(workspace_id):
        # It locks the row, so that deleting the workspace has to wait too.
        if not Workspace.objects.filter(id=workspace_id).select_for_update(no_key=True):
            raise NotFound("The workspace has been deleted.")
        yield


@contextmanager
def changing(actor: Actor, role: str) -> Iterator[None]:
    """Locks the team for an actor who may grant this role, and has not lost that right while waiting."""
    actor.require_whole_project("Managing members")
    require_rank(actor, role)
    with locked(actor.workspace_id):
        if person := person_behind(actor):
            now = person.memberships.filter(workspace_id=actor.workspace_id).first()
            lost = now is None or KEY_ROLES[now.role].rank < actor.role.rank
        else:
            lost = Key.objects.filter(id__in=[actor.key_id], revoked_at__isnull=False).exists()
        if lost:
            raise Forbidden("Your rights in this workspace have just changed.", code="role_too_low")
        yield


def require_rank(actor: Actor, role: str) -> None:
    if role not in KEY_ROLES:
        raise Invalid.field("role", f"must be one of {', '.join(KEY_ROLES)}")
    if not actor.has(KEY_ROLES[role]):
        raise Forbidden(f"Only an {role} may grant or take away the role {role}.", code="role_too_low")


def record(actor: Actor, event: str, subject_id: UUID, **details: object) -> None:
    """Entries name people by id, which means nothing once the account is deleted."""
    log.record(actor, event, realm_id=actor.workspace_id, subject_id=subject_id, **details)


def _member(actor: Actor, person_id: UUID) -> Membership:
    membership = list_members(actor).filter(person_id=person_id).first()
    if membership is None:
        raise NotFound("There is no such member.")
    return membership


def _require_another_owner(membership: Membership) -> None:
    owners = Membership.objects.filter(workspace_id=membership.workspace_id, role=MemberRole.OWNER)
    if membership.role == MemberRole.OWNER and not owners.exclude(id=membership.id).exists():
        raise Conflict(
            f"The workspace {membership.workspace.name!r} would have no owner; make someone else an owner, "
            "or delete it.",
            code="last_owner",
        )
