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
    """Makes each memory exactly that state, and no other memory anything. Those already so get no entry."""
    actor.require_whole_project("Setting memories back")
    if realm_id != actor.project_id:
        actor.require(Role.OWNER, "Changing what the whole workspace shares")
    passages = index.embed(state.searchable(realm_id) for state in states if state.standing != Standing.DELETED)
    with transaction.atomic():
        act = LedgerWrite(actor, realm_id)
        now = latest(realm_id, [state.id for state in states])
        changes = [Change(action, now.get(state.id), state) for state in states if differ(now.get(state.id), state)]
        write(act, changes, reason=Redactor().json(reason), exactly=True)
        index.store(passages)


def latest(realm_id: UUID, memory_ids: Collection[UUID]) -> dict[UUID, State]:
    """Deleted ones too."""
    rows = Memory.objects.filter(CURRENT, realm_id=realm_id, id__in=memory_ids)
    return {row.id: State.model_validate(row) for row in rows}


def differ(before: State | None, after: State) -> bool:
    if before is None:
        return after.standing != Standing.DELETED
    return not _BOOKKEEPING.issuperset(after.differences(before))


def write(act: LedgerWrite, changes: Sequence[Change], *, reason: str | None, exactly: bool) -> None:
    """Keeps the review queue in step: every pending memory has an open review, and no deleted one has."""
    act.append(changes, _VERDICT, reason=reason, exactly=exactly)
    standings = {standing: [one.after for one in changes if one.after.standing == standing] for standing in Standing}
    ids = {standing: [state.id for state in states] for standing, states in standings.items()}
    reviews = Review.objects.filter(realm_id=act.realm_id)
    moot = reviews.filter(memory_id__in=ids[Standing.DELETED])
    moot |= reviews.filter(memory_id__in=ids[Standing.ACCEPTED], action="create")
    act.withdraw(moot)
    for state in act.current(ids[Standing.PENDING]):
        act.hold_again(state, _VERDICT)
