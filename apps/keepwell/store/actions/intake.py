"""Places new memories on the ledger, many in one turn at its lock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from keepwell.core.actor import Actor, Origin
from keepwell.core.errors import Conflict
from keepwell.core.shapes import JsonObject
from keepwell.operations.tombstones import erased_after
from keepwell.store.actions import drafting, ledger_writes
from keepwell.store.actions.ledger_writes import LedgerWrite, Outcome
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories import placement, repeats
from keepwell.store.memories.conflicts import NEVER
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.models import Decision, Review
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Rulebook, Verdict, Write, decide, strictest


@dataclass(frozen=True)
class Draft:
    """A redacted memory that is ready for its turn at the ledger."""

    state: State
    write: Write
    content: NewMemory
    redactions: Mapping[str, int]
    supersedes: tuple[UUID, ...] = ()
    expected_version: int | None = None
    """Of the memory that it supersedes."""
    copied: bool = False
    """It is a record from elsewhere, not a new saying, so it is no more evidence for what is known already."""


class Intake:
    """Use as `with`, inside a transaction, and store the drafts' passages in the same one.

    Most new memories meet no other. Those are written together at the end, without a query each.
    """

    def __init__(self, actor: Actor, rulebook: Rulebook, realm_id: UUID, drafts: Sequence[Draft]) -> None:
        self._actor = actor
        self._rulebook = rulebook
        self._act = LedgerWrite(actor, realm_id, buffered=True)
        _require_not_erased(realm_id, drafts)
        slots = {one.state.slot(realm_id) for one in drafts}
        present = Memory.objects.filter(CURRENT, realm_id=realm_id, slot__in=slots, hidden=False)
        self._vacant = slots - set(present.values_list("slot", flat=True).distinct())
        self._decisions: list[Decision] = []

    def __enter__(self) -> "Intake":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._act.flush()
            Decision.objects.bulk_create(self._decisions, batch_size=500)

    def submit(self, new: Draft) -> Outcome:
        """A refusal or a conflict has written nothing, so the caller may go on with the next."""
        actor = self._actor
        act = self._act
        verdict = ledger_writes.judged(actor, self._rulebook, new.write)
        state = drafting.recorded(new.state, now=act.tick(), timed=new.content.timestamp is not None)
        state = drafting.on_terms(state, verdict, new=True)
        slot = self._slot(state, alone=not new.supersedes)
        targets = _targets(act, new, state)
        twin = None if targets else placement.duplicate_in_force(slot, state)
        if new.copied and (original := _original(slot, twin, new, state)):
            return Outcome("repeated", original, verdict)
        if new.write.for_sign_off and not (twin and twin.origin == Origin.ADMIN):
            # What it displaces is judged by the admin who signs it.
            outcome = _hold(act, new, state, verdict)
        elif twin and (verdict.effect == Effect.HOLD or twin.origin == Origin.ADMIN != state.origin):
            # It is known already, and this writer's word may add nothing to it.
            outcome = Outcome("repeated", twin, verdict)
        else:
            subject, changes = entries_for(slot, state, targets)
            others = ledger_writes.on_bystanders(actor, self._rulebook, changes, subject=subject, origin=state.origin)
            verdict = strictest([verdict, *others])
            if not targets and (known := self._protected_twin(changes, subject, state.origin)):
                outcome = Outcome("repeated", known, verdict)
            elif verdict.effect == Effect.HOLD:
                outcome = _hold(act, new, state, verdict)
            else:
                memory = act.append(changes, verdict, reason=new.content.reason, observed_at=state.valid_from)[subject]
                outcome = Outcome("created" if subject == state.id else "repeated", memory, verdict)
                outcome = replace(outcome, superseded=ledger_writes.superseded_in(changes))
        self._decisions.append(ledger_writes.decision(actor, new.write, verdict, outcome.memory.id))
        return replace(outcome, redactions=new.redactions)

    def holding(self, memory_ids: Sequence[UUID]) -> list[State]:
        """Those that nothing has ended, this intake's own included."""
        states = self._act.current(memory_ids) if memory_ids else []
        return [state for state in states if state.standing == Standing.ACCEPTED and not state.valid_to]

    def _protected_twin(self, changes: Sequence[Change], subject: UUID, origin: Origin) -> State | None:
        """A repeat that adds metadata or shortens a life is an update, which this writer may not be allowed."""
        for change in changes:
            before = change.before
            after = change.after
            if before and before.id == subject:
                shortened = (after.expires_at or NEVER) < (before.expires_at or NEVER)
                if shortened or after.metadata != before.metadata:
                    update = decide(
                        self._rulebook, ledger_writes.write_on(self._actor, "update", before, origin=origin)
                    )
                    return before if update.effect != Effect.ALLOW else None
        return None

    def _slot(self, state: State, *, alone: bool) -> placement.Slot:
        realm_id = self._act.realm_id
        if (slot := state.slot(realm_id)) in self._vacant:
            self._vacant.remove(slot)
            return placement.Slot(realm_id, state.valid_from, ())
        self._act.flush()
        near = placement.load_neighbours(realm_id, state) if alone else None
        return near or placement.load_slot(realm_id, state, since=state.valid_from)


def entries_for(slot: placement.Slot, new: State, targets: Sequence[State]) -> tuple[UUID, list[Change]]:
    """The id under which a new memory ends up, and all that it changes. `targets` are those it supersedes by id."""
    closed = {
        target.id: target.but(
            sightings=tuple(one for one in target.sightings if one.at <= new.valid_from) or target.sightings[:1],
            valid_to=max(target.valid_from, new.valid_from),
            superseded_by=new.id,
            closed=True,
            conflicts_with=(),
        )
        for target in targets
    }
    subject, after = placement.place(slot.having(*(closed[m.id] for m in slot.members if m.id in closed)), new)
    states = closed | {state.id: state for state in after}
    final = [state.but(superseded_by=subject) if state.superseded_by == new.id else state for state in states.values()]
    action = "created" if subject == new.id else "repeated"
    return subject, ledger_writes.consequences([*slot.members, *targets], final, subject=subject, action=action)


def _require_not_erased(realm_id: UUID, drafts: Sequence[Draft]) -> None:
    """A draft that is older than an erasure may have taken names from what that removed."""
    if drafts:
        erased = erased_after(realm_id, min(one.state.created_at for one in drafts))
        if any(erased(one.state.scope) for one in drafts):
            raise Conflict("This scope was erased while the write was under way.", code="erased_meanwhile")


def _original(slot: placement.Slot, standing: State | None, new: Draft, state: State) -> State | None:
    """The memory to which a copy would add nothing."""
    at = new.content.timestamp
    expires_at = new.content.expires_at
    twins = slot.duplicates(state)
    if at is None and state.kind == "episodic" and not state.competes:
        # The copy of an undated event does not say that it has happened again.
        standing = placement.latest_like(slot.realm_id, state)
        twins = [standing] if standing else []
    for twin in twins:
        said = any(one.at == new.state.valid_from for one in twin.sightings) if at else twin is standing
        trusted = twin.origin.rank >= new.state.origin.rank
        described = twin.metadata | new.state.metadata == twin.metadata
        if said and trusted and described and expires_at in (None, twin.expires_at):
            return twin
    return None


def _targets(act: LedgerWrite, new: Draft, state: State) -> list[State]:
    targets = act.current(new.supersedes) if new.supersedes else []
    if len(targets) < len(new.supersedes):
        raise Conflict("The memory to supersede was deleted meanwhile.", code="memory_deleted")
    for target in targets:
        ledger_writes.require_version(target, new.expected_version)
        if target.standing == Standing.PENDING or target.valid_to:
            raise Conflict("Only a memory that still holds can be superseded.", code="not_current")
        if target.statement(act.realm_id) == state.statement(act.realm_id) and repeats.is_repeat(state, target):
            raise Conflict("The successor says the same as this memory; verify it instead.", code="same_statement")
    return targets


def _hold(act: LedgerWrite, new: Draft, state: State, verdict: Verdict) -> Outcome:
    act.flush()
    pending = Memory.objects.filter(CURRENT, realm_id=act.realm_id, standing=Standing.PENDING)
    change: JsonObject = {"supersedes": [str(target) for target in new.supersedes]}
    change |= {"sign_off": True} if new.write.for_sign_off else {}
    same = pending.filter(statement=state.statement(act.realm_id), origin=state.origin)
    alike = map(State.model_validate, placement.repeated_by(state, same))
    twins = [one.id for one in alike if repeats.is_repeat(state, one)]
    asked = Review.objects.filter(realm_id=act.realm_id, memory_id__in=twins, change=change).first()
    if asked:
        [before] = act.current([asked.memory_id])
        entry = Change("repeated", before, placement.with_evidence(before, state).but(metadata=before.metadata))
    else:
        entry = Change("held", None, state.but(standing=Standing.PENDING))
    [memory] = act.append([entry], verdict, reason=new.content.reason, observed_at=state.valid_from).values()
    return act.hold(new.write, verdict, memory, change)
