"""Memories and ledger entries as callers see them."""

from datetime import date, datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, WithJsonSchema

from keepwell.core.actor import Origin, Role, Signature
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.language.marking.marks import Sort
from keepwell.store.memories.chain import Payload
from keepwell.store.memories.clocks import Clocks, Status
from keepwell.store.memories.kinds import Episode, Kind, Procedure
from keepwell.store.memories.models import Entry
from keepwell.store.memories.relations import Mention, Relation
from keepwell.store.memories.state import State

_TEXT = {"type": "string"}
_NUMBER = {"type": "integer"}
_SOURCE = {
    "type": "object",
    "description": "A message, with its `conversation_id`; characters `start` to `end` of a document; or a memory.",
    "properties": {"type": {"type": "string", "enum": ["message", "document", "memory"]}}
    | dict.fromkeys(["id", "conversation_id", "run_id"], _TEXT)
    | dict.fromkeys(["version", "page", "start", "end"], _NUMBER),
    "required": ["type", "id"],
}
Source = Annotated[JsonObject, WithJsonSchema(_SOURCE)]


class Owned(BaseModel):
    user_id: str | None
    agent_id: str | None
    run_id: str | None
    shared: Literal["project", "workspace"] | None


def owner(scope: Scope) -> dict[str, Any]:
    return {name: value or None for name, value in vars(scope).items()}


class Memory(Owned):
    id: UUID
    text: str
    kind: Kind
    sort: Sort | None
    """What sort of statement it is, if it was extracted from a message."""
    namespace: str
    key: str | None
    value: Any
    episode: Episode | None
    procedure: Procedure | None
    relations: list[Relation]
    entities: list[Mention]
    status: Status
    origin: Origin
    confidence: float
    sources: list[Source]
    evidence_count: int
    metadata: JsonObject
    occurred_start: date | None
    occurred_end: date | None
    valid_from: datetime
    valid_to: datetime | None
    expires_at: datetime | None
    superseded_by: UUID | None
    conflicts_with: list[UUID]
    version: int
    created_by: Signature
    created_at: datetime
    updated_at: datetime
    last_verified_at: datetime

    @classmethod
    def of(cls, state: State, clocks: Clocks, **more: object) -> Self:
        derived = {"key": state.key or None, "status": clocks.status(state)}
        return cls.model_validate(vars(state) | owner(state.scope) | derived | more)


class LedgerEntry(BaseModel):
    number: int
    action: str
    memory_id: UUID
    recorded_at: datetime
    observed_at: datetime | None
    actor: Signature
    imported_by: Signature | None
    """Who copied it here from an archive, if anyone did."""
    reason: str | None
    rule: str | None
    changed: list[str]
    memory: Memory
    link: str

    @classmethod
    def of(cls, entry: Entry) -> Self:
        payload = Payload.model_validate_json(entry.payload or "")
        return cls(
            number=entry.number,
            action=entry.action,
            memory_id=entry.memory_id,
            recorded_at=entry.recorded_at,
            actor=Signature(Role(entry.role), entry.key_id, entry.operation_id),
            memory=Memory.of(payload.state, Clocks(now=entry.recorded_at)),
            link=entry.link,
            **payload.model_dump(exclude={"state"}),
        )
