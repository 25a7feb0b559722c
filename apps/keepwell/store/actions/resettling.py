"""Settles a slot again when memories return to it, leave it or lose evidence. Nothing here writes."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from keepwell.core.actor import Origin
from keepwell.store.memories import placement, repeats
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.placement import Slot
from keepwell.store.memories.replay import REJOINED
from keepwell.store.memories.state import Standing, State


def resettled(
    slot: Slot, *, withdrawn: Collection[UUID] = (), deleted_rivals: Sequence[tuple[State, datetime]] = ()
) -> list[State]:
    """Returns the slot's members settled again, with what the `withdrawn` memories had superseded reopened.

    `deleted_rivals` are deleted memories, each with its time of deletion. A reopened memory that would have lost to one
    of them before that time is superseded by it, since deleting a memory brings nothing back.
    """
    reopened = {one.id for one in slot.members if not one.closed and one.superseded_by in withdrawn}
    slot = slot.having(*(one.but(valid_to=None, superseded_by=None) for one in slot.members if one.id in reopened))
    if reopened and deleted_rivals:
        deleted_at = {rival.id: moment for rival, moment in deleted_rivals}
        with_deleted = slot.having(*(rival for rival, _ in deleted_rivals))
        ends = {
            one.id: {"valid_to": one.valid_to, "superseded_by": one.superseded_by}
            for one in placement.settled(with_deleted, withdrawn=withdrawn)
            if one.id in reopened and one.superseded_by in deleted_at and one.created_at < deleted_at[one.superseded_by]
        }
        slot = slot.having(*(one.but(**ends[one.id]) for one in slot.members if one.id in ends))
    gone = set(withdrawn) - {rival.id for rival, _ in deleted_rivals}
    states = placement.settled(slot, withdrawn=gone)
    return _with_duplicates_joined(Slot(slot.realm_id, slot.since, tuple(states)), {one.id for one in slot.members})


def removed(state: State, **more: object) -> State:
    """Returns the state deleted with no evidence left. That makes it `taken_back`, so its past stays readable."""
    return state.but(standing=Standing.DELETED, evidence_count=0, conflicts_with=(), **more)


def was_joined(before: State | None, after: State) -> bool:
    """Tells whether this change removes a memory by joining it to its duplicate."""
    return bool(before and after.taken_back and after.superseded_by and after.valid_to is None)


def in_order(changes: Sequence[Change]) -> list[Change]:
    """Puts joins first and splits last.

    A replay must find evidence moved before it is counted, and a memory changed before the piece that is split from it.
    """
    return sorted(changes, key=lambda change: (change.action != REJOINED, change.action == "split"))


def _with_duplicates_joined(slot: Slot, existing: Collection[UUID]) -> list[State]:
    """Joins memories that say the same and have no rival between them into one, under the older one's id."""
    states = {one.id: one for one in slot.members}
    survivors: dict[UUID, UUID] = {}
    for first in sorted(slot.members, key=lambda one: one.valid_from):
        if first.closed or first.superseded_by not in states:
            continue
        one = states[_survivor(survivors, first.id)]
        other = states[_survivor(survivors, first.superseded_by)]
        both_admin_or_neither = (one.origin == Origin.ADMIN) == (other.origin == Origin.ADMIN)
        same_words = one.statement(slot.realm_id) == other.statement(slot.realm_id)
        if one.id != other.id and both_admin_or_neither and same_words and repeats.is_repeat(other, one):
            kept, absorbed = sorted(
                (one, other), key=lambda state: (state.id not in existing, state.created_at, state.valid_from)
            )
            end = {name: getattr(other, name) for name in ("valid_to", "superseded_by", "closed")}
            states[kept.id] = placement.with_evidence(kept, absorbed).but(
                evidence_count=kept.evidence_count + absorbed.evidence_count,
                valid_from=min(kept.valid_from, absorbed.valid_from),
                **end,
            )
            survivors[absorbed.id] = kept.id
    if not survivors:
        return list(slot.members)
    left = tuple(
        one.but(superseded_by=_survivor(survivors, one.superseded_by)) if one.superseded_by else one
        for one in states.values()
        if one.id not in survivors
    )
    joined = [
        removed(states[id_], superseded_by=_survivor(survivors, id_), valid_to=None, closed=False)
        for id_ in survivors
        if id_ in existing
    ]
    return [*joined, *placement.settled(Slot(slot.realm_id, slot.since, left), withdrawn=survivors)]


def _survivor(survivors: Mapping[UUID, UUID], memory_id: UUID) -> UUID:
    """Returns the id of the memory that this one has ended up in, through any number of joins."""
    while memory_id in survivors:
        memory_id = survivors[memory_id]
    return memory_id
