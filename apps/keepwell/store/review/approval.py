"""The review queue: admins approve, edit and approve, or reject what policy held."""

from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core.actor import Actor, Origin, Role
from keepwell.core.errors import Conflict, Invalid, NotFound
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject, parse
from keepwell.store.actions import correcting, deleting, drafting, ledger_writes, placing, restoring, rewording
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.actions.proposals import Correction
from keepwell.store.graph import resolution
from keepwell.store.memories import placement, selectors, visibility
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages import index
from keepwell.store.policy.decisions import judged, recording_refusals, write_on
from keepwell.store.policy.models import Review
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.rules import Action, Effect
from keepwell.store.policy.verdicts import Rulebook, Verdict, decide
from keepwell.store.redaction import Redactor
from keepwell.workspaces.audit import log


def reviews(actor: Actor, scope: Scope = Scope()) -> QuerySet[Review]:
    actor.require(Role.ADMIN, "Reviewing")
    if scope.shared:
        actor.require_record("Reviewing what is shared")
    return Review.objects.filter(visibility.managed(actor, scope).condition)


def get_review(actor: Actor, review_id: UUID) -> Review:
    review = reviews(actor).filter(id=review_id).first()
    if review is None:
        raise NotFound("There is no such review.")
    return review


def approve(actor: Actor, review_id: UUID, edits: Correction) -> Review:
    """Carries out what was held, with the reviewer's `edits` on top of it."""
    review = _open_review(actor, review_id)
    if "restore" in review.change:
        return _approve_restoring(actor, review, edits)
    memory = selectors.get_memory(actor, review.memory_id)
    if review.action == "delete" and edits.named:
        raise Invalid("A deletion can be approved or rejected, but not edited.")
    rulebook = rulebook_of(actor)
    with recording_refusals():
        # The expected text is embedded before the ledger is locked, and everything is read again under the lock.
        expected, _ = _amended(actor, rulebook, review, memory, edits)
        passages = index.embed([expected.searchable(review.realm_id)])
        with transaction.atomic():
            writer = LedgerWrite(actor, review.realm_id)
            review = _open_review(actor, review_id)
            memory = selectors.get_memory(actor, review.memory_id)
            # A change was proposed for the memory as it then was. The reviewer can name the version they see now.
            ledger_writes.require_version(memory, edits.version or review.memory_version)
            _close(writer, review, Review.Status.APPROVED, Redactor().json(edits.reason))
            verdict = Verdict(Effect.ALLOW, f"review:{review.id}")
            if review.action == "delete":
                deleting.remove(writer, [(memory, verdict)], action="deleted", reason=review.change.get("reason"))
                return review
            amended, correction = _amended(actor, rulebook, review, memory, edits)
            writer.append(_entries(writer, review, memory, amended, correction), verdict, reason=correction.reason)
            needed = amended.searchable(review.realm_id)
            index.store([one for one in passages if one.key == needed.key] or index.embed([needed]))
    return review


@transaction.atomic
def reject(actor: Actor, review_id: UUID, *, reason: str | None) -> Review:
    realm_id = _open_review(actor, review_id).realm_id
    writer = LedgerWrite(actor, realm_id)
    # It is read again under the lock, since another reviewer may have closed it.
    review = _open_review(actor, review_id)
    reason = Redactor().json(reason)
    _close(writer, review, Review.Status.REJECTED, reason)
    if review.action == "create":
        verdict = Verdict(Effect.REFUSE, f"review:{review.id}")
        memory = selectors.get_memory(actor, review.memory_id)
        deleting.remove(writer, [(memory, verdict)], action="rejected", reason=reason)
    return review


@transaction.atomic
def _approve_restoring(actor: Actor, review: Review, edits: Correction) -> Review:
    if edits.named:
        raise Invalid("Restoring can be approved or rejected, but not edited.")
    writer = LedgerWrite(actor, review.realm_id)
    review = _open_review(actor, review.id)
    memory = restoring.deleted(actor, review.memory_id)
    ledger_writes.require_version(memory, edits.version or review.memory_version)
    changes = restoring.entries_for(writer.realm_id, memory, restoring.revived(writer, memory))
    _close(writer, review, Review.Status.APPROVED, Redactor().json(edits.reason))
    writer.append(changes, Verdict(Effect.ALLOW, f"review:{review.id}"), reason=review.change["reason"])
    index.store(index.embed([memory.searchable(writer.realm_id)]))
    return review


def _open_review(actor: Actor, review_id: UUID) -> Review:
    """Returns the review, if it is open and the actor may decide it."""
    review = get_review(actor, review_id)
    if review.shared == "workspace":
        actor.require(Role.OWNER, "Reviewing what the whole workspace shares")
    if review.status != Review.Status.OPEN:
        raise Conflict(f"This review is already {review.status}.", code="review_closed")
    return review


def _close(writer: LedgerWrite, review: Review, status: Review.Status, reason: str | None) -> None:
    review.status = status
    review.decided_reason = reason or ""
    review.decided_at = writer.now
    review.decided_by = writer.actor.signature.as_json()
    review.save()
    writer.emit_review_events(review)
    log.record(
        writer.actor,
        f"review.{status}",
        realm_id=writer.realm_id,
        subject_id=review.id,
        memory_id=str(review.memory_id),
    )


def _amended(
    actor: Actor, rulebook: Rulebook, review: Review, memory: State, edits: Correction
) -> tuple[State, Correction]:
    """Returns the memory as approval leaves it, and the redacted correction that makes it so."""
    proposed: JsonObject = {}
    if review.action == "update":
        proposed = review.change
    elif review.signs_off:
        proposed = {"origin": Origin.ADMIN}
    if edits.text not in (None, proposed.get("text", memory.text)):
        # A reviewer who rewrites the text approves that text, and what they send with it.
        proposed = proposed | rewording.cleared(memory, proposed)
    correction = parse(Correction, proposed | edits.model_dump(exclude_unset=True))
    # Approval lets a memory in. It does not raise its origin, unless it is a sign-off or the reviewer says so.
    origin = correction.origin or Origin(review.origin)
    namespace = correction.namespace or memory.namespace
    kind = correction.kind or memory.kind
    actor.require_namespace(namespace)
    moved = (namespace, kind) != (memory.namespace, memory.kind)
    arrives = moved or review.action == "create"
    write = write_on(actor, "create" if arrives else "update", memory, origin=origin)
    write = replace(write, namespace=namespace, kind=kind)
    roles = {Role(review.requested_by["role"])}
    if edits.named:
        roles.add(actor.role)
    actions: set[Action] = {write.action, "create" if review.action == "create" else "update"}
    verdicts = [decide(rulebook, replace(write, role=role, action=action)) for role in roles for action in actions]
    personal = any(verdict.redact_personal_data for verdict in verdicts)
    correction = drafting.redacted(correction, Redactor(personal=personal), key=memory.key)
    if not correction.named:
        return memory, correction
    amended = drafting.corrected(memory, correction, origin=origin, now=review.decided_at or memory.updated_at)
    if edits.named:
        # Edits are the reviewer's own write, so a rule can refuse them.
        confidence = amended.confidence if arrives else correction.confidence
        judged(actor, rulebook, replace(write, origin=amended.origin, confidence=confidence), memory.id)
    if moved and personal:
        correcting.require_impersonal(amended)
    if correction.relations or correction.entities:
        [amended] = resolution.resolved(actor, [amended])
    for verdict in verdicts:
        amended = drafting.with_policy_expiry(amended, verdict, new=False)
    return amended, correction


def _require_unreplaced(writer: LedgerWrite, review: Review) -> None:
    """Refuses a proposal whose target has been replaced meanwhile, since two successors would then both hold."""
    for old in writer.current(map(UUID, review.change["supersedes"])):
        if old.superseded_by and writer.current([old.superseded_by]):
            raise Conflict(
                f"This replaces {old.id}, which {old.superseded_by} has replaced meanwhile. "
                "Reject it, and propose it again to replace that one.",
                code="replaced_meanwhile",
            )


def _entries(writer: LedgerWrite, review: Review, before: State, after: State, correction: Correction) -> list[Change]:
    """Returns the changes that approving an update, a verification or a new memory makes."""
    if review.action == "update" and correction.named:
        return correcting.entries_for(writer.realm_id, before, after, action="corrected")
    after = after.but(last_verified_at=writer.now)
    if review.action == "update":
        return [Change("verified", before, after)]
    if review.signs_off:
        _require_unreplaced(writer, review)
        if not correction.timestamp:
            # It holds from now. While it waited, what it replaces still held.
            after = drafting.said_with(after, at=writer.now)
    # It may have been proposed again, with an earlier time, while it waited.
    after = after.but(standing=Standing.ACCEPTED, valid_from=after.sightings[0].at)
    targets = [one for one in writer.current(map(UUID, review.change["supersedes"])) if one.valid_to is None]
    by_admin = after.origin == Origin.ADMIN or Role(review.requested_by["role"]).rank >= Role.ADMIN.rank
    if not by_admin and any(one.origin == Origin.ADMIN for one in targets):
        raise Conflict(
            "The memory that this would supersede now has origin `admin`; to replace it, approve with that `origin`.",
            code="admin_memory",
        )
    slot = placement.load_slot(writer.realm_id, after, since=after.valid_from)
    subject, changes = placing.entries_for(slot, after, targets)
    if subject != before.id:
        # A memory that says the same was accepted while this one waited, and it takes this one's evidence.
        return [Change("merged", before, after.but(standing=Standing.DELETED, superseded_by=subject)), *changes]
    return [Change("approved", before, changes[0].after), *changes[1:]]
