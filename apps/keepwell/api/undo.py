"""Routes for restoring deleted memories, and undoing what a source wrote."""

from uuid import UUID

from pydantic import BaseModel

from keepwell.api.memories import CHANGED, Justified, Removals, Written, WrittenBatch, written
from keepwell.api.routing import route
from keepwell.core.actor import Actor, Role
from keepwell.memories.clocks import clocks_for
from keepwell.memories.shown import Memory
from keepwell.operations.shown import ShownOperation
from keepwell.policy import restoration
from keepwell.policy.reverting import Effect
from keepwell.undo import undoing
from keepwell.undo.requests import NewUndo, UndoTrial

_ID = "7d2f4c1e-5b0a-4c53-9f3e-2a6b8c9d0e1f"
_SOURCE = {"key_id": _ID, "since": "2025-06-10"}


class Reversal(BaseModel):
    effect: Effect
    before: Memory | None
    after: Memory
    later_work: bool
    """Someone else has written to it since the source did. What they wrote stays, unless the memory goes."""


class UndoPreview(BaseModel):
    counts: dict[str, int]
    complete: bool
    """False if the source is too large to plan in a request. The counts of memories then cover a part."""
    fingerprint: str
    memories: list[Reversal]


@route("POST /memories/{memory_id}/restore", Role.AGENT, CHANGED, example={"reason": "Deleted by mistake."})
def restore_memory(actor: Actor, memory_id: UUID, body: Justified) -> tuple[int, Written]:
    """Restore a deleted memory, within the project's `restore_days`."""
    return written(actor, restoration.restore(actor, [memory_id], reason=body.reason)[0])


@route("POST /memories/batch/restore", Role.AGENT, {200: WrittenBatch}, example={"ids": [_ID]})
def restore_batch(actor: Actor, body: Removals) -> WrittenBatch:
    """Restore several deleted memories, all or none."""
    outcomes, clocks = restoration.restore(actor, body.ids, reason=body.reason, field="ids"), clocks_for(actor)
    return WrittenBatch(results=[Written.after(outcome, clocks) for outcome in outcomes])


@route("POST /undos/preview", Role.ADMIN, {200: UndoPreview}, example=_SOURCE, reads=True)
def preview_undo(actor: Actor, body: UndoTrial) -> UndoPreview:
    """Tell what undoing a source would remove, change back and restore."""
    found, clocks = undoing.preview(actor, body, offset=body.offset, limit=body.limit), clocks_for(actor)
    memories = [
        Reversal(
            effect=one.effect,
            before=one.before and Memory.of(one.before, clocks),
            after=Memory.of(one.after, clocks),
            later_work=one.later_work,
        )
        for one in found.listed
    ]
    return UndoPreview(counts=found.counts, complete=found.complete, fingerprint=found.fingerprint, memories=memories)


@route("POST /undos", Role.ADMIN, {202: ShownOperation}, example=_SOURCE | {"reason": "The key leaked."})
def undo_source(actor: Actor, body: NewUndo) -> ShownOperation:
    """Undo all that one operation, conversation, document, run or key wrote."""
    return ShownOperation.of(undoing.start(actor, body))
