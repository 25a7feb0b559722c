"""Says whether those who chose an outside address for a project's text are still its admins."""

from collections.abc import Iterable
from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.projects.models import Key


def key_ids_of(actor: Actor) -> list[UUID]:
    """The server's operator has no key, and never loses access."""
    return [actor.key_id] if actor.key_id else []


def has_ended(key_ids: Iterable[UUID]) -> bool:
    """Ask before each use, since access also ends by the clock."""
    return not all(_has_access(key_id) for key_id in key_ids)


def _has_access(key_id: UUID) -> bool:
    key = Key.objects.filter(id=key_id).first()
    if key is None or key.status == "revoked":
        return False
    if _stands_for_person(key):
        return _person_is_admin(key)
    if key.status == "active":
        return True
    # A routine rotation stops nothing. A removal does not revoke keys that have expired, so their maker is checked.
    return key.replaced_by is not None and _maker_is_admin(key) and _has_access(key.replaced_by)


def _maker_is_admin(key: Key) -> bool:
    while key.created_by:
        key = key.created_by
    return not _stands_for_person(key) or _person_is_admin(key)


def _stands_for_person(key: Key) -> bool:
    return key.digest == f"person {key.id}"


def _person_is_admin(key: Key) -> bool:
    # The key's own role is the one that the person had at their last visit.
    return Key.objects.filter(
        id=key.id,
        holder__person__memberships__workspace=key.project.workspace_id,
        holder__person__memberships__role__in=[Role.ADMIN, Role.OWNER],
    ).exists()
