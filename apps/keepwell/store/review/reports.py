"""Sends a memory that someone calls wrong to review. It stays in force until an admin agrees to delete it."""

from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.store.actions import ledger_writes
from keepwell.store.memories import selectors
from keepwell.store.policy.decisions import record_of, write_on
from keepwell.store.policy.models import Review
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Verdict

_VERDICT = Verdict(Effect.HOLD, "built-in:reported-wrong")


def report_wrong(actor: Actor, memory_id: UUID, *, by: Scope, reason: str | None) -> UUID | None:
    """Returns the id of the review. Call it in a transaction. All reports of one version share one review."""
    realm_id = actor.realm_of(selectors.get_memory(actor, memory_id).scope)
    writer = ledger_writes.LedgerWrite(actor, realm_id)
    memory = selectors.get_memory(actor, memory_id)
    waiting = Review.objects.filter(
        realm_id=writer.realm_id, memory_id=memory.id, memory_version=memory.version, status=Review.Status.OPEN
    )
    if review := waiting.filter(action__in=["create", "delete"]).first():
        return review.id
    write = write_on(actor, "delete", memory)
    record_of(actor, write, _VERDICT, memory.id).save()
    # The review has the memory's scope. A reason from another scope is left out, as erasing that would not reach it.
    return writer.hold(write, _VERDICT, memory, {"reason": reason if by == memory.scope else None}).review_id
