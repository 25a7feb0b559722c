"""Lets a key create, list, mark, revoke and rotate other keys, but never one that has more rights than itself."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from pydantic import Field

from keepwell.core import limits
from keepwell.core.actor import Actor, Origin, Role
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, Forbidden, NotFound, Unauthenticated
from keepwell.core.scope import ID_NAMES, Scope
from keepwell.core.shapes import Count, Flag, Name, Paged, Shape
from keepwell.workspaces.projects import keys, managing
from keepwell.workspaces.projects.keys import NewKey
from keepwell.workspaces.projects.models import Key, Project

K = TypeVar("K", bound=NewKey)

_REVOKED = Q(revoked_at__isnull=False) | Q(short_lived=True, created_by__revoked_at__isnull=False)
_PAST = Q(expires_at__lte=Now()) | Q(short_lived=True, created_by__expires_at__lte=Now())
_STATUSES = {"revoked": _REVOKED, "expired": ~_REVOKED & _PAST, "active": ~_REVOKED & ~_PAST}


class Grant(NewKey):
    """The ids, namespaces and expiry that are left out are those of the key that asks."""

    project_id: UUID | None = None
    """An owner may name any project of the workspace."""


class KeyListing(Paged):
    project_id: UUID | None = None
    """An owner may name any project of the workspace."""
    status: Literal["active", "expired", "revoked"] | None = None
    user_id: Name | None = None
    short_lived: bool = False
    """List the short-lived keys instead of the others."""


class KeyChange(Shape):
    teammate: Flag
    """Opens the project record to a key, or an MCP call, that is bound to a user."""


class Rotation(Shape):
    overlap_seconds: Annotated[Count, Field(ge=0, le=limits.OVERLAP_SECONDS)] = 86_400
    """How long the old key goes on working, unless it expires sooner."""


@transaction.atomic
def create(actor: Actor, grant: Grant) -> tuple[Key, str]:
    own = acting_key(actor, Role.ADMIN)
    project = _project(actor, grant.project_id)
    new = narrowed(actor, own, grant)
    _require_room(project.id)
    return keys.create_key(project, new, by=actor)


def listing(actor: Actor, wanted: KeyListing) -> QuerySet[Key]:
    found = _reachable(actor).filter(project=_project(actor, wanted.project_id), short_lived=wanted.short_lived)
    found = found.filter(_STATUSES[wanted.status]) if wanted.status else found
    return found.filter(**wanted.model_dump(include={"user_id"}, exclude_none=True)).exclude(prefix="")


def get(actor: Actor, key_id: UUID) -> Key:
    """This also finds the keys without a secret, which only record who did something."""
    key = _reachable(actor).filter(id=key_id).first()
    if key is None:
        raise NotFound("There is no such key.")
    return key


def revoke(actor: Actor, key_id: UUID) -> Key:
    key = get(actor, key_id)
    if not (key.prefix or key.short_lived):
        raise Conflict("This key stands for a person; change their membership instead.", code="key_of_person")
    return keys.revoke(actor, key)


def update(actor: Actor, key_id: UUID, change: KeyChange) -> Key:
    key = get(actor, key_id)
    _require_may_mark(actor)
    return keys.mark(actor, key, teammate=change.teammate)


@transaction.atomic
def rotate(actor: Actor, key_id: UUID, rotation: Rotation) -> tuple[Key, str]:
    """The new key has the old one's rights and expiry."""
    row = Key.objects.filter(id=get(actor, key_id).id)
    row.select_for_update(no_key=True).exists()
    old = get(actor, key_id)  # read again, under the lock
    if old.replaced_by:
        raise Conflict(f"This key has been rotated; its successor is {old.replaced_by}.", code="key_rotated")
    if old.short_lived or not old.prefix:
        raise Conflict("Neither a short-lived key nor a person's can be rotated.", code="not_rotatable")
    if old.status != "active":
        raise Conflict(f"This key is {old.status}; create another.", code="key_ended")
    if rotation.overlap_seconds:
        _require_room(old.project_id)
    same = {name: getattr(old, name) or None for name in ("role", "name", *ID_NAMES)}
    copy = NewKey(**same, namespaces=tuple(old.namespaces), teammate=old.teammate)
    new, secret = keys.store_key(actor, old.project_id, copy.model_copy(update={"expires_at": old.expires_at}))
    end = end_within(rotation.overlap_seconds, old)
    Key.objects.filter(id=old.id).update(expires_at=end, replaced_by=new.id)
    keys.audit(actor, "key.rotated", old, replaced_by=str(new.id), expires_at=end.isoformat())
    keys.audit(actor, "key.created", new, replaces=str(old.id), teammate=new.teammate)
    return new, secret


def acting_key(actor: Actor, role: Role) -> Key | None:
    """Returns the actor's own key, or None for the server's operator. It refuses an actor that may not manage keys."""
    actor.require(role, "Managing keys")
    if actor.highest_origin != Origin.ADMIN:
        raise Forbidden("A model cannot make or manage keys.", code="cannot_mint")
    if actor.key_id is None:
        return None
    own = Key.objects.filter(id=actor.key_id).first()
    if own is None or own.status != "active":
        raise Unauthenticated("This key has just stopped working.", code="invalid_key")
    if own.short_lived:
        raise Forbidden("A short-lived key cannot make or manage keys.", code="cannot_mint")
    return own


def narrowed(actor: Actor, own: Key | None, new: K) -> K:
    """Fills in the actor's limits, and refuses whatever goes past them."""
    actor.require(new.role, f"Making a key with the role {new.role}")
    if new.teammate:
        _require_may_mark(actor)
    bound = actor.stamp(Scope(new.user_id or "", new.agent_id or "", new.run_id or ""))
    for namespace in new.namespaces:
        actor.require_namespace(namespace)
    end = own.expires_at if own else None
    if end and new.expires_at and new.expires_at > end:
        raise Forbidden(
            f"This key expires at {end.isoformat()}, and cannot make one that outlives it.", code="outlives_key"
        )
    inherited = {"namespaces": new.namespaces or actor.namespaces, "expires_at": new.expires_at or end}
    return new.model_copy(update={**bound.ids, **inherited})


def end_within(seconds: int, key: Key | None) -> datetime:
    """Returns the time `seconds` from now, or the key's expiry if that is sooner."""
    end = timezone.now() + timedelta(seconds=seconds)
    return min(end, key.expires_at) if key and key.expires_at else end


def _require_may_mark(actor: Actor) -> None:
    actor.require(Role.ADMIN, "Marking a key as a teammate's")
    actor.require_record("Marking a key as a teammate's")


def _reachable(actor: Actor) -> QuerySet[Key]:
    own = acting_key(actor, Role.ADMIN)
    found = Key.objects.filter(role__in=[role for role in Role if actor.has(role)], **actor.fixed_ids)
    if not actor.has_record:
        found = found.filter(teammate=False)
    if actor.namespaces:
        found = found.filter(namespaces__contained_by=list(actor.namespaces)).exclude(namespaces=[])
    if own and own.expires_at:
        found = found.filter(
            Q(expires_at__lte=own.expires_at) | Q(short_lived=True, created_by__expires_at__lte=own.expires_at)
        )
    everywhere = actor.has(Role.OWNER) and not (actor.bound.ids or actor.namespaces)
    place = Q(project__workspace_id=actor.workspace_id) if everywhere else Q(project_id=actor.project_id)
    return found.filter(place).select_related("created_by")


def _project(actor: Actor, project_id: UUID | None) -> Project:
    if project_id and project_id != actor.project_id and actor.has(Role.OWNER):
        return managing.get(actor, project_id)
    project = Project.objects.filter(id=actor.project_id).first()
    if project is None or project_id not in (None, project.id):
        raise NotFound("There is no such project.")
    return project


def _require_room(project_id: UUID) -> None:
    lock(f"keys {project_id}")
    working = Key.objects.filter(_STATUSES["active"], project_id=project_id, short_lived=False).exclude(prefix="")
    if working.count() >= limits.KEYS:
        raise Conflict(
            f"A project may have {limits.KEYS:,} active keys; revoke one, or use short-lived keys.",
            code="too_many_keys",
        )
