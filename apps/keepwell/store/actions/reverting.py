"""Works out what memories would be without some ledger entries, and makes them so."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.db.models import Q

from keepwell.store.actions import earlier_states, resettling, rewinds, withdrawal
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.memories import replay
from keepwell.store.memories.chain import Payload
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.placement import Slot
from keepwell.store.memories.replay import REJOINED, UNDONE, History, Step
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages import index

Effect = Literal["removed", "changed", "restored", "merged", "withdrawn", "kept"]

_DELIBERATE = {"repeated", "corrected", "expired", "verified", "renamed", "restored"}


@dataclass(frozen=True)
class Reversal:
    effect: Effect
    before: State | None
    after: State
    later_work: bool = False
    """Someone else has written to it since the source did."""


@dataclass(frozen=True)
class Omissions:
    """What the ledger is read without."""

    left_out: Mapping[int, bool]
    """By entry number. False for an entry that counts again."""
    new: Collection[int]
    """Those of them that this undo decides."""
    undos: Collection[UUID]
    """The operations whose entries only follow from the others."""


def entangled(realm_id: UUID, memory_ids: Collection[UUID]) -> set[UUID]:
    """With all that they have competed or traded evidence with, and those in turn."""
    rows = Memory.objects.filter(realm_id=realm_id)
    found = set(memory_ids)
    newest = set(memory_ids)
    while newest:
        ties = list(rows.filter(id__in=newest).values_list("slot", "created_at", "superseded_by").distinct())
        slots, births, successors = ({tie[part] for tie in ties} - {None} for part in range(3))
        # The pieces of one memory share its time of creation.
        tied = [Q(slot__in=slots), Q(created_at__in=births), Q(superseded_by__in=newest), Q(id__in=successors)]
        newest = {id_ for one in tied for id_ in rows.filter(CURRENT, one).values_list("id", flat=True)} - found
        found |= newest
    return found


def plan(realm_id: UUID, memory_ids: Collection[UUID], omissions: Omissions) -> list[Reversal]:
    """`memory_ids` are as `entangled` gives them."""
    now = earlier_states.latest(realm_id, memory_ids)
    steps, named, contested, purged = _read(realm_id, memory_ids, omissions)
    histories = replay.replay_histories(steps)
    wanted = {id_: _wanted(history, now.get(id_)) for id_, history in histories.items() if history.touched}
    # One whose successor was purged has no history to say that this was void.
    orphans = [one for one in now.values() if one.superseded_by in purged and one.standing == Standing.ACCEPTED]
    wanted |= {one.id: wanted.get(one.id, one).but(closed=False, valid_to=None, superseded_by=None) for one in orphans}
    after = now | wanted
    for slot, gone, ghosts in _slots(realm_id, now, wanted, histories):
        deleted = [(ghost.but(standing=Standing.ACCEPTED), now[ghost.id].updated_at) for ghost in ghosts]
        after |= {one.id: one for one in resettling.resettled(slot, withdrawn=gone, ghosts=deleted)}
    reversals = []
    for id_, state in after.items():
        if earlier_states.differ(before := now.get(id_), state):
            reversals.append(Reversal(_effect(before, state), before, state, id_ in contested))
        elif id_ in named and id_ in contested and state.standing != Standing.DELETED:
            reversals.append(Reversal("kept", state, state, later_work=True))
    return _with_dependants(realm_id, sorted(reversals, key=lambda one: (one.after.created_at, one.after.valid_from)))


def carry_out(act: LedgerWrite, reversals: Sequence[Reversal], *, reason: str | None) -> None:
    changes = [
        Change(REJOINED if one.effect == "merged" else _action(one), one.before, one.after)
        for one in reversals
        if one.effect not in ("kept", "withdrawn")
    ]
    earlier_states.write(act, resettling.in_order(changes), reason=reason, exactly=False)
    observations = [one.after.id for one in reversals if one.effect == "withdrawn"]
    states = earlier_states.latest(act.realm_id, observations).values()
    withdrawal.withdraw(act, list(states), reason="Some of its evidence was undone.")
    # Earlier wordings have their passages still, unless the store was compacted.
    index.store(index.embed(one.after.searchable(act.realm_id) for one in changes if not one.after.taken_back))


def _action(reversal: Reversal) -> str:
    # A replay names its offshoots by hash, and would find this one again. A piece's id is random.
    offshoot = reversal.after.id.version == 5
    return "split" if reversal.before is None and not offshoot else UNDONE


def _read(
    realm_id: UUID, memory_ids: Collection[UUID], omissions: Omissions
) -> tuple[list[Step], set[UUID], set[UUID], set[UUID]]:
    """The steps; the memories that the source wrote to; those that others then did; and its own that are purged."""
    steps = []
    named = set[UUID]()
    contested = set[UUID]()
    purged = set[UUID]()
    passed_over = rewinds.passed_over(rewinds.restored(realm_id, memory_ids), omissions.left_out)
    for entry in Entry.objects.filter(realm_id=realm_id, memory_id__in=memory_ids).order_by("number"):
        if entry.number in passed_over:
            continue
        left_out = omissions.left_out.get(entry.number)
        derived = entry.action == UNDONE and entry.operation_id in omissions.undos
        if entry.payload is None:
            purged |= {entry.memory_id} if left_out and entry.action in ("created", "held") else set()
            continue
        if entry.number in omissions.new:
            named.add(entry.memory_id)
        elif entry.memory_id in named and not left_out and entry.action in _DELIBERATE:
            contested.add(entry.memory_id)
        payload = Payload.model_validate_json(entry.payload)
        steps.append(Step(entry.action, payload.state, payload.observed_at, left_out, derived))
    return steps, named, contested, purged


def _wanted(history: History, now: State | None) -> State:
    if not history.unsupported:
        return replay.outcome(history)
    state = now or history.replayed
    return state if state.standing == Standing.DELETED else resettling.removed(state)


def _slots(
    realm_id: UUID, now: Mapping[UUID, State], wanted: Mapping[UUID, State], histories: Mapping[UUID, History]
) -> Iterator[tuple[Slot, set[UUID], list[State]]]:
    """Each slot that has changed, with those whose victories no longer stand, and its deleted memories."""
    places = {id_: state.slot(realm_id) for id_, state in (dict(now) | dict(wanted)).items()}
    said = defaultdict(list)
    gone = defaultdict(set)
    for id_, state in wanted.items():
        before = now.get(id_, state)
        if histories[id_].unsupported or id_ not in now or earlier_states.differ(before, state) or state.valid_to:
            for one in (before, state):
                said[one.slot(realm_id)].append(one.valid_from)
                gone[one.slot(realm_id)].add(id_)
    members = defaultdict(list)
    ghosts = defaultdict(list)
    for id_, place in places.items():
        state = wanted.get(id_) or now[id_]
        if state.standing == Standing.ACCEPTED:
            members[place].append(state)
        elif (
            state.standing == Standing.DELETED
            and id_ in now
            and histories[id_].accepted
            and not histories[id_].unsupported
        ):
            ghosts[place].append(state)
    for place, times in said.items():
        ordered = sorted(members[place], key=lambda one: (one.created_at, one.valid_from))
        yield Slot(realm_id, min(times), tuple(ordered)), gone[place], ghosts[place]


def _effect(before: State | None, after: State) -> Effect:
    if after.standing == Standing.DELETED and before and before.standing != Standing.DELETED:
        return "merged" if resettling.was_joined(before, after) else "removed"
    held = before and before.standing == Standing.ACCEPTED and before.valid_to is None
    revived = before is None or before.standing == Standing.DELETED != after.standing
    return (
        "restored"
        if revived or (not held and after.standing == Standing.ACCEPTED and not after.valid_to)
        else "changed"
    )


def _with_dependants(realm_id: UUID, reversals: Sequence[Reversal]) -> list[Reversal]:
    """An observation quotes its evidence, so it goes with words that go."""
    quoted = [
        one.before for one in reversals if one.before and (one.effect == "removed" or one.before.text != one.after.text)
    ]
    observations = {one.id: one for one in withdrawal.dependants(realm_id, quoted)} if quoted else {}
    return [
        *(one for one in reversals if one.after.id not in observations),
        *(Reversal("withdrawn", one, one.but(standing=Standing.DELETED)) for one in observations.values()),
    ]
