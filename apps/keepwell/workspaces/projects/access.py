"""Says whether those who chose an outside address for a project's text are still its admins."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Exists, OuterRef

from keepwell.core.actor import Actor, Role
from keepwell.workspaces.projects.models import Key


def key_ids_of(actor: Actor) -> list[UUID]:
    """The server's operator has no key, and never loses access."""
    return [actor.key_id] if actor.key_id else []


def has_ended(key_ids: Iterable[UUID]) -> bool:
    """Ask before each use, since access also ends by the clock."""
    return bool(ended_among(key_ids))


def ended_among(key_ids: Iterable[UUID]) -> set[UUID]:
    asked = set(key_ids)
    # A person's key has the role that they had at their last visit, so their membership decides.
    of_admin = Key.objects.filter(
        id=OuterRef("id"),
        holder__person__memberships__workspace=OuterRef("project__workspace"),
        holder__person__memberships__role__in=[Role.ADMIN, Role.OWNER],
    )
    found = Key.objects.filter(id__in=asked).annotate(of_admin=Exists(of_admin))
    return asked - {key.id for key in found if (key.of_admin if _stands_for_person(key) else _still_works(key))}


def _still_works(key: Key) -> bool:
    """A routine rotation stops nothing."""
    if key.status == "expired" and key.replaced_by:
        # A removal does not revoke keys that have expired, so their maker is checked here.
        return not has_ended([key.replaced_by, *_person_who_made(key)])
    return key.status == "active"


def _person_who_made(key: Key) -> list[UUID]:
    while key.created_by:
        key = key.created_by
    return [key.id] if _stands_for_person(key) else []


def _stands_for_person(key: Key) -> bool:
    return key.digest == f"person {key.id}"
