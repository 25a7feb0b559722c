"""A memory at one moment, as an immutable value. Every ledger entry holds one, whole."""

import json
import unicodedata
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Annotated, Any, Self
from uuid import UUID, uuid5

from pydantic import AfterValidator, BaseModel, ConfigDict

from keepwell.core.actor import Origin, Signature
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.store.memories.kinds import Episode, Kind, Procedure
from keepwell.store.memories.relations import Mention, Relation
from keepwell.store.passages.index import Searchable

Utc = Annotated[datetime, AfterValidator(lambda moment: moment.astimezone(UTC))]

# The member of metadata that names an application. Memories of two applications never repeat or rival each other.
APP = "app_id"
_WORDS = ("text", "value", "episode", "procedure", "relations")
# Two memories that agree in these say the same thing.
STATEMENT = {"kind", "namespace", "key", "occurred_start", "occurred_end", *_WORDS}


class Standing(StrEnum):
    """The part of a status that does not depend on the clock."""

    PENDING = "pending"
    ACCEPTED = "accepted"
    DELETED = "deleted"


class Sighting(BaseModel):
    """One time that it was said."""

    model_config = ConfigDict(frozen=True)

    at: Utc
    origin: Origin
    confidence: float
    expires_at: Utc | None = None
    turn: int = 0
    """Orders what a conversation said at one time."""


class State(BaseModel):
    """Entries are read for ever, so a field added here needs a default."""

    model_config = ConfigDict(frozen=True, from_attributes=True)

    id: UUID
    version: int = 1
    standing: Standing = Standing.ACCEPTED
    scope: Scope
    kind: Kind
    namespace: str
    key: str
    text: str
    value: Any
    episode: Episode | None
    procedure: Procedure | None
    metadata: JsonObject
    occurred_start: date | None = None
    occurred_end: date | None = None
    offset_seconds: int = 0
    """The speaker's offset from UTC, in which the text's "yesterday" is read."""
    relations: tuple[Relation, ...] = ()
    entities: tuple[Mention, ...] = ()
    origin: Origin
    confidence: float
    sources: tuple[JsonObject, ...] = ()
    sightings: tuple[Sighting, ...]
    """In order of time."""
    evidence_count: int = 1
    valid_from: Utc
    valid_to: Utc | None = None
    expires_at: Utc | None
    superseded_by: UUID | None = None
    closed: bool = False
    """Someone superseded it by its id, so `valid_to` stands whatever its rivals say."""
    conflicts_with: tuple[UUID, ...] = ()
    created_by: Signature
    created_at: Utc
    updated_at: Utc
    last_verified_at: Utc

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def differences(self, other: "State") -> list[str]:
        # Compared as JSON, since Python takes 1 and True for equal.
        mine = self.model_dump(mode="json")
        theirs = other.model_dump(mode="json")
        return [name for name in mine if _canonical(mine[name]) != _canonical(theirs[name])]

    @property
    def app(self) -> str:
        return app_in(self.metadata)

    def _home(self, realm_id: UUID) -> UUID:
        digest = self.scope.digest(realm_id)
        return uuid5(digest, self.app) if self.app else digest

    def statement(self, realm_id: UUID) -> UUID:
        said = self.model_dump(mode="json", include=STATEMENT)
        said |= {name: composed(said[name]) for name in _WORDS}
        return uuid5(self._home(realm_id), _canonical(said))

    @property
    def taken_back(self) -> bool:
        """Deleted because its evidence was undone or moved. What the store believed before that can still be read."""
        return self.standing == Standing.DELETED and not self.evidence_count

    @property
    def claim(self) -> Relation | None:
        """The relation by which it competes with other memories, if it has no key to do so by."""
        return self.relations[0] if self.relations and self.kind == "semantic" and not self.key else None

    @property
    def competes(self) -> bool:
        """Whether a memory in other words can be its rival."""
        return bool(self.key or self.claim)

    @property
    def mentions(self) -> list[Mention]:
        ends = [end for relation in self.relations for end in (relation.subject, relation.object)]
        return list(dict.fromkeys([*ends, *self.entities]))

    def slot(self, realm_id: UUID) -> UUID:
        """Memories compete only within a slot: one key or question, in one namespace of one scope and application."""
        subject = self.claim.question if self.claim else self.key
        if not subject:
            return self.statement(realm_id)
        return uuid5(self._home(realm_id), _canonical([self.namespace, subject]))

    def searchable(self, realm_id: UUID) -> Searchable:
        text = spelt_out(self.text, self.value, self.episode or self.procedure)
        return Searchable(self.scope.digest(realm_id), "memory", text, label=self.key)


def app_in(metadata: JsonObject) -> str:
    return app if isinstance(app := metadata.get(APP), str) else ""


def spelt_out(text: str, value: object, structure: Episode | Procedure | None) -> str:
    """A memory's text, followed by what only its structured fields say."""
    written = value if isinstance(value, str | None) else _canonical(value)
    return "\n".join(
        [text, *(part for part in (written, structure and structure.describe()) if part and part not in text)]
    )


def graph_scope(scope: Scope) -> Scope:
    """A user's entities are the same for all their agents and runs, and never another user's."""
    return Scope(scope.user_id) if scope.user_id else scope


def graph_digest(realm_id: UUID, scope: Scope) -> UUID:
    return graph_scope(scope).digest(realm_id)


def entity_id(realm_id: UUID, scope: Scope, key: str) -> UUID:
    return uuid5(graph_digest(realm_id, scope), key)


def composed(value: object) -> object:
    """An accent may be part of its letter or a character of its own, and both are the same text."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, list):
        return [composed(member) for member in value]
    if isinstance(value, dict):
        return {name: composed(member) for name, member in value.items()}
    return value


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
