"""Routes for memories."""

from typing import Annotated, Self
from uuid import UUID

from pydantic import BaseModel, Field

from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid
from keepwell.core.paging import paginate
from keepwell.core.shapes import Instant, Paged, Reason, Shape
from keepwell.interfaces.api.routing import EXAMPLE_ID, Listed, listed, route
from keepwell.recall.search.provenance import Provenance, why
from keepwell.store.actions import correcting, creating, deleting, restoring
from keepwell.store.actions.drafting import secrets_in
from keepwell.store.actions.ledger_writes import Outcome, Result
from keepwell.store.actions.proposals import Correction, NewMemory
from keepwell.store.memories import selectors
from keepwell.store.memories.clocks import Clocks, Timed, clocks_for
from keepwell.store.memories.selectors import Listing, Selection
from keepwell.store.memories.shown import LedgerEntry, Memory
from keepwell.store.memories.state import State
from keepwell.store.policy.rules import Effect

Batch = Field(min_length=1, max_length=limits.BATCH)
VersionParameter = Annotated[int, Field(ge=1, le=2**31 - 1)]


class Written(Memory):
    outcome: Result
    rule: str
    """The rule that allowed or held this write."""
    review_id: UUID | None
    superseded: list[UUID]
    """The memories that this write ended."""
    redactions: dict[str, int]
    """How many secrets of each kind were taken out."""

    @classmethod
    def after(cls, outcome: Outcome, clocks: Clocks) -> Self:
        more = {name: getattr(outcome, name) for name in ("review_id", "redactions")}
        more["superseded"] = [old.id for old in outcome.superseded]
        return cls.of(outcome.memory, clocks, outcome=outcome.result, rule=outcome.verdict.rule, **more)


class WrittenBatch(BaseModel):
    results: list[Written]


class Deleted(BaseModel):
    deleted: int
    held: int = Field(0, exclude_if=lambda count: not count)
    """Present if policy holds some deletions for review."""
    refused: int = Field(0, exclude_if=lambda count: not count)
    """Present if policy protects some memories from this key."""
    redactions: dict[str, int] = Field({}, exclude_if=lambda found: not found)
    """Present if secrets were taken out of the reason."""


class Justified(Shape):
    reason: Reason | None = None


class Expiry(Justified):
    at: Instant | None = None
    """Now, unless given."""


class Revision(Timed):
    version: VersionParameter | None = None


class Removal(Justified):
    version: VersionParameter | None = None


class ScopeRemoval(Selection, Justified):
    pass


class NewMemories(Shape):
    memories: Annotated[list[NewMemory], Batch]


class AddressedCorrection(Correction):
    id: UUID


class Corrections(Shape):
    memories: Annotated[list[AddressedCorrection], Batch]


class Removals(Justified):
    ids: Annotated[list[UUID], Batch]


def written(actor: Actor, outcome: Outcome) -> tuple[int, Written]:
    return {"created": 201, "held": 202}.get(outcome.result, 200), Written.after(outcome, clocks_for(actor))


def _batch(actor: Actor, outcomes: list[Outcome]) -> WrittenBatch:
    clocks = clocks_for(actor)
    return WrittenBatch(results=[Written.after(outcome, clocks) for outcome in outcomes])


CREATED = {201: Written, 200: Written, 202: Written}
CHANGED = {200: Written, 202: Written}
_EXAMPLE = {"text": "Prefers to be contacted by phone.", "user_id": "u1", "key": "contact", "value": "phone"}


@route("POST /memories", Role.AGENT, CREATED, example=_EXAMPLE)
def create_memory(actor: Actor, body: NewMemory) -> tuple[int, Written]:
    """Store a memory verbatim.

    201 for a new one, 200 for an exact repeat, 202 when policy holds it for review, 403 when policy refuses it.
    """
    return written(actor, creating.remember(actor, [body])[0])


@route("GET /memories", Role.READER, {200: Listed[Memory]})
def list_memories(actor: Actor, query: Listing) -> Listed[Memory]:
    """List memories, newest first."""
    clocks = clocks_for(actor, query)
    return listed(
        selectors.list_memories(actor, query, clocks), lambda row: Memory.of(State.model_validate(row), clocks)
    )


@route("DELETE /memories", Role.AGENT, {200: Deleted})
def delete_memories(actor: Actor, query: ScopeRemoval) -> Deleted:
    """Delete every memory of a user, an agent or a run."""
    effects = deleting.delete_selection(actor, query, reason=query.reason)
    return Deleted(
        deleted=effects[Effect.ALLOW],
        held=effects[Effect.HOLD],
        refused=effects[Effect.REFUSE],
        redactions=secrets_in(Correction(reason=query.reason)),
    )


@route("GET /memories/{memory_id}", Role.READER, {200: Memory})
def get_memory(actor: Actor, memory_id: UUID, query: Revision) -> Memory:
    """Read a memory, now or by either clock, or one of its versions."""
    clocks = clocks_for(actor, query)
    if query.version is None:
        return Memory.of(selectors.get_memory(actor, memory_id, clocks), clocks)
    if query.known_at:
        raise Invalid.field("version", "cannot be given together with known_at")
    return Memory.of(selectors.get_version(actor, memory_id, query.version), clocks)


@route("PATCH /memories/{memory_id}", Role.AGENT, CHANGED, example={"text": "Lives in Ghent.", "version": 1})
def correct_memory(actor: Actor, memory_id: UUID, body: Correction) -> tuple[int, Written]:
    """Correct a memory that was wrong."""
    return written(actor, correcting.correct(actor, [(memory_id, body)])[0])


@route("DELETE /memories/{memory_id}", Role.AGENT, CHANGED)
def delete_memory(actor: Actor, memory_id: UUID, query: Removal) -> tuple[int, Written]:
    """Delete a memory."""
    return written(actor, deleting.delete(actor, [memory_id], reason=query.reason, version=query.version)[0])


@route("POST /memories/{memory_id}/supersede", Role.AGENT, CREATED, example={"text": "Lives in Cork."})
def supersede_memory(actor: Actor, memory_id: UUID, body: Correction) -> tuple[int, Written]:
    """Replace a memory that was true and has changed.

    The reply is the successor. It takes the old one's scope and, unless you name others, its kind, namespace and key.
    """
    return written(actor, creating.supersede(actor, memory_id, body))


@route("POST /memories/{memory_id}/expire", Role.AGENT, CHANGED, example={"reason": "The trip is over."})
def expire_memory(actor: Actor, memory_id: UUID, body: Expiry) -> tuple[int, Written]:
    """End a memory that has no successor."""
    return written(actor, correcting.expire(actor, memory_id, at=body.at, reason=body.reason))


@route("POST /memories/{memory_id}/verify", Role.AGENT, CHANGED, example={"reason": "Confirmed in a call."})
def verify_memory(actor: Actor, memory_id: UUID, body: Justified) -> tuple[int, Written]:
    """Confirm that a memory is still true, which clears `stale`."""
    return written(actor, correcting.verify(actor, memory_id, reason=body.reason))


@route("GET /memories/{memory_id}/history", Role.READER, {200: Listed[LedgerEntry]})
def memory_history(actor: Actor, memory_id: UUID, query: Paged) -> Listed[LedgerEntry]:
    """List a memory's ledger entries, oldest first."""
    return listed(paginate(selectors.history(actor, memory_id), ["number"], query), LedgerEntry.of)


@route("GET /memories/{memory_id}/why", Role.READER, {200: Provenance})
def why_believed(actor: Actor, memory_id: UUID) -> Provenance:
    """Tell why a memory is believed."""
    return why(actor, memory_id)


@route("POST /memories/batch", Role.AGENT, {200: WrittenBatch}, example={"memories": [_EXAMPLE]})
def create_batch(actor: Actor, body: NewMemories) -> WrittenBatch:
    """Store several memories, all or none."""
    return _batch(actor, creating.remember(actor, body.memories, field="memories"))


@route(
    "PATCH /memories/batch",
    Role.AGENT,
    {200: WrittenBatch},
    example={"memories": [{"id": EXAMPLE_ID, "confidence": 0.5}]},
)
def correct_batch(actor: Actor, body: Corrections) -> WrittenBatch:
    """Correct several memories, all or none."""
    edits = [(one.id, Correction(**one.model_dump(exclude_unset=True, exclude={"id"}))) for one in body.memories]
    return _batch(actor, correcting.correct(actor, edits, field="memories"))


@route("POST /memories/batch/delete", Role.AGENT, {200: WrittenBatch}, example={"ids": [EXAMPLE_ID]})
def delete_batch(actor: Actor, body: Removals) -> WrittenBatch:
    """Delete several memories, all or none."""
    return _batch(actor, deleting.delete(actor, body.ids, reason=body.reason, field="ids"))


@route("POST /memories/{memory_id}/restore", Role.AGENT, CHANGED, example={"reason": "Deleted by mistake."})
def restore_memory(actor: Actor, memory_id: UUID, body: Justified) -> tuple[int, Written]:
    """Restore a deleted memory, within the project's `restore_days`."""
    return written(actor, restoring.restore(actor, [memory_id], reason=body.reason)[0])


@route("POST /memories/batch/restore", Role.AGENT, {200: WrittenBatch}, example={"ids": [EXAMPLE_ID]})
def restore_batch(actor: Actor, body: Removals) -> WrittenBatch:
    """Restore several deleted memories, all or none."""
    return _batch(actor, restoring.restore(actor, body.ids, reason=body.reason, field="ids"))
