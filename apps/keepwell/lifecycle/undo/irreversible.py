"""Names what a source did that an undo cannot take back."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, QuerySet
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.lifecycle.undo.requests import Source
from keepwell.lifecycle.undo.source_records import SourceRecords, with_short_lived_keys, within
from keepwell.operations.models import ERASURE, ExpiredOperation, Operation
from keepwell.store.memories.models import Entry
from keepwell.workspaces.audit.models import AuditEvent
from keepwell.workspaces.projects.models import Key
from keepwell.writing.conversations.models import Message
from keepwell.writing.documents.models import Version

_DETAILS = {
    "purged_memories": "Memories that it deleted, and that have been purged or erased since, cannot return.",
    "deletions": "Conversations, documents and other records that it deleted cannot return. The audit log lists them.",
    "erasures": "Its erasures are final.",
    "snapshot_restores": "Of its restores, only the memories go back. For the rest, restore `before-restore-…`.",
    "rules": "Its changes to the policy's rules stay.",
    "settings": "Its changes to settings stay.",
    "access": "Its changes to keys, members, invitations and webhooks stay. The audit log lists them.",
    "unattributed_messages": "Messages stay whose sender is not on record. They may be its; undo their conversations.",
    "unattributed_documents": "Document versions stay whose sender is not on record. They may be its; undo them by id.",
}
_DELETIONS = (
    "conversation.deleted",
    "message.deleted",
    "document.deleted",
    "run.deleted",
    "task.deleted",
    "handoff.deleted",
    "snapshot.deleted",
    "project.deleted",
    "feedback.reset",
)
# The kind of an audit event, by its whole name or else by its first part.
_EVENTS = {
    "erasure.requested": "erasures",
    "snapshot.restored": "snapshot_restores",
    "policy": "rules",
    **dict.fromkeys(("settings", "llm", "spending"), "settings"),
    **dict.fromkeys(("key", "member", "invitation", "webhook"), "access"),
    **dict.fromkeys(_DELETIONS, "deletions"),
}


class NotUndone(BaseModel):
    what: str
    count: int
    detail: str


def not_undone(actor: Actor, source: Source, written: SourceRecords) -> list[NotUndone]:
    counts = Counter[str]()
    purged = written.entries.filter(action="deleted", payload=None)
    counts["purged_memories"] = purged.values("memory_id").distinct().count()
    if source.key_id:
        counts.update(_audited(actor, source, source.key_id))
    else:
        counts["erasures"] = written.operations.filter(kind=ERASURE).count()
        counts["snapshot_restores"] = written.operations.filter(kind="restore").count()
        for name in ("rules", "settings"):
            counts[name] = written.operations.filter(result__added__has_key=name).count()
    if source.key_id and source.evidence == "remove":
        key = Key.objects.get(id=source.key_id)
        counts["unattributed_messages"] = _unattributed(Message.objects.all(), key, source)
        counts["unattributed_documents"] = _unattributed(Version.objects.all(), key, source)
    return [
        NotUndone(what=what, count=counts[what], detail=detail) for what, detail in _DETAILS.items() if counts[what]
    ]


def _audited(actor: Actor, source: Source, key_id: UUID) -> Counter[str]:
    events = AuditEvent.objects.filter(within(source, "created_at"), realm_id__in=actor.realms)
    events = events.filter(key_id__in=with_short_lived_keys(key_id).values("id"))
    counts = Counter[str]()
    for event, count in events.values_list("event").annotate(count=Count("id")):
        if what := _EVENTS.get(event) or _EVENTS.get(event.partition(".")[0]):
            counts[what] += count
    return counts


def _unattributed(evidence: QuerySet[Any], key: Key, source: Source) -> int:
    """Counts the evidence that may be the key's, though nothing records who sent it.

    Release 0.1.0 kept no record of an expired operation, so only one that wrote to the ledger can be traced.
    """
    operation_id = OuterRef("operation_id")
    return evidence.filter(
        within(source, "created_at"),
        ~Exists(Operation.objects.filter(id=operation_id)),
        ~Exists(ExpiredOperation.objects.filter(id=operation_id)),
        ~Exists(Entry.objects.filter(realm_id=key.project_id, operation_id=operation_id)),
        realm_id=key.project_id,
        imported_by=None,
        created_at__gte=key.created_at,
        **key.bound.ids,
    ).count()
