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
    slot: Slot, *, withdrawn: Collection[UUID] = (), ghosts: Sequence[tuple[State, datetime]] = ()
) -> list[State]:
    """`ghosts` are deleted memories, with when they were deleted: what would have lost to one still does."""
    loose = {one.id for one in slot.members if not one.closed and one.superseded_by in withdrawn}
    slot = slot.having(*(one.but(valid_to=None, superseded_by=None) for one in slot.members if one.id in loose))
    if loose and ghosts:
        deleted_at = {ghost.id: moment for ghost, moment in ghosts}
        haunted = slot.having(*(ghost for ghost, _ in ghosts))
        ends = {
            one.id: {"valid_to": one.valid_to, "superseded_by": one.superseded_by}
            for one in placement.settled(haunted, withdrawn=withdrawn)
            if one.id in loose and one.superseded_by in deleted_at and one.created_at < deleted_at[one.superseded_by]
        }
        slot = slot.having(*(one.but(**ends[one.id]) for one in slot.members if one.id in ends))
    gone = set(withdrawn) - {ghost.id for ghost, _ in ghosts}
    states = placement.settled(slot, withdrawn=gone)
    return _with_twins_joined(Slot(slot.realm_id, slot.since, tuple(states)), {one.id for one in slot.members})


def removed(state: State, **more: object) -> State:
    """Deleted with no evidence left, which reads of the past tell from an ordinary deletion."""
    return state.but(standing=Standing.DELETED, evidence_count=0, conflicts_with=(), **more)


def was_joined(before: State | None, after: State) -> bool:
    return bool(before and after.taken_back and after.superseded_by and after.valid_to is None)


def in_order(changes: Sequence[Change]) -> list[Change]:
    """So that a replay finds evidence moved before it is counted, and a memory changed before its piece."""
    return sorted(changes, key=lambda change: (change.action != REJOINED, change.action == "split"))


def _with_twins_joined(slot: Slot, existing: Collection[UUID]) -> list[State]:
    """Two that say the same with nothing between them are one memory, under the older's id."""
    states = {one.id: one for one in slot.members}
    heirs: dict[UUID, UUID] = {}
    for first in sorted(slot.members, key=lambda one: one.valid_from):
        if first.closed or first.superseded_by not in states:
            continue
        one, other = (states[_heir(heirs, id_)] for id_ in (first.id, first.superseded_by))
        alike = (one.origin == Origin.ADMIN) == (other.origin == Origin.ADMIN)
        same_words = one.statement(slot.realm_id) == other.statement(slot.realm_id)
        if one.id != other.id and alike and same_words and repeats.is_repeat(other, one):
            kept, lost = sorted((one, other), key=lambda s: (s.id not in existing, s.created_at, s.valid_from))
            end = {name: getattr(other, name) for name in ("valid_to", "superseded_by", "closed")}
            states[kept.id] = placement.with_evidence(kept, lost).but(
                evidence_count=kept.evidence_count + lost.evidence_count,
                valid_from=min(kept.valid_from, lost.valid_from),
                **end,
            )
            heirs[lost.id] = kept.id
    if not heirs:
        return list(slot.members)
    left = tuple(
        one.but(superseded_by=_heir(heirs, one.superseded_by)) if one.superseded_by else one
        for one in states.values()
        if one.id not in heirs
    )
    joined = [
        removed(states[id_], superseded_by=_heir(heirs, id_), valid_to=None, closed=False)
        for id_ in heirs
        if id_ in existing
    ]
    return [*joined, *placement.settled(Slot(slot.realm_id, slot.since, left), withdrawn=heirs)]


def _heir(heirs: Mapping[UUID, UUID], memory_id: UUID) -> UUID:
    while memory_id in heirs:
        memory_id = heirs[memory_id]
    return memory_id
