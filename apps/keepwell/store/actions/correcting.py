"""Changes to a memory that stays the same memory: correcting, expiring and verifying it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict, about_item
from keepwell.store.actions import drafting, ledger_writes
from keepwell.store.actions.ledger_writes import LedgerWrite, Outcome, require_version
from keepwell.store.actions.proposals import WORDING, Correction
from keepwell.store.graph import resolution
from keepwell.store.memories import placement, selectors
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages import index
from keepwell.store.policy.decisions import judged, record_of, recording_refusals, write_on
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Rulebook, decide, strictest
from keepwell.store.redaction import Redactor, personal_kinds

_AFFECTING_CONFLICTS = {"sightings", "valid_from", "expires_at", "relations"}


@dataclass(frozen=True)
class _Edit:
    """An edit is a redacted correction, with the state that it is expected to give, which is embedded in advance."""

    memory_id: UUID
    realm_id: UUID
    correction: Correction
    redactions: Mapping[str, int]
    expected: State


def correct(
    actor: Actor, corrections: Sequence[tuple[UUID, Correction]], *, field: str | None = None, action: str = "corrected"
) -> list[Outcome]:
    """Applies all of the corrections or none. In a batch, errors name their item under `field`."""
    rulebook = rulebook_of(actor)
    edits = []
    outcomes = []
    # Ending a memory is as free as deleting it, whatever the quota.
    cost = {Meter.WRITES: 0 if action == "expired" else len(corrections)}
    with recording_refusals():
        for position, (memory_id, correction) in enumerate(corrections):
            with about_item(field, position):
                edits.append(_prepare(actor, rulebook, memory_id, correction))
        charges.require(actor, cost)
        passages = index.embed(edit.expected.searchable(edit.realm_id) for edit in edits)
        with ledger_writes.one_transaction(edit.realm_id for edit in edits):
            for position, edit in enumerate(edits):
                with about_item(field, position):
                    writer = LedgerWrite(actor, edit.realm_id)
                    outcomes.append(_apply(writer, rulebook, edit, action))
            needed = [outcome.memory.searchable(edit.realm_id) for outcome, edit in zip(outcomes, edits, strict=True)]
            index.store([passage for passage in passages if passage.key in {one.key for one in needed}])
            # This embeds something only if another write changed one of these memories meanwhile.
            index.store(index.embed(needed))
            charges.spend(actor, cost)
    return outcomes


def expire(actor: Actor, memory_id: UUID, *, at: datetime | None, reason: str | None) -> Outcome:
    """Sets when a memory expires. Without `at` that is now, unless it has expired already."""
    moment = at or timezone.now()
    already = selectors.get_memory(actor, memory_id).expires_at
    if at is None and already:
        moment = min(already, moment)
    expiry = Correction(expires_at=moment, reason=reason)
    return correct(actor, [(memory_id, expiry)], action="expired")[0]


def verify(actor: Actor, memory_id: UUID, *, reason: str | None) -> Outcome:
    """Says that a memory is still true, which clears `stale`."""
    realm_id = actor.realm_of(selectors.get_memory(actor, memory_id).scope)
    with recording_refusals(), ledger_writes.one_transaction([realm_id]):
        writer = LedgerWrite(actor, realm_id)
        before = _changeable(actor, memory_id)
        write = write_on(actor, "update", before)
        verdict = judged(actor, rulebook_of(actor), write, memory_id)
        record_of(actor, write, verdict, memory_id).save()
        if verdict.effect == Effect.HOLD:
            return writer.hold(write, verdict, before, {})
        change = Change("verified", before, before.but(last_verified_at=writer.now))
        redactor = Redactor()
        memory = writer.append([change], verdict, reason=redactor.json(reason))[memory_id]
        return Outcome("changed", memory, verdict, redactions=redactor.found)


def entries_for(realm_id: UUID, before: State, after: State, *, action: str) -> list[Change]:
    """Returns the changes that a correction makes.

    A correction says that the memory was always so, and its slot is settled again as if it had been.
    """
    moved = before.slot(realm_id) != after.slot(realm_id)
    if not moved and _AFFECTING_CONFLICTS.isdisjoint(after.differences(before)) and not before.conflicts_with:
        return ledger_writes.changes_between([before], [after], subject=before.id, action=action)
    if after.closed and after.valid_to:
        after = after.but(valid_to=max(after.valid_to, after.valid_from))
    elif moved or after.valid_from != before.valid_from or after.claim != before.claim:
        after = after.but(valid_to=None, superseded_by=None)
    since = min(before.valid_from, after.valid_from)
    old = placement.load_slot(realm_id, before, since=since)
    new = old
    states = []
    if moved:
        new = placement.load_slot(realm_id, after, since=since)
        states = placement.settled(old.without(before.id), withdrawn=[before.id])
        after = after.but(conflicts_with=())
    states += placement.settled(new.having(after))
    return ledger_writes.changes_between([before, *old.members, *new.members], states, subject=before.id, action=action)


def require_impersonal(moved: State) -> None:
    """Refuses to move a memory that has personal data. Redaction covers only the fields that a correction sends."""
    if kinds := _personal_kinds(moved):
        raise Conflict(
            f"Policy redacts personal data where this memory is going, and it has some ({', '.join(sorted(kinds))}). "
            "Send those fields again with the move.",
            code="personal_data",
        )


def _personal_kinds(state: State) -> set[str]:
    return personal_kinds(state.model_dump(mode="json", include=WORDING))


def _changeable(actor: Actor, memory_id: UUID) -> State:
    state = selectors.get_memory(actor, memory_id)
    actor.require_own(state.scope)
    if state.standing == Standing.PENDING:
        raise Conflict("This memory awaits review; a reviewer can edit it when approving.", code="awaits_review")
    return state


def _prepare(actor: Actor, rulebook: Rulebook, memory_id: UUID, correction: Correction) -> _Edit:
    """Checks and redacts a correction, before the ledger is locked."""
    before = _changeable(actor, memory_id)
    write = write_on(actor, "update", before, origin=correction.origin)
    moved = replace(write, namespace=correction.namespace or write.namespace, kind=correction.kind or write.kind)
    actor.require_namespace(moved.namespace)
    as_new = decide(rulebook, replace(moved, action="create"))
    as_update = judged(actor, rulebook, write, memory_id)
    redactor = Redactor(personal=as_update.redact_personal_data or as_new.redact_personal_data)
    correction = drafting.redacted(correction, redactor, key=before.key)
    expected = drafting.corrected(before, correction, origin=write.origin, now=timezone.now())
    return _Edit(memory_id, actor.realm_of(before.scope), correction, dict(redactor.found), expected)


def _apply(writer: LedgerWrite, rulebook: Rulebook, edit: _Edit, action: str) -> Outcome:
    """Judges and writes a prepared correction against the memory as it is under the lock."""
    actor = writer.actor
    correction = edit.correction
    before = _changeable(actor, edit.memory_id)
    require_version(before, correction.version)
    write = write_on(actor, "update", before, origin=correction.origin)
    write = replace(write, confidence=correction.confidence)
    if decide(rulebook, write).screens_personal_data:
        write = replace(write, has_personal_data=bool(personal_kinds(drafting.wording(correction))))
    verdicts = [judged(actor, rulebook, write, before.id)]
    after = drafting.corrected(before, correction, origin=write.origin, now=writer.now)
    if correction.relations or correction.entities:
        [after] = resolution.resolved(actor, [after])
    if (after.namespace, after.kind) != (before.namespace, before.kind):
        # A move to another namespace or kind is also judged as creating a memory there.
        origin = min(write.origin, after.origin, key=lambda origin: origin.rank)
        arriving = replace(write, action="create", namespace=after.namespace, kind=after.kind, origin=origin)
        arriving = replace(arriving, confidence=after.confidence, has_personal_data=bool(_personal_kinds(after)))
        verdicts.append(judged(actor, rulebook, arriving, before.id))
        if verdicts[-1].redact_personal_data:
            require_impersonal(after)
    for verdict in verdicts:
        after = drafting.with_policy_expiry(after, verdict, new=False)
    changes = entries_for(writer.realm_id, before, after, action=action)
    others = ledger_writes.judge_side_effects(actor, rulebook, changes, subject=before.id, origin=write.origin)
    verdict = strictest([*verdicts, *others])
    record_of(actor, write, verdict, before.id).save()
    if not changes:
        outcome = Outcome("unchanged", before, verdict)
    elif verdict.effect == Effect.HOLD:
        proposed = correction.model_dump(mode="json", exclude_unset=True, exclude={"version"})
        outcome = writer.hold(write, verdict, before, proposed)
    else:
        memory = writer.append(changes, verdict, reason=correction.reason).get(before.id, before)
        outcome = Outcome("changed", memory, verdict, ledger_writes.superseded_in(changes))
    return replace(outcome, redactions=edit.redactions)
