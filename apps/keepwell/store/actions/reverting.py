"""Works out what memories would be without some ledger entries, and writes those states. Undo is built on this."""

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

_DELIBERATE_ACTIONS = {"repeated", "corrected", "expired", "verified", "renamed", "restored"}


@dataclass(frozen=True)
class Reversal:
    """A reversal is what an undo does to one memory."""

    effect: Effect
    before: State | None
    after: State
    later_work: bool = False
    """Someone else has written to the memory since the source that is being undone did."""


@dataclass(frozen=True)
class Omissions:
    """Says which entries the ledger is read without."""

    left_out: Mapping[int, bool]
    """The keys are entry numbers. The value is false for an entry that was left out, and counts again."""
    new: Collection[int]
    """The numbers of the entries that this undo decides on, as opposed to earlier undos."""
    undos: Collection[UUID]
    """The operation ids of undos. Their entries only follow from the others."""


def with_related(realm_id: UUID, memory_ids: Collection[UUID]) -> set[UUID]:
    """Returns these ids, and those of all memories that they have competed or exchanged evidence with, transitively."""
    rows = Memory.objects.filter(realm_id=realm_id)
    found = set(memory_ids)
    newest = set(memory_ids)
    while newest:
        links = list(rows.filter(id__in=newest).values_list("slot", "created_at", "superseded_by").distinct())
        slots = {slot for slot, _, _ in links}
        # The pieces of a memory that was split share its time of creation.
        creation_times = {created_at for _, created_at, _ in links}
        successors = {successor for _, _, successor in links if successor}
        linked = [
            Q(slot__in=slots),
            Q(created_at__in=creation_times),
            Q(superseded_by__in=newest),
            Q(id__in=successors),
        ]
        newest = {id_ for one in linked for id_ in rows.filter(CURRENT, one).values_list("id", flat=True)} - found
        found |= newest
    return found


def plan(realm_id: UUID, memory_ids: Collection[UUID], omissions: Omissions) -> list[Reversal]:
    """Returns what the undo would do to each memory, and writes nothing. `memory_ids` include related ones."""
    now = earlier_states.latest(realm_id, memory_ids)
    steps, written_by_source, changed_by_others, purged = _read(realm_id, memory_ids, omissions)
    histories = replay.replay_histories(steps)
    wanted = {id_: _wanted(history, now.get(id_)) for id_, history in histories.items() if history.touched}
    # A purged memory has no history to replay, so what it superseded is reopened here.
    orphans = [one for one in now.values() if one.superseded_by in purged and one.standing == Standing.ACCEPTED]
    wanted |= {one.id: wanted.get(one.id, one).but(closed=False, valid_to=None, superseded_by=None) for one in orphans}
    after = now | wanted
    for slot, gone, deleted_rivals in _slots(realm_id, now, wanted, histories):
        deleted = [(rival.but(standing=Standing.ACCEPTED), now[rival.id].updated_at) for rival in deleted_rivals]
        after |= {one.id: one for one in resettling.resettled(slot, withdrawn=gone, deleted_rivals=deleted)}
    reversals = []
    for id_, state in after.items():
        before = now.get(id_)
        if earlier_states.differ(before, state):
            reversals.append(Reversal(_effect(before, state), before, state, id_ in changed_by_others))
        elif id_ in written_by_source and id_ in changed_by_others and state.standing != Standing.DELETED:
            reversals.append(Reversal("kept", state, state, later_work=True))
    return _with_dependants(realm_id, sorted(reversals, key=lambda one: (one.after.created_at, one.after.valid_from)))


def carry_out(writer: LedgerWrite, reversals: Sequence[Reversal], *, reason: str | None) -> None:
    changes = [
        Change(REJOINED if one.effect == "merged" else _action(one), one.before, one.after)
        for one in reversals
        if one.effect not in ("kept", "withdrawn")
    ]
    earlier_states.write(writer, resettling.in_order(changes), reason=reason, exactly=False)
    observations = [one.after.id for one in reversals if one.effect == "withdrawn"]
    states = earlier_states.latest(writer.realm_id, observations).values()
    withdrawal.withdraw(writer, list(states), reason="Some of its evidence was undone.")
    # Earlier wordings have their passages still, unless the store was compacted.
    index.store(index.embed(one.after.searchable(writer.realm_id) for one in changes if not one.after.taken_back))


def _action(reversal: Reversal) -> str:
    # A new memory is a repeat that the replay separated, whose id is a hash, or a piece of a split, whose id is random.
    separated = reversal.after.id.version == 5
    return "split" if reversal.before is None and not separated else UNDONE


def _read(
    realm_id: UUID, memory_ids: Collection[UUID], omissions: Omissions
) -> tuple[list[Step], set[UUID], set[UUID], set[UUID]]:
    """Reads the memories' entries.

    Returns the steps to replay, the memories that the undone source wrote to, those of them that others changed
    afterwards, and the memories that it created and that have been purged.
    """
    steps = []
    written_by_source = set[UUID]()
    changed_by_others = set[UUID]()
    purged = set[UUID]()
    passed_over = rewinds.passed_over(rewinds.restored(realm_id, memory_ids), omissions.left_out)
    for entry in Entry.objects.filter(realm_id=realm_id, memory_id__in=memory_ids).order_by("number"):
        if entry.number in passed_over:
            continue
        left_out = omissions.left_out.get(entry.number)
        derived = entry.action == UNDONE and entry.operation_id in omissions.undos
        if entry.payload is None:
            if left_out and entry.action in ("created", "held"):
                purged.add(entry.memory_id)
            continue
        if entry.number in omissions.new:
            written_by_source.add(entry.memory_id)
        elif entry.memory_id in written_by_source and not left_out and entry.action in _DELIBERATE_ACTIONS:
            changed_by_others.add(entry.memory_id)
        payload = Payload.model_validate_json(entry.payload)
        steps.append(Step(entry.action, payload.state, payload.observed_at, left_out, derived))
    return steps, written_by_source, changed_by_others, purged


def _wanted(history: History, now: State | None) -> State:
    """Returns the state that the replay gives a memory, before its slot is settled."""
    if not history.unsupported:
        return replay.outcome(history)
    state = now or history.replayed
    return state if state.standing == Standing.DELETED else resettling.removed(state)


def _slots(
    realm_id: UUID, now: Mapping[UUID, State], wanted: Mapping[UUID, State], histories: Mapping[UUID, History]
) -> Iterator[tuple[Slot, set[UUID], list[State]]]:
    """Yields each slot that has changed, the ids of the memories that changed in it, and its deleted memories.

    What a changed memory had superseded has to be settled again.
    """
    slot_ids = {id_: state.slot(realm_id) for id_, state in (dict(now) | dict(wanted)).items()}
    said = defaultdict(list)
    gone = defaultdict(set)
    for id_, state in wanted.items():
        before = now.get(id_, state)
        if histories[id_].unsupported or id_ not in now or earlier_states.differ(before, state) or state.valid_to:
            for one in (before, state):
                said[one.slot(realm_id)].append(one.valid_from)
                gone[one.slot(realm_id)].add(id_)
    members = defaultdict(list)
    deleted_rivals = defaultdict(list)
    for id_, slot_id in slot_ids.items():
        state = wanted.get(id_) or now[id_]
        if state.standing == Standing.ACCEPTED:
            members[slot_id].append(state)
        elif (
            state.standing == Standing.DELETED
            and id_ in now
            and histories[id_].accepted
            and not histories[id_].unsupported
        ):
            deleted_rivals[slot_id].append(state)
    for slot_id, times in said.items():
        ordered = sorted(members[slot_id], key=lambda one: (one.created_at, one.valid_from))
        yield Slot(realm_id, min(times), tuple(ordered)), gone[slot_id], deleted_rivals[slot_id]


def _effect(before: State | None, after: State) -> Effect:
    if after.standing == Standing.DELETED and before and before.standing != Standing.DELETED:
        return "merged" if resettling.was_joined(before, after) else "removed"
    held = before and before.standing == Standing.ACCEPTED and before.valid_to is None
    holds = after.standing == Standing.ACCEPTED and not after.valid_to
    revived = before is None or (before.standing == Standing.DELETED and after.standing != Standing.DELETED)
    return "restored" if revived or (holds and not held) else "changed"


def _with_dependants(realm_id: UUID, reversals: Sequence[Reversal]) -> list[Reversal]:
    """Adds the withdrawal of each observation that quotes a memory which is removed or reworded."""
    quoted = [
        one.before for one in reversals if one.before and (one.effect == "removed" or one.before.text != one.after.text)
    ]
    observations = {one.id: one for one in withdrawal.dependants(realm_id, quoted)} if quoted else {}
    return [
        *(one for one in reversals if one.after.id not in observations),
        *(Reversal("withdrawn", one, one.but(standing=Standing.DELETED)) for one in observations.values()),
    ]
