"""Routes for keys."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.scope import ID_NAMES
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.workspaces.projects import granting, short_lived
from keepwell.workspaces.projects.granting import Grant, KeyChange, KeyListing, Rotation
from keepwell.workspaces.projects.models import Key
from keepwell.workspaces.projects.short_lived import NewShortLivedKey


class ShownKey(BaseModel):
    id: UUID
    project_id: UUID
    name: str | None
    prefix: str | None
    """The secret's first characters."""
    role: Role
    status: Literal["active", "expired", "revoked"]
    user_id: str | None
    agent_id: str | None
    run_id: str | None
    namespaces: list[str]
    """Empty means all."""
    teammate: bool
    """Whether it has the project record even where it, or an MCP call, is bound to a user."""
    short_lived: bool
    created_by_key_id: UUID | None
    """The key that made it. Null for a command on the server."""
    replaced_by: UUID | None
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None
    """To the minute."""

    @classmethod
    def of(cls, key: Key, secret: str | None = None) -> Self:
        named = {name: getattr(key, name) or None for name in ("name", "prefix", *ID_NAMES)}
        derived = {
            "status": key.status,
            "expires_at": key.ends_at,
            "created_by_key_id": key.created_by_id,
            "secret": secret,
        }
        return cls.model_validate(vars(key) | named | derived)


class IssuedKey(ShownKey):
    secret: str
    """Shown only here."""


@route("POST /keys", Role.ADMIN, {201: IssuedKey}, example={"name": "support backend", "role": "agent"})
def create_key(actor: Actor, body: Grant) -> IssuedKey:
    """Make a key that has no more than this one has."""
    return IssuedKey.of(*granting.create(actor, body))


@route("GET /keys", Role.ADMIN, {200: Listed[ShownKey]})
def list_keys(actor: Actor, query: KeyListing) -> Listed[ShownKey]:
    """List a project's keys that have no more than this one has, newest first."""
    return listed(paginate(granting.listing(actor, query), NEWEST_FIRST, query), ShownKey.of)


@route("GET /keys/{key_id}", Role.ADMIN, {200: ShownKey})
def get_key(actor: Actor, key_id: UUID) -> ShownKey:
    """Describe a key."""
    return ShownKey.of(granting.get(actor, key_id))


@route("PATCH /keys/{key_id}", Role.ADMIN, {200: ShownKey}, example={"teammate": True})
def update_key(actor: Actor, key_id: UUID, body: KeyChange) -> ShownKey:
    """Mark a key as a teammate's, or take the mark away."""
    return ShownKey.of(granting.update(actor, key_id, body))


@route("DELETE /keys/{key_id}", Role.ADMIN, {200: ShownKey})
def revoke_key(actor: Actor, key_id: UUID) -> ShownKey:
    """Revoke a key at once, and with it the short-lived keys that it minted."""
    return ShownKey.of(granting.revoke(actor, key_id))


@route("POST /keys/{key_id}/rotate", Role.ADMIN, {201: IssuedKey}, example={"overlap_seconds": 3600})
def rotate_key(actor: Actor, key_id: UUID, body: Rotation) -> IssuedKey:
    """Replace a key by one with the same rights and expiry. Both work until the overlap ends."""
    return IssuedKey.of(*granting.rotate(actor, key_id, body))


@route("POST /keys/short-lived", Role.AGENT, {201: IssuedKey}, example={"user_id": "ana", "expires_in": 900})
def mint_short_lived_key(actor: Actor, body: NewShortLivedKey) -> IssuedKey:
    """Mint a key for one end user. It works only while this one does."""
    return IssuedKey.of(*short_lived.mint(actor, body))


@route("DELETE /keys/short-lived/{key_id}", Role.AGENT, {200: ShownKey})
def revoke_short_lived_key(actor: Actor, key_id: UUID) -> ShownKey:
    """Revoke a short-lived key that this one minted."""
    return ShownKey.of(short_lived.revoke(actor, key_id))
