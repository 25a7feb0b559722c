"""Works out what a new or altered memory does to the others in its slot. Nothing here writes.

A slot holds the memories that can repeat or contradict each other (see `State.slot`). Settling it works out when each
of them held, what superseded it, and which of them are in conflict.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from django.db.models import F, Q, QuerySet

from keepwell.core.actor import Origin
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import sql
from keepwell.store.memories import conflicts, repeats
from keepwell.store.memories.conflicts import NEVER, Claim, Period
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.relations import Stance
from keepwell.store.memories.state import Sighting, Standing, State

# Every revision repeats these lists, so they cannot grow for ever. `evidence_count` keeps counting.
SIGHTINGS_KEPT = 32
SOURCES_KEPT = 100


@dataclass(frozen=True)
class Slot:
    """Holds, oldest first, those memories of a slot that something said at `since` can affect."""

    realm_id: UUID
    since: datetime
    members: tuple[State, ...]

    def having(self, *states: State) -> "Slot":
        """Returns the slot with these states added, each in place of any member with its id."""
        members = {state.id: state for state in (*self.members, *states)}
        return Slot(self.realm_id, self.since, tuple(members.values()))

    def without(self, memory_id: UUID) -> "Slot":
        return Slot(self.realm_id, self.since, tuple(state for state in self.members if state.id != memory_id))

    def duplicates(self, state: State) -> list[State]:
        """Returns the members that say the same as `state`, and for which it would be more evidence."""
        statement = state.statement(self.realm_id)
        alike = (member for member in self.members if member.statement(self.realm_id) == statement)
        return [member for member in alike if repeats.is_repeat(state, member)]


def load_slot(realm_id: UUID, state: State, *, since: datetime, until: datetime | None = None) -> Slot:
    """Loads the part of the slot of `state` that a change at `since` can affect, less what began after `until`."""
    accepted = _accepted(realm_id)
    if until:
        accepted = accepted.filter(valid_from__lte=until)
    unexpired = Q(expires_at=None) | Q(expires_at__gte=since)
    affected = Q(valid_to=None) & unexpired | Q(valid_to__gte=since) | Q(last_said_at__gte=since)
    members = accepted.filter(affected, slot=state.slot(realm_id))
    if state.competes:
        # The latest memory in the same words is loaded even if it has ended, so that a repeat that loses can join it.
        same_words = accepted.filter(statement=state.statement(realm_id)).order_by("-last_said_at")
        rows = [*members, *same_words[:1]]
    else:
        rows = list(repeated_by(state, members))
    ordered = sorted(rows, key=lambda row: (row.created_at, row.id))
    return Slot(realm_id, since, ()).having(*map(State.model_validate, ordered))


def repeated_by(state: State, alike: QuerySet[Memory]) -> QuerySet[Memory]:
    """Narrows memories in the same words to the few that `state` may repeat. A log can have thousands of them."""
    if span := repeats.occasion(state):
        alike = alike.filter(last_said_at__gte=span[0], valid_from__lte=span[1])
    if state.metadata and not repeats.has_borrowed_metadata(state):
        # Two objects merge to the same in either order only if they agree on the members that they share.
        agrees = sql("(metadata || %(new)s::jsonb) = (%(new)s::jsonb || metadata)", new=json.dumps(state.metadata))
        alike = alike.filter(agrees.condition)
    return alike.order_by("-last_said_at")[: repeats.COMPARED]


def latest_like(realm_id: UUID, state: State) -> State | None:
    """Returns the latest memory that has the words of `state` and all its metadata, whenever it was said."""
    alike = _accepted(realm_id).filter(statement=state.statement(realm_id), metadata__contains=state.metadata)
    row = alike.order_by("-last_said_at").first()
    return State.model_validate(row) if row else None


def load_neighbours(realm_id: UUID, new: State) -> Slot | None:
    """Loads the slot of a memory that arrives late, but only as far as the next rival that would end it.

    Returns None if that is not enough, and `load_slot` is needed. Without this, a key's history that arrives newest
    first would be settled again whole for every memory.
    """
    if not new.key:
        return None
    later = _accepted(realm_id).filter(slot=new.slot(realm_id), last_said_at__gt=new.valid_from)
    lasting = later.filter(valid_from=F("last_said_at"), expires_at=None, closed=False)
    rivals = lasting.filter(origin__in=[origin for origin in Origin if origin.rank >= new.origin.rank])
    next_rivals = rivals.exclude(statement=new.statement(realm_id)).order_by("last_said_at")
    until = next_rivals.values_list("last_said_at", flat=True).first()
    if until is None:
        return None
    slot = load_slot(realm_id, new, since=new.valid_from, until=until)
    # A member that was repeated after `until` must be compared with its later rivals too, which are not loaded.
    return slot if all(member.sightings[-1].at <= until for member in slot.members) else None


def duplicate_in_force(slot: Slot, new: State) -> State | None:
    """Returns the memory that says the same as `new` and holds at the time when `new` is said."""
    for duplicate in slot.duplicates(new):
        if duplicate.valid_from <= new.valid_from < min(duplicate.valid_to or NEVER, duplicate.expires_at or NEVER):
            return duplicate
    return None


def place(slot: Slot, new: State) -> tuple[UUID, list[State]]:
    """Adds a new memory to the slot, and returns the id that it ends up under and the settled members.

    A repeat ends up under the id of the memory that it repeats. Earlier duplicates are tried before later ones.
    """
    said = new.valid_from
    nearest_first = sorted(slot.duplicates(new), key=lambda one: (one.valid_from > said, abs(one.valid_from - said)))
    for duplicate in nearest_first:
        # What an admin said never shares a memory with what others said, or they could alter it.
        if (duplicate.origin == Origin.ADMIN) == (new.origin == Origin.ADMIN):
            tried = slot.having(with_evidence(duplicate, new))
            periods = _periods(tried)
            # A second period would mean that a rival held in between, so this is a new memory and no repeat.
            if len(periods[duplicate.id]) == 1:
                return duplicate.id, _with_periods(tried, periods)
    return new.id, settled(slot.having(new))


def settled(slot: Slot, *, withdrawn: Collection[UUID] = ()) -> list[State]:
    """Returns the members as the conflict rule leaves them.

    A memory that was superseded by one outside the slot stays superseded, unless that one is among the `withdrawn`.
    """
    return _with_periods(slot, _periods(slot, withdrawn), withdrawn)


def with_evidence(memory: State, repeat: State) -> State:
    """Returns the memory with the sightings, sources and metadata of a repeat added to its own."""
    return memory.but(
        sightings=capped_sightings({*memory.sightings, *repeat.sightings}),
        sources=capped_sources([*memory.sources, *repeat.sources]),
        evidence_count=memory.evidence_count + 1,
        metadata=repeats.merged_metadata(memory.metadata, repeat.metadata),
        last_verified_at=max(memory.last_verified_at, repeat.last_verified_at),
    )


def capped_sightings(sightings: Iterable[Sighting]) -> tuple[Sighting, ...]:
    """Returns, in order of time, the first sighting, the strongest, and as many of the latest as are kept."""
    ordered = sorted(sightings, key=_chronological)
    kept = {ordered[0], conflicts.strongest(ordered)}
    others = [sighting for sighting in ordered if sighting not in kept]
    kept.update(others[len(kept) - SIGHTINGS_KEPT :])
    return tuple(sighting for sighting in ordered if sighting in kept)


def capped_sources(sources: Iterable[JsonObject]) -> tuple[JsonObject, ...]:
    """Returns the distinct sources: the first, and as many of the latest as are kept."""
    distinct = list({json.dumps(source, sort_keys=True): source for source in sources}.values())
    return tuple(distinct[:1] + distinct[1:][1 - SOURCES_KEPT :])


def _accepted(realm_id: UUID) -> QuerySet[Memory]:
    return Memory.objects.filter(CURRENT, realm_id=realm_id, standing=Standing.ACCEPTED)


def _chronological(sighting: Sighting) -> tuple[object, ...]:
    return (sighting.at, conflicts.rank(sighting), sighting.expires_at or NEVER)


def _periods(slot: Slot, withdrawn: Collection[UUID] = ()) -> dict[UUID, list[Period]]:
    """Returns the periods in which each member held."""
    present = {state.id for state in slot.members} | set(withdrawn)
    groups = repeats.grouped(slot.realm_id, slot.members)
    contests = defaultdict[UUID | None, list[Claim]](list)
    for state in slot.members:
        group = groups[state.id]
        claim = Claim(
            state.id,
            state.statement(slot.realm_id) if state.claim else group,
            state.claim.stance if state.claim else Stance(group.hex),
            state.sightings,
            state.valid_from,
            state.valid_to,
            closed=state.closed or state.superseded_by not in present,
        )
        # Memories that compete are settled all together. Others are settled only against their own repeats.
        contests[None if state.competes else group].append(claim)
    periods: dict[UUID, list[Period]] = {}
    for claims in contests.values():
        periods |= conflicts.settle(claims, since=slot.since)
    return periods


def _with_periods(slot: Slot, periods: dict[UUID, list[Period]], withdrawn: Collection[UUID] = ()) -> list[State]:
    """Returns the members with the times, successors and conflicts that their periods give them.

    A memory that held twice, with another in between, becomes two memories. The first keeps the id.
    """
    ids: dict[Period, UUID] = {}
    for memory_id, own in periods.items():
        for index, period in enumerate(own):
            ids[period] = memory_id if index == 0 else uuid4()
    unended = [period for period in ids if period.end is None]
    states = []
    for state in slot.members:
        own = periods[state.id]
        bounds: list[datetime | None] = [None, *(period.start for period in own[1:]), None]
        conflicts_elsewhere = [id_ for id_ in state.conflicts_with if id_ not in periods and id_ not in withdrawn]
        for index, period in enumerate(own):
            sightings = _between(state.sightings, bounds[index], bounds[index + 1]) or (period.best,)
            winner = period.winner and ids.get(period.winner, period.winner.claim.id)
            tied = [ids[other] for other in conflicts.ties(period, unended)] if state.competes else []
            states.append(
                state.but(
                    id=ids[period],
                    sightings=sightings,
                    evidence_count=state.evidence_count if len(own) == 1 else len(sightings),
                    origin=conflicts.strongest(sightings).origin,
                    confidence=max(sighting.confidence for sighting in sightings),
                    valid_from=period.start,
                    valid_to=period.end,
                    expires_at=period.best.expires_at,
                    superseded_by=(winner or state.superseded_by) if period.end else None,
                    closed=state.closed and period.end is not None,
                    conflicts_with=() if period.end else tuple(sorted([*conflicts_elsewhere, *tied])),
                )
            )
    return states


def _between(sightings: Sequence[Sighting], start: datetime | None, end: datetime | None) -> tuple[Sighting, ...]:
    return tuple(one for one in sightings if (start is None or start <= one.at) and one.at < (end or NEVER))
