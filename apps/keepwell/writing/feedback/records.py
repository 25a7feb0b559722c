"""Keeps, lists and removes feedback."""

import json
from collections.abc import Sequence
from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from keepwell.core.actor import Actor, Role
from keepwell.core.database import lock
from keepwell.core.errors import Forbidden, NotFound
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.store.redaction import Redactor
from keepwell.store.review import reports
from keepwell.workspaces.audit import log
from keepwell.writing.feedback import sketches
from keepwell.writing.feedback.models import Feedback, Subject
from keepwell.writing.feedback.shapes import NewFeedback, Reset
from keepwell.writing.feedback.sketches import Sketch
from keepwell.writing.feedback.weighing import HORIZON


@transaction.atomic
def keep(actor: Actor, scope: Scope, new: NewFeedback, memory_ids: Sequence[UUID], query: Sketch | None) -> Feedback:
    """Stores feedback, in place of any that this key gave in this scope on the same recall and memory."""
    feedback_id = id_of(actor, scope, new.recall_id, new.memory_id)
    reason = Redactor(personal=True).json(new.reason)
    lock(f"feedback {feedback_id}")
    Feedback.objects.filter(id=feedback_id).delete()
    review_id = None
    if new.signal == "wrong":
        review_id = reports.report_wrong(actor, memory_ids[0], by=scope, reason=reason)
    feedback = Feedback.objects.create(
        **scope_columns(actor.project_id, scope),
        **new.model_dump(include={"recall_id", "signal", "reward"}),
        **sketches.columns(query if memory_ids else None),
        id=feedback_id,
        key_id=actor.key_id,
        reason=reason or "",
        review_id=review_id,
    )
    Subject.objects.bulk_create(
        Subject(feedback=feedback, memory_id=memory_id, place=place) for place, memory_id in enumerate(memory_ids)
    )
    return feedback


def id_of(actor: Actor, scope: Scope, recall_id: UUID | None, memory_id: UUID | None) -> UUID:
    return uuid5(scope.digest(actor.project_id), json.dumps([actor.key_id, recall_id, memory_id], default=str))


def reachable(actor: Actor, scope: Scope = Scope()) -> QuerySet[Feedback]:
    """Returns the feedback that the actor may see."""
    rows = Feedback.objects.filter(realm_id=actor.project_id, **actor.ids_to_match(scope)).prefetch_related("subjects")
    rows = rows.filter(shared=scope.shared) if scope.shared else rows
    # Feedback has no namespace, so a key that is limited to namespaces sees only its own.
    return rows.filter(key_id=actor.key_id) if actor.namespaces else rows


def remove(actor: Actor, feedback_id: UUID) -> None:
    """Deletes a piece of feedback. An agent may delete what its own key gave, and an admin anyone's."""
    actor.require(Role.AGENT, "Taking back feedback")
    rows = reachable(actor).filter(id=feedback_id)
    if not actor.has(Role.ADMIN):
        rows = rows.filter(key_id=actor.key_id)
    deleted, _ = rows.delete()
    if not deleted:
        raise NotFound("There is no such feedback.")


@transaction.atomic
def reset(actor: Actor, asked: Reset) -> int:
    """Deletes the feedback of a scope or on a memory, and returns how many pieces that affected.

    What a piece of feedback says of other memories stays.
    """
    actor.require(Role.ADMIN, "Resetting feedback")
    if actor.namespaces:
        raise Forbidden("Resetting feedback needs a key that is not limited to namespaces.", code="outside_namespaces")
    rows = reachable(actor, asked.scope).prefetch_related(None)
    if asked.memory_id:
        ids = list(rows.filter(subjects__memory_id=asked.memory_id).values_list("id", flat=True))
        Subject.objects.filter(feedback__in=ids, memory_id=asked.memory_id).delete()
        Feedback.objects.filter(id__in=ids, subjects=None).delete()
        count = len(ids)
    else:
        _, deleted_by_model = rows.only("id").delete()
        count = deleted_by_model.get(Feedback._meta.label, 0)
    # The ids themselves are users' text, which the audit log never holds.
    log.record(actor, "feedback.reset", subject_id=asked.memory_id, named=sorted(asked.scope.levels), count=count)
    return count


def forget_sketches() -> None:
    """Clears the query sketches that no ranking will use again: too old, or about memories that are all purged."""
    unused = Q(created_at__lte=timezone.now() - HORIZON) | Q(subjects=None)
    Feedback.objects.filter(unused, space_id__isnull=False).update(**sketches.columns(None))
