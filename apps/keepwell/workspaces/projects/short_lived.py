"""Keys that a backend mints for one end user, and that stop working when its own does."""

from datetime import timedelta
from typing import Annotated, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import TextField, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone
from pydantic import Field

from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, NotFound
from keepwell.core.scope import ID_NAMES
from keepwell.core.shapes import Count, Flag, Name, Shape
from keepwell.workspaces.projects import granting, keys
from keepwell.workspaces.projects.models import UNTIDIED, Key

# Until then its holder is told that it has expired, and not that it is unknown.
KEPT_AFTER_EXPIRY = timedelta(days=1)
_TIDIED_AT_ONCE = 1_000


class NewShortLivedKey(Shape):
    """It also gets the ids of the key that asks, and its namespaces unless fewer are named."""

    user_id: Name
    agent_id: Name | None = None
    run_id: Name | None = None
    role: Literal["reader", "agent"] = "agent"
    namespaces: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    expires_in: Annotated[Count, Field(ge=1, le=limits.SHORT_LIFE_SECONDS)] = 3600
    """Seconds. It ends sooner if the key that asks does."""
    teammate: Flag = False
    """Opens the project record to it. Needs an admin's key."""


@transaction.atomic
def mint(actor: Actor, asked: NewShortLivedKey) -> tuple[Key, str]:
    """Only a teammate's is audited: there may be thousands of the others, and each row says who made it."""
    own = granting.acting_key(actor, Role.AGENT)
    new = granting.narrowed(actor, own, keys.NewKey(**asked.model_dump(exclude={"expires_in"})))
    # Counted without a lock, which would have a backend's requests wait for each other.
    unexpired = Key.objects.filter(created_by=own, expires_at__gt=timezone.now(), short_lived=True)
    if unexpired.count() >= limits.SHORT_LIVED_KEYS:
        raise Conflict(
            f"A key may have {limits.SHORT_LIVED_KEYS:,} unexpired short-lived keys; mint them with shorter lives.",
            code="too_many_keys",
        )
    new = new.model_copy(update={"expires_at": granting.end_within(asked.expires_in, own)})
    key, secret = keys.store_key(actor, actor.project_id, new, short_lived=True)
    if key.teammate:
        keys.audit(actor, "key.created", key, teammate=True)
    return key, secret


def revoke(actor: Actor, key_id: UUID) -> Key:
    """Revokes a key that the actor minted, as when its user signs out."""
    own = granting.acting_key(actor, Role.AGENT)
    key = Key.objects.filter(id=key_id, project_id=actor.project_id, created_by=own, short_lived=True).first()
    if key is None:
        raise NotFound("This key has minted no such key.")
    # Not audited either, for sign-outs are as many as sign-ins.
    key.revoked_at = key.revoked_at or timezone.now()
    Key.objects.filter(id=key.id).update(revoked_at=key.revoked_at)
    return key


def tidy() -> None:
    """Deletes the expired keys that were never used. Records refer to the others, so those keep only their maker."""
    old = Key.objects.filter(UNTIDIED, expires_at__lt=timezone.now() - KEPT_AFTER_EXPIRY)
    while ids := list(old.values_list("id", flat=True)[:_TIDIED_AT_ONCE]):
        Key.objects.filter(id__in=ids, last_used_at=None).delete()
        Key.objects.filter(id__in=ids).update(
            digest=Concat(Value("tidied "), Cast("id", TextField()), output_field=TextField()),
            prefix="",
            namespaces=[],
            **dict.fromkeys(ID_NAMES, ""),
        )
