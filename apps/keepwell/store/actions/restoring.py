"""Brings deleted memories back, for as long as the project keeps them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, NotFound, about_item
from keepwell.store.actions import drafting, ledger_writes, resettling
from keepwell.store.actions.ledger_writes import LedgerWrite, Outcome
from keepwell.store.memories import placement, selectors
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.replay import REJOINED
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages import index
from keepwell.store.policy.decisions import judged, record_of, recording_refusals, write_on
from keepwell.store.policy.models import Review
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Rulebook, strictest
from keepwell.store.redaction import Redactor
from keepwell.workspaces.projects.settings import settings_of

_NOT_RESTORABLE = {
    "rejected": "A reviewer rejected this proposal; propose it again.",
    "withdrawn": "This observation was withdrawn with its evidence; consolidation makes it again if it can.",
    **dict.fromkeys(("merged", REJOINED), "This memory was merged into the one that its `superseded_by` names."),
}


def restore(
    actor: Actor, memory_ids: Sequence[UUID], *, reason: str | None = None, field: str | None = None
) -> list[Outcome]:
    """Restores all of the memories or none. In a batch, errors name their item under `field`."""
    rulebook = rulebook_of(actor)
    redactor = Redactor()
    found = {}
    outcomes = {}
    reason = redactor.json(reason)
    for position, memory_id in enumerate(memory_ids):
        with about_item(field, position):
            found[memory_id] = deleted(actor, memory_id)
    realms = {id_: actor.realm_of(state.scope) for id_, state in found.items()}
    passages = index.embed(state.searchable(realms[id_]) for id_, state in found.items())
    with recording_refusals(), ledger_writes.one_transaction(realms.values()):
        for memory_id, realm_id in realms.items():
            with about_item(field, memory_ids.index(memory_id)):
                writer = LedgerWrite(actor, realm_id)
                outcomes[memory_id] = _restore(writer, rulebook, memory_id, reason)
        index.store(passages)
    return [replace(outcomes[memory_id], redactions=redactor.found) for memory_id in memory_ids]


def deleted(actor: Actor, memory_id: UUID) -> State:
    """Returns the deleted memory with this id, if the actor may change it."""
    row = selectors.readable(actor).filter(CURRENT, id=memory_id).first()
    if row is None:
        raise NotFound("There is no such memory. One that was purged or erased cannot be restored.")
    if row.standing != Standing.DELETED:
        raise Conflict("This memory is not deleted.", code="not_deleted")
    actor.require_own(row.scope)
    return State.model_validate(row)


def revived(writer: LedgerWrite, state: State) -> State:
    """Returns a deleted memory with the standing that it had, so that one that was pending comes back pending.

    Raises an error if it cannot be restored, or not by this actor.
    """
    rows = Memory.objects.filter(realm_id=writer.realm_id, id=state.id)
    last_undeleted = rows.exclude(standing=Standing.DELETED).order_by("row").last()
    deleted_at = (last_undeleted and last_undeleted.known_to) or state.updated_at
    since = Entry.objects.filter(realm_id=writer.realm_id, memory_id=state.id, recorded_at__gte=deleted_at)
    actions = set(since.values_list("action", flat=True))
    for action in actions & _NOT_RESTORABLE.keys():
        raise Conflict(_NOT_RESTORABLE[action], code="not_restorable")
    if actions != {"deleted"}:
        writer.actor.require(Role.ADMIN, "Restoring what an undo, or Keepwell itself, removed")
    days = settings_of(writer.actor).restore_days
    if deleted_at + timedelta(days=days) <= writer.now:
        raise Conflict(
            f"This memory was deleted more than {days:g} days ago, which is the project's `restore_days`.",
            code="restore_period_over",
        )
    standing = Standing(last_undeleted.standing) if last_undeleted else Standing.PENDING
    return state.but(standing=standing, evidence_count=state.evidence_count or len(state.sightings))


def entries_for(realm_id: UUID, before: State, after: State) -> list[Change]:
    """Returns the changes that restoring makes. The memory competes, by event time, with whatever was said since."""
    if after.standing == Standing.PENDING:
        return [Change("restored", before, after)]
    slot = placement.load_slot(realm_id, after, since=after.valid_from)
    states = resettling.resettled(slot.having(after))
    changes = ledger_writes.changes_between([before, *slot.members], states, subject=before.id, action="restored")
    if not any(one.taken_back for one in states):
        return changes
    # The memory is restored by one entry, and then merged with its duplicate by others.
    back = after.but(version=before.version + 1)
    changes = [replace(one, before=back) if one.after.id == before.id else one for one in changes]
    return [Change("restored", before, after), *_with_joins_named(changes)]


def _with_joins_named(changes: Sequence[Change]) -> list[Change]:
    return resettling.in_order(
        [replace(one, action=REJOINED) if resettling.was_joined(one.before, one.after) else one for one in changes]
    )


def _restore(writer: LedgerWrite, rulebook: Rulebook, memory_id: UUID, reason: str | None) -> Outcome:
    actor = writer.actor
    before = deleted(writer.actor, memory_id)
    # Restoring is judged both as an update and as creating a memory.
    write = write_on(actor, "update", before)
    verdicts = [judged(actor, rulebook, one, memory_id) for one in (write, replace(write, action="create"))]
    after = revived(writer, before)
    for verdict in verdicts:
        after = drafting.with_policy_expiry(after, verdict, new=False)
    changes = entries_for(writer.realm_id, before, after)
    others = ledger_writes.judge_side_effects(actor, rulebook, changes, subject=memory_id, origin=write.origin)
    verdict = strictest([*verdicts, *others])
    record_of(actor, write, verdict, memory_id).save()
    if after.standing == Standing.PENDING:
        memory = writer.append(changes, verdict, reason=reason)[memory_id]
        return Outcome("held", memory, verdict, review_id=writer.hold_again(memory, verdict).id)
    if verdict.effect == Effect.HOLD:
        return writer.hold(write, verdict, before, {"restore": True, "reason": reason})
    writer.withdraw(Review.objects.filter(realm_id=writer.realm_id, memory_id=memory_id))
    written = writer.append(changes, verdict, reason=reason)
    memory = written[memory_id]
    if memory.taken_back and memory.superseded_by:
        return Outcome("repeated", written[memory.superseded_by], verdict)
    superseded = ledger_writes.superseded_in(one for one in changes if one.after.id != memory_id)
    return Outcome("restored", memory, verdict, superseded)
