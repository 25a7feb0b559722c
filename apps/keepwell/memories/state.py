"""A memory at one moment, as an immutable value. Every ledger entry holds one, whole."""

import json
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Annotated, Any, Self
from uuid import UUID, uuid5

from pydantic import AfterValidator, BaseModel, ConfigDict

from keepwell.core.actor import Origin, Signature
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.memories.kinds import Episode, Kind, Procedure
from keepwell.passages.index import Searchable

Utc = Annotated[datetime, AfterValidator(lambda moment: moment.astimezone(UTC))]

# Two memories that agree in these say the same thing.
STATEMENT = {"kind", "namespace", "key", "text", "value", "episode", "procedure", "occurred_start", "occurred_end"}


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
        mine, theirs = self.model_dump(mode="json"), other.model_dump(mode="json")
        return [name for name in mine if _canonical(mine[name]) != _canonical(theirs[name])]

    def statement(self, realm_id: UUID) -> UUID:
        return uuid5(self.scope.digest(realm_id), _canonical(self.model_dump(mode="json", include=STATEMENT)))

    def slot(self, realm_id: UUID) -> UUID:
        """Memories compete only within a slot: one key in one namespace of one scope, or else one statement."""
        if not self.key:
            return self.statement(realm_id)
        return uuid5(self.scope.digest(realm_id), _canonical([self.namespace, self.key]))

    def searchable(self, realm_id: UUID) -> Searchable:
        structure = self.episode or self.procedure
        value = self.value if isinstance(self.value, str | None) else _canonical(self.value)
        extras = [part for part in (value, structure and structure.describe()) if part and part not in self.text]
        return Searchable(self.scope.digest(realm_id), "memory", "\n".join([self.text, *extras]), label=self.key)


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
