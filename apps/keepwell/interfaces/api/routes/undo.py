"""Routes for undoing what a source wrote."""

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.interfaces.api.routing import EXAMPLE_ID, route
from keepwell.lifecycle.undo import undoing
from keepwell.lifecycle.undo.irreversible import NotUndone
from keepwell.lifecycle.undo.requests import NewUndo, UndoTrial
from keepwell.operations.shown import ShownOperation
from keepwell.store.actions.reverting import Effect
from keepwell.store.memories.clocks import clocks_for
from keepwell.store.memories.shown import Memory

_SOURCE = {"key_id": EXAMPLE_ID, "since": "2025-06-10"}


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
    not_undone: list[NotUndone]
    """What the source did that an undo cannot take back."""


@route("POST /undos/preview", Role.ADMIN, {200: UndoPreview}, example=_SOURCE, reads=True)
def preview_undo(actor: Actor, body: UndoTrial) -> UndoPreview:
    """Tell what undoing a source would remove, change back and restore."""
    found = undoing.preview(actor, body, offset=body.offset, limit=body.limit)
    clocks = clocks_for(actor)
    memories = [
        Reversal(
            effect=one.effect,
            before=one.before and Memory.of(one.before, clocks),
            after=Memory.of(one.after, clocks),
            later_work=one.later_work,
        )
        for one in found.listed
    ]
    return UndoPreview(
        counts=found.counts,
        complete=found.complete,
        fingerprint=found.fingerprint,
        memories=memories,
        not_undone=found.not_undone,
    )


@route("POST /undos", Role.ADMIN, {202: ShownOperation}, example=_SOURCE | {"reason": "The key leaked."})
def undo_source(actor: Actor, body: NewUndo) -> ShownOperation:
    """Undo all that one operation, conversation, document, run or key wrote."""
    return ShownOperation.of(undoing.start(actor, body))
