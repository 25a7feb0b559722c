"""Places new memories on the ledger, a whole batch of them under one lock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self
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
from keepwell.store.policy.decisions import judged, record_of, write_on
from keepwell.store.policy.models import Decision, Review
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Rulebook, Verdict, Write, decide, strictest


@dataclass(frozen=True)
class Draft:
    """A draft is a new memory that has been redacted, and is ready to be written."""

    state: State
    write: Write
    content: NewMemory
    redactions: Mapping[str, int]
    supersedes: tuple[UUID, ...] = ()
    expected_version: int | None = None
    """The version that the memory which it supersedes must have."""
    copied: bool = False
    """It is a copy of a record from elsewhere, so it is no more evidence for a memory that is already known."""


class BatchWriter:
    """Writes a batch of drafts to one realm. Constructing one locks the ledger until the transaction ends.

    Use it in a `with` block inside a transaction, and store the drafts' passages in the same transaction. Most new
    memories are alone in their slot. Those are written together at the end, without a query each.
    """

    def __init__(self, actor: Actor, rulebook: Rulebook, realm_id: UUID, drafts: Sequence[Draft]) -> None:
        self._actor = actor
        self._rulebook = rulebook
        self._writer = LedgerWrite(actor, realm_id, buffered=True)
        _require_not_erased(realm_id, drafts)
        slots = {one.state.slot(realm_id) for one in drafts}
        present = Memory.objects.filter(CURRENT, realm_id=realm_id, slot__in=slots, hidden=False)
        self._empty_slots = slots - set(present.values_list("slot", flat=True).distinct())
        self._decisions: list[Decision] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._writer.flush()
            Decision.objects.bulk_create(self._decisions, batch_size=500)

    def submit(self, new: Draft) -> Outcome:
        """Writes one draft. A refusal or a conflict has written nothing, so the caller may go on with the next."""
        actor = self._actor
        writer = self._writer
        verdict = judged(actor, self._rulebook, new.write)
        state = drafting.recorded(new.state, now=writer.tick(), timed=new.content.timestamp is not None)
        state = drafting.with_policy_expiry(state, verdict, new=True)
        slot = self._slot(state, alone=not new.supersedes)
        targets = _targets(writer, new, state)
        duplicate = None if targets else placement.duplicate_in_force(slot, state)
        if new.copied and (original := _original(slot, duplicate, new, state)):
            return Outcome("repeated", original, verdict)
        if new.write.for_sign_off and not (duplicate and duplicate.origin == Origin.ADMIN):
            # Its side effects are not judged here. They are for the admin who signs it off to accept.
            outcome = _hold(writer, new, state, verdict)
        elif duplicate and (
            verdict.effect == Effect.HOLD or (duplicate.origin == Origin.ADMIN and state.origin != Origin.ADMIN)
        ):
            # It is known already, and this caller may not add evidence to it.
            outcome = Outcome("repeated", duplicate, verdict)
        else:
            subject, changes = entries_for(slot, state, targets)
            others = ledger_writes.judge_side_effects(
                actor, self._rulebook, changes, subject=subject, origin=state.origin
            )
            verdict = strictest([verdict, *others])
            if not targets and (known := self._protected_duplicate(changes, subject, state.origin)):
                outcome = Outcome("repeated", known, verdict)
            elif verdict.effect == Effect.HOLD:
                outcome = _hold(writer, new, state, verdict)
            else:
                written = writer.append(changes, verdict, reason=new.content.reason, observed_at=state.valid_from)
                outcome = Outcome("created" if subject == state.id else "repeated", written[subject], verdict)
                outcome = replace(outcome, superseded=ledger_writes.superseded_in(changes))
        self._decisions.append(record_of(actor, new.write, verdict, outcome.memory.id))
        return replace(outcome, redactions=new.redactions)

    def holding(self, memory_ids: Sequence[UUID]) -> list[State]:
        """Returns those of the memories that are accepted and not superseded, this batch's writes included."""
        states = self._writer.current(memory_ids) if memory_ids else []
        return [state for state in states if state.standing == Standing.ACCEPTED and not state.valid_to]

    def _protected_duplicate(self, changes: Sequence[Change], subject: UUID, origin: Origin) -> State | None:
        """Returns the memory that a repeat would alter, if this caller may not update it.

        A repeat that adds metadata or brings the expiry forward counts as an update.
        """
        for change in changes:
            before = change.before
            after = change.after
            if before and before.id == subject:
                shortened = (after.expires_at or NEVER) < (before.expires_at or NEVER)
                if shortened or after.metadata != before.metadata:
                    update = decide(self._rulebook, write_on(self._actor, "update", before, origin=origin))
                    return before if update.effect != Effect.ALLOW else None
        return None

    def _slot(self, state: State, *, alone: bool) -> placement.Slot:
        realm_id = self._writer.realm_id
        slot = state.slot(realm_id)
        if slot in self._empty_slots:
            self._empty_slots.remove(slot)
            return placement.Slot(realm_id, state.valid_from, ())
        self._writer.flush()
        near = placement.load_neighbours(realm_id, state) if alone else None
        return near or placement.load_slot(realm_id, state, since=state.valid_from)


def entries_for(slot: placement.Slot, new: State, targets: Sequence[State]) -> tuple[UUID, list[Change]]:
    """Returns the id under which a new memory ends up, and all the changes that it makes.

    `targets` are the memories that it supersedes by id.
    """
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
    return subject, ledger_writes.changes_between([*slot.members, *targets], final, subject=subject, action=action)


def _require_not_erased(realm_id: UUID, drafts: Sequence[Draft]) -> None:
    """Refuses drafts that were made before an erasure of their scope, since they may hold names that it removed."""
    if drafts:
        erased = erased_after(realm_id, min(one.state.created_at for one in drafts))
        if any(erased(one.state.scope) for one in drafts):
            raise Conflict("This scope was erased while the write was under way.", code="erased_meanwhile")


def _original(slot: placement.Slot, in_force: State | None, new: Draft, state: State) -> State | None:
    """Returns the memory to which a copied record would add nothing."""
    at = new.content.timestamp
    expires_at = new.content.expires_at
    duplicates = slot.duplicates(state)
    if at is None and state.kind == "episodic" and not state.competes:
        # The copy of an undated event does not say that it has happened again.
        in_force = placement.latest_like(slot.realm_id, state)
        duplicates = [in_force] if in_force else []
    for duplicate in duplicates:
        said = any(one.at == new.state.valid_from for one in duplicate.sightings) if at else duplicate is in_force
        trusted = duplicate.origin.rank >= new.state.origin.rank
        described = duplicate.metadata | new.state.metadata == duplicate.metadata
        if said and trusted and described and expires_at in (None, duplicate.expires_at):
            return duplicate
    return None


def _targets(writer: LedgerWrite, new: Draft, state: State) -> list[State]:
    """Returns the memories that the draft supersedes by id, and raises `Conflict` if one cannot be superseded."""
    targets = writer.current(new.supersedes) if new.supersedes else []
    if len(targets) < len(new.supersedes):
        raise Conflict("The memory to supersede was deleted meanwhile.", code="memory_deleted")
    for target in targets:
        ledger_writes.require_version(target, new.expected_version)
        if target.standing == Standing.PENDING or target.valid_to:
            raise Conflict("Only a memory that still holds can be superseded.", code="not_current")
        if target.statement(writer.realm_id) == state.statement(writer.realm_id) and repeats.is_repeat(state, target):
            raise Conflict("The successor says the same as this memory; verify it instead.", code="same_statement")
    return targets


def _hold(writer: LedgerWrite, new: Draft, state: State, verdict: Verdict) -> Outcome:
    """Stores the draft as pending, with a review. If the same is pending already, that gains it as evidence."""
    writer.flush()
    pending = Memory.objects.filter(CURRENT, realm_id=writer.realm_id, standing=Standing.PENDING)
    change: JsonObject = {"supersedes": [str(target) for target in new.supersedes]}
    if new.write.for_sign_off:
        change["sign_off"] = True
    same = pending.filter(statement=state.statement(writer.realm_id), origin=state.origin)
    alike = map(State.model_validate, placement.repeated_by(state, same))
    duplicates = [one.id for one in alike if repeats.is_repeat(state, one)]
    asked = Review.objects.filter(realm_id=writer.realm_id, memory_id__in=duplicates, change=change).first()
    if asked:
        [before] = writer.current([asked.memory_id])
        entry = Change("repeated", before, placement.with_evidence(before, state).but(metadata=before.metadata))
    else:
        entry = Change("held", None, state.but(standing=Standing.PENDING))
    [memory] = writer.append([entry], verdict, reason=new.content.reason, observed_at=state.valid_from).values()
    return writer.hold(new.write, verdict, memory, change)
