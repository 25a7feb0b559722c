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
from keepwell.language.marking.marks import Sort
from keepwell.store.memories.kinds import Episode, Kind, Procedure
from keepwell.store.memories.relations import Mention, Relation
from keepwell.store.passages.index import Searchable

Utc = Annotated[datetime, AfterValidator(lambda moment: moment.astimezone(UTC))]

# The member of metadata that names an application. Memories of two applications never repeat or rival each other.
APP = "app_id"
_WORDS = ("text", "value", "episode", "procedure", "relations")
# Two memories that agree in these fields say the same thing.
STATEMENT = {"kind", "namespace", "key", "occurred_start", "occurred_end", *_WORDS}


class Standing(StrEnum):
    """The part of a status that does not depend on the clock."""

    PENDING = "pending"
    ACCEPTED = "accepted"
    DELETED = "deleted"


class Sighting(BaseModel):
    """A sighting records one time that a memory was stated."""

    model_config = ConfigDict(frozen=True)

    at: Utc
    origin: Origin
    confidence: float
    expires_at: Utc | None = None
    turn: int = 0
    """The place of its message in the conversation, which orders sightings that have the same time."""


class State(BaseModel):
    """A state is one revision of a memory. Old entries are read for ever, so a field added here needs a default."""

    model_config = ConfigDict(frozen=True, from_attributes=True)

    id: UUID
    version: int = 1
    standing: Standing = Standing.ACCEPTED
    scope: Scope
    kind: Kind
    sort: Sort | None = None
    """What sort of statement it is, if it was extracted from a message."""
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
    """They are in order of time."""
    evidence_count: int = 1
    valid_from: Utc
    valid_to: Utc | None = None
    expires_at: Utc | None
    superseded_by: UUID | None = None
    closed: bool = False
    """Someone superseded it by its id, so `valid_to` is fixed, whatever its rivals say."""
    conflicts_with: tuple[UUID, ...] = ()
    created_by: Signature
    created_at: Utc
    updated_at: Utc
    last_verified_at: Utc

    def but(self, **changes: Any) -> Self:
        """Returns a copy with these fields changed. They are not validated."""
        return self.model_copy(update=changes)

    def differences(self, other: "State") -> list[str]:
        """Returns the names of the fields in which the two differ."""
        # Compared as JSON, since Python takes 1 and True for equal.
        mine = self.model_dump(mode="json")
        theirs = other.model_dump(mode="json")
        return [name for name in mine if _canonical(mine[name]) != _canonical(theirs[name])]

    @property
    def app(self) -> str:
        return app_in(self.metadata)

    def _owner_digest(self, realm_id: UUID) -> UUID:
        digest = self.scope.digest(realm_id)
        return uuid5(digest, self.app) if self.app else digest

    def statement(self, realm_id: UUID) -> UUID:
        """Returns a digest that is equal for memories that say the same in one scope and application."""
        said = self.model_dump(mode="json", include=STATEMENT)
        said |= {name: composed(said[name]) for name in _WORDS}
        return uuid5(self._owner_digest(realm_id), _canonical(said))

    @property
    def taken_back(self) -> bool:
        """Tells whether it was deleted because its evidence was undone or moved.

        Its earlier revisions stay readable.
        """
        return self.standing == Standing.DELETED and not self.evidence_count

    @property
    def claim(self) -> Relation | None:
        """Returns the relation by which it competes with other memories, if it has no key to compete by."""
        return self.relations[0] if self.relations and self.kind == "semantic" and not self.key else None

    @property
    def competes(self) -> bool:
        """Tells whether a memory in other words can be its rival."""
        return bool(self.key or self.claim)

    @property
    def mentions(self) -> list[Mention]:
        ends = [end for relation in self.relations for end in (relation.subject, relation.object)]
        return list(dict.fromkeys([*ends, *self.entities]))

    def slot(self, realm_id: UUID) -> UUID:
        """Returns the id of its slot. Only memories in one slot can repeat or supersede each other.

        A slot is one key, or one question that relations answer, in one namespace of one scope and application. A
        memory with neither shares its slot only with those that say the same.
        """
        subject = self.claim.question if self.claim else self.key
        if not subject:
            return self.statement(realm_id)
        return uuid5(self._owner_digest(realm_id), _canonical([self.namespace, subject]))

    def searchable(self, realm_id: UUID) -> Searchable:
        text = text_with_fields(self.text, self.value, self.episode or self.procedure)
        return Searchable(self.scope.digest(realm_id), "memory", text, label=self.key)


def app_in(metadata: JsonObject) -> str:
    app = metadata.get(APP)
    return app if isinstance(app, str) else ""


def text_with_fields(text: str, value: object, structure: Episode | Procedure | None) -> str:
    """Returns a memory's text, followed by what only its structured fields say."""
    written = value if isinstance(value, str | None) else _canonical(value)
    described = structure.describe() if structure else None
    extra = [part for part in (written, described) if part and part not in text]
    return "\n".join([text, *extra])


def graph_scope(scope: Scope) -> Scope:
    """Returns the scope of a memory's entities. A user's are the same for all their agents and runs."""
    return Scope(scope.user_id) if scope.user_id else scope


def graph_digest(realm_id: UUID, scope: Scope) -> UUID:
    return graph_scope(scope).digest(realm_id)


def entity_id(realm_id: UUID, scope: Scope, key: str) -> UUID:
    return uuid5(graph_digest(realm_id, scope), key)


def composed(value: object) -> object:
    """Returns the value with its strings in NFC, so that the two ways to write an accent are the same text."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, list):
        return [composed(member) for member in value]
    if isinstance(value, dict):
        return {name: composed(member) for name, member in value.items()}
    return value


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
