"""Works out what a new or altered memory does to the others in its slot. Nothing here writes."""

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
from keepwell.store.memories.conflicts import NEVER, Claim, Stretch
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.relations import Stance
from keepwell.store.memories.state import Sighting, Standing, State

# Every revision repeats these lists, so they cannot grow for ever. `evidence_count` keeps counting.
SIGHTINGS_KEPT = 32
SOURCES_KEPT = 100


@dataclass(frozen=True)
class Slot:
    """Those memories of a slot that something said at `since` can affect, oldest first."""

    realm_id: UUID
    since: datetime
    members: tuple[State, ...]

    def having(self, *states: State) -> "Slot":
        members = {state.id: state for state in (*self.members, *states)}
        return Slot(self.realm_id, self.since, tuple(members.values()))

    def without(self, memory_id: UUID) -> "Slot":
        return Slot(self.realm_id, self.since, tuple(state for state in self.members if state.id != memory_id))

    def twins(self, state: State) -> list[State]:
        statement = state.statement(self.realm_id)
        alike = (member for member in self.members if member.statement(self.realm_id) == statement)
        return [member for member in alike if repeats.is_repeat(state, member)]


def load_slot(realm_id: UUID, state: State, *, since: datetime, until: datetime | None = None) -> Slot:
    accepted = _accepted(realm_id).filter(valid_from__lte=until) if until else _accepted(realm_id)
    unexpired = Q(expires_at=None) | Q(expires_at__gte=since)
    affected = Q(valid_to=None) & unexpired | Q(valid_to__gte=since) | Q(last_said_at__gte=since)
    members = accepted.filter(affected, slot=state.slot(realm_id))
    if state.competes:
        # A repeat that loses again joins the memory that lost before.
        rows = [*members, *accepted.filter(statement=state.statement(realm_id)).order_by("-last_said_at")[:1]]
    else:
        rows = list(repeated_by(state, members))
    ordered = sorted(rows, key=lambda row: (row.created_at, row.id))
    return Slot(realm_id, since, ()).having(*map(State.model_validate, ordered))


def repeated_by(state: State, alike: QuerySet[Memory]) -> QuerySet[Memory]:
    """The few of the memories in the same words that it may repeat. A log can have thousands of one event."""
    if span := repeats.occasion(state):
        alike = alike.filter(last_said_at__gte=span[0], valid_from__lte=span[1])
    if state.metadata and not repeats.has_borrowed_metadata(state):
        given = json.dumps(state.metadata)
        alike = alike.filter(sql("(metadata || %s::jsonb) = (%s::jsonb || metadata)", given, given).condition)
    return alike.order_by("-last_said_at")[: repeats.COMPARED]


def latest_like(realm_id: UUID, state: State) -> State | None:
    """The latest memory with its words and all its metadata, whenever that was said."""
    alike = _accepted(realm_id).filter(statement=state.statement(realm_id), metadata__contains=state.metadata)
    row = alike.order_by("-last_said_at").first()
    return State.model_validate(row) if row else None


def load_surroundings(realm_id: UUID, new: State) -> Slot | None:
    """Less than `load_slot`, for a late arrival: the next word of equal standing ends whatever it does.

    Without this, a key's history that arrives newest first would be settled again whole for every memory.
    """
    if not new.key:
        return None
    later = _accepted(realm_id).filter(slot=new.slot(realm_id), last_said_at__gt=new.valid_from)
    lasting = later.filter(valid_from=F("last_said_at"), expires_at=None, closed=False)
    rivals = lasting.filter(origin__in=[origin for origin in Origin if origin.rank >= new.origin.rank])
    next_word = rivals.exclude(statement=new.statement(realm_id)).order_by("last_said_at")
    until = next_word.values_list("last_said_at", flat=True).first()
    if until is None:
        return None
    slot = load_slot(realm_id, new, since=new.valid_from, until=until)
    # What was said again afterwards has to meet the rivals that it had then.
    return slot if all(member.sightings[-1].at <= until for member in slot.members) else None


def standing_twin(slot: Slot, new: State) -> State | None:
    """The memory that already says this, at the time when it is said."""
    for twin in slot.twins(new):
        if twin.valid_from <= new.valid_from < min(twin.valid_to or NEVER, twin.expires_at or NEVER):
            return twin
    return None


def place(slot: Slot, new: State) -> tuple[UUID, list[State]]:
    """The id that the new memory ends up under, which for a repeat is an old one, and the settled slot."""
    said = new.valid_from
    for twin in sorted(slot.twins(new), key=lambda twin: (twin.valid_from > said, abs(twin.valid_from - said))):
        # What an admin said never shares a memory with what others said, or they could alter it.
        if (twin.origin == Origin.ADMIN) == (new.origin == Origin.ADMIN):
            tried = slot.having(with_evidence(twin, new))
            stretches = _stretches(tried)
            if len(stretches[twin.id]) == 1:
                return twin.id, _states(tried, stretches)
    return new.id, settled(slot.having(new))


def settled(slot: Slot, *, withdrawn: Collection[UUID] = ()) -> list[State]:
    """What lost to a memory that is gone stays superseded, unless that memory is among the `withdrawn`."""
    return _states(slot, _stretches(slot, withdrawn), withdrawn)


def with_evidence(memory: State, repeat: State) -> State:
    return memory.but(
        sightings=thinned({*memory.sightings, *repeat.sightings}),
        sources=cited([*memory.sources, *repeat.sources]),
        evidence_count=memory.evidence_count + 1,
        metadata=repeats.merged_metadata(memory.metadata, repeat.metadata),
        last_verified_at=max(memory.last_verified_at, repeat.last_verified_at),
    )


def thinned(sightings: Iterable[Sighting]) -> tuple[Sighting, ...]:
    """In order: the first, the strongest, and as many of the latest as are kept."""
    ordered = sorted(sightings, key=_in_order)
    kept = {ordered[0], conflicts.strongest(ordered)}
    others = [sighting for sighting in ordered if sighting not in kept]
    kept.update(others[len(kept) - SIGHTINGS_KEPT :])
    return tuple(sighting for sighting in ordered if sighting in kept)


def cited(sources: Iterable[JsonObject]) -> tuple[JsonObject, ...]:
    """Each once: the first, and as many of the latest as are kept."""
    distinct = list({json.dumps(source, sort_keys=True): source for source in sources}.values())
    return tuple(distinct[:1] + distinct[1:][1 - SOURCES_KEPT :])


def _accepted(realm_id: UUID) -> QuerySet[Memory]:
    return Memory.objects.filter(CURRENT, realm_id=realm_id, standing=Standing.ACCEPTED)


def _in_order(sighting: Sighting) -> tuple[object, ...]:
    return (sighting.at, conflicts.rank(sighting), sighting.expires_at or NEVER)


def _stretches(slot: Slot, withdrawn: Collection[UUID] = ()) -> dict[UUID, list[Stretch]]:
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
        contests[None if state.competes else group].append(claim)
    stretches: dict[UUID, list[Stretch]] = {}
    for claims in contests.values():
        stretches |= conflicts.settle(claims, since=slot.since)
    return stretches


def _states(slot: Slot, stretches: dict[UUID, list[Stretch]], withdrawn: Collection[UUID] = ()) -> list[State]:
    """A memory that held twice, with another between, becomes two. The first keeps the id."""
    ids = {stretch: uuid4() if later else id_ for id_, own in stretches.items() for later, stretch in enumerate(own)}
    standing = [stretch for stretch in ids if stretch.end is None]
    states = []
    for state in slot.members:
        own = stretches[state.id]
        bounds: list[datetime | None] = [None, *(stretch.start for stretch in own[1:]), None]
        elsewhere = [id_ for id_ in state.conflicts_with if id_ not in stretches and id_ not in withdrawn]
        for index, stretch in enumerate(own):
            sightings = _between(state.sightings, bounds[index], bounds[index + 1]) or (stretch.best,)
            winner = stretch.winner and ids.get(stretch.winner, stretch.winner.claim.id)
            tied = [ids[other] for other in conflicts.ties(stretch, standing)] if state.competes else []
            states.append(
                state.but(
                    id=ids[stretch],
                    sightings=sightings,
                    evidence_count=state.evidence_count if len(own) == 1 else len(sightings),
                    origin=conflicts.strongest(sightings).origin,
                    confidence=max(sighting.confidence for sighting in sightings),
                    valid_from=stretch.start,
                    valid_to=stretch.end,
                    expires_at=stretch.best.expires_at,
                    superseded_by=(winner or state.superseded_by) if stretch.end else None,
                    closed=state.closed and stretch.end is not None,
                    conflicts_with=() if stretch.end else tuple(sorted([*elsewhere, *tied])),
                )
            )
    return states


def _between(sightings: Sequence[Sighting], start: datetime | None, end: datetime | None) -> tuple[Sighting, ...]:
    return tuple(one for one in sightings if (start is None or start <= one.at) and one.at < (end or NEVER))
