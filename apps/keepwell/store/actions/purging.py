"""The ledger writes of erasure, purging and retention. Call each inside a transaction."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.store.actions import deleting
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.memories.ledger import Change, Ledger
from keepwell.store.memories.state import State
from keepwell.store.policy.decisions import record_of, write_on
from keepwell.store.policy.models import Decision
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Verdict, decide

_ERASURE = Verdict(Effect.ALLOW, "built-in:erasure")


def empty(actor: Actor, realm_id: UUID, memory_ids: Collection[UUID], *, action: str) -> int:
    """Takes all content from these memories' entries, whatever the rules say, and counts the entries."""
    ledger = Ledger(realm_id)
    return ledger.empty(actor, memory_ids, action=action)


def restate(actor: Actor, realm_id: UUID, states: Sequence[State]) -> None:
    """Starts again the history of memories whose entries have been emptied."""
    ledger = Ledger(realm_id)
    changes = [Change("restated", state, state, _ERASURE.rule) for state in states]
    ledger.append(actor, changes, reason="Its earlier entries cited something that was removed for good.")
    ledger.flush()


def detach(actor: Actor, realm_id: UUID, memory_ids: Collection[UUID]) -> None:
    """Deletes those of these memories that are in conflict with others, which takes the flag off the others."""
    writer = LedgerWrite(actor, realm_id)
    flagged = [one for one in writer.current(memory_ids) if set(one.conflicts_with).difference(memory_ids)]
    deleting.remove(writer, [(state, _ERASURE) for state in flagged], action="deleted", reason=None)


def delete_aged(writer: LedgerWrite, states: Sequence[State]) -> int:
    """Deletes memories whose retention is over, and counts them.

    Those that a rule protects from an owner's deletion stay, and are not put up for review at every run.
    """
    rulebook = rulebook_of(writer.actor)
    allowed = []
    decisions = []
    for state in states:
        write = write_on(writer.actor, "delete", state)
        verdict = decide(rulebook, write)
        if verdict.effect == Effect.ALLOW:
            verdict = replace(verdict, rule="built-in:retention")
            allowed.append((state, verdict))
            decisions.append(record_of(writer.actor, write, verdict, state.id))
    Decision.objects.bulk_create(decisions)
    return len(deleting.remove(writer, allowed, action="deleted", reason="The project's time for keeping it is up."))
