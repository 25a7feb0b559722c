"""Finds what others wrote while a snapshot was being restored."""

from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer.records import DOCUMENTS, FEEDBACK, HANDOFFS, MEMORIES, MESSAGES, WORK
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.state import Standing
from keepwell.writing.conversations.models import Message
from keepwell.writing.documents.models import Version
from keepwell.writing.feedback.models import Feedback
from keepwell.writing.work.models import Handoff, Revision

_DELIBERATE = ("repeated", "corrected", "expired", "verified", "renamed", "deleted", "restored", "approved", "rejected")


def memories(project_id: UUID, began: datetime) -> QuerySet[Memory]:
    """Returns the memories written since the restore began.

    Observations are left out, since they may rest on what the restore removes. Consolidation makes them again.
    """
    rows = Memory.objects.filter(CURRENT, realm_id=project_id, created_at__gt=began)
    return rows.exclude(Q(kind="observation") | Q(standing=Standing.DELETED))


def revisions(restore_id: UUID | None, began: datetime) -> QuerySet[Revision]:
    own = Q(actor__contains={"operation_id": str(restore_id)})
    return Revision.objects.filter(created_at__gt=began).exclude(own)


def counted(project_id: UUID, restore_id: UUID, began: datetime) -> JsonObject:
    """Counts the writes that the restore kept, and the changes that it overwrote, which stay in the history."""
    kept = {
        MEMORIES.name: memories(project_id, began).count(),
        MESSAGES.name: Message.objects.filter(realm_id=project_id, created_at__gt=began).count(),
        DOCUMENTS.name: Version.objects.filter(realm_id=project_id, published_at__gt=began).count(),
        WORK.name: revisions(restore_id, began).filter(work__realm_id=project_id).count(),
        HANDOFFS.name: Handoff.objects.filter(realm_id=project_id, created_at__gt=began).count(),
        FEEDBACK.name: Feedback.objects.filter(realm_id=project_id, created_at__gt=began).count(),
    }
    set_back = Entry.objects.filter(
        memory_id=OuterRef("memory_id"), number__gt=OuterRef("number"), operation_id=restore_id, action="rolled_back"
    )
    changes = Entry.objects.filter(Exists(set_back), realm_id=project_id, recorded_at__gt=began, action__in=_DELIBERATE)
    overwritten = changes.values("memory_id").distinct().count()
    return {
        "kept": {name: count for name, count in kept.items() if count},
        "overwritten": {MEMORIES.name: overwritten} if overwritten else {},
    }
