"""Sends a memory that someone calls wrong to review. It holds until an admin agrees."""

from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.store.actions import ledger_writes
from keepwell.store.memories import selectors
from keepwell.store.policy.models import Review
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Verdict

_VERDICT = Verdict(Effect.HOLD, "built-in:reported-wrong")


def report_wrong(actor: Actor, memory_id: UUID, *, by: Scope, reason: str | None) -> UUID | None:
    """Call it in a transaction. However many report a version of a memory, it has one review."""
    act = ledger_writes.LedgerWrite(actor, actor.realm_of(selectors.get_memory(actor, memory_id).scope))
    memory = selectors.get_memory(actor, memory_id)
    waiting = Review.objects.filter(
        realm_id=act.realm_id, memory_id=memory.id, memory_version=memory.version, status=Review.Status.OPEN
    )
    if review := waiting.filter(action__in=["create", "delete"]).first():
        return review.id
    write = ledger_writes.write_on(actor, "delete", memory)
    ledger_writes.decision(actor, write, _VERDICT, memory.id).save()
    # The review is in the memory's scope, where erasing a narrower one would not reach the reporter's words.
    return act.hold(write, _VERDICT, memory, {"reason": reason if by == memory.scope else None}).review_id
