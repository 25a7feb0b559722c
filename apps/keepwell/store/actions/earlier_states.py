"""Puts memories back into states that they had before, as new ledger entries."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.db import transaction

from keepwell.core.actor import Actor, Role
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages import index
from keepwell.store.policy.models import Review
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Verdict
from keepwell.store.redaction import Redactor

_VERDICT = Verdict(Effect.ALLOW, "built-in:earlier-state")
_BOOKKEEPING = {"version", "updated_at"}


def set_states(actor: Actor, realm_id: UUID, states: Sequence[State], *, action: str, reason: str | None) -> None:
    """Gives each memory exactly this state, and changes no other memory. One that has it already gets no entry."""
    actor.require_whole_project("Setting memories back")
    if realm_id != actor.project_id:
        actor.require(Role.OWNER, "Changing what the whole workspace shares")
    passages = index.embed(state.searchable(realm_id) for state in states if state.standing != Standing.DELETED)
    with transaction.atomic():
        writer = LedgerWrite(actor, realm_id)
        now = latest(realm_id, [state.id for state in states])
        changes = [Change(action, now.get(state.id), state) for state in states if differ(now.get(state.id), state)]
        write(writer, changes, reason=Redactor().json(reason), exactly=True)
        index.store(passages)


def latest(realm_id: UUID, memory_ids: Collection[UUID]) -> dict[UUID, State]:
    """Returns the latest state of each memory, even if it is deleted."""
    rows = Memory.objects.filter(CURRENT, realm_id=realm_id, id__in=memory_ids)
    return {row.id: State.model_validate(row) for row in rows}


def differ(before: State | None, after: State) -> bool:
    """Tells whether going from one state to the other needs a ledger entry."""
    if before is None:
        return after.standing != Standing.DELETED
    return not _BOOKKEEPING.issuperset(after.differences(before))


def write(writer: LedgerWrite, changes: Sequence[Change], *, reason: str | None, exactly: bool) -> None:
    """Appends the changes, and sees that every pending memory has an open review, and that no deleted one has."""
    writer.append(changes, _VERDICT, reason=reason, exactly=exactly)
    standings = {standing: [one.after for one in changes if one.after.standing == standing] for standing in Standing}
    ids = {standing: [state.id for state in states] for standing, states in standings.items()}
    reviews = Review.objects.filter(realm_id=writer.realm_id)
    obsolete = reviews.filter(memory_id__in=ids[Standing.DELETED])
    obsolete |= reviews.filter(memory_id__in=ids[Standing.ACCEPTED], action="create")
    writer.withdraw(obsolete)
    for state in writer.current(ids[Standing.PENDING]):
        writer.hold_again(state, _VERDICT)
