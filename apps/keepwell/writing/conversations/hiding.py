"""Hides the messages that state a deleted memory, until it is restored. Once it is purged, they stay hidden."""

from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.state import Standing

_SHOW = """
UPDATE conversations_message
SET hidden_by = ARRAY(SELECT unnest(hidden_by) EXCEPT SELECT unnest(%(memory_ids)s::uuid[]) ORDER BY 1)
WHERE realm_id = %(realm_id)s AND hidden_by <> '{}' AND hidden_by && %(memory_ids)s::uuid[]
"""

# The assistant's reply often says it again, so a reply that has any of the memory's words is hidden too.
_HIDE = """
WITH stating AS (
    SELECT cited.memory_id, cited.memory_text, message.row, message.thread_id, message.position
    FROM unnest(
        %(memory_id)s::uuid[], %(memory_text)s::text[], %(scope)s::uuid[], %(conversation)s::text[], %(id)s::text[]
    ) AS cited (memory_id, memory_text, scope_digest, conversation_id, message_id)
    JOIN conversations_conversation AS thread
        ON thread.scope_digest = cited.scope_digest AND thread.name = cited.conversation_id
    JOIN conversations_message AS message ON message.thread_id = thread.id AND message.id = cited.message_id
), repeating AS (
    SELECT stating.memory_id, reply.row
    FROM stating
    JOIN conversations_message AS reply
        ON reply.thread_id = stating.thread_id AND reply.position BETWEEN stating.position + 1 AND stating.position + 5
    WHERE reply.origin = 'model'
      AND NOT EXISTS (
          SELECT FROM conversations_message AS later
          WHERE later.thread_id = stating.thread_id AND later.origin = 'user'
            AND later.position > stating.position AND later.position < reply.position
      )
      AND tsvector_to_array(to_tsvector('english', left(reply.text, 50000)))
          && array_remove(tsvector_to_array(to_tsvector('english', stating.memory_text)), 'user')
), hidden AS (
    SELECT row, array_agg(memory_id) AS memory_ids
    FROM (SELECT memory_id, row FROM stating UNION SELECT memory_id, row FROM repeating) AS both_kinds
    GROUP BY row
)
UPDATE conversations_message AS message
SET hidden_by = ARRAY(SELECT DISTINCT unnest(message.hidden_by || hidden.memory_ids) ORDER BY 1)
FROM hidden
WHERE message.row = hidden.row
"""


def follow_deletions(realm_id: UUID, memory_ids: Collection[UUID], **_: object) -> None:
    """Hides or shows the messages that state these memories, according to whether each memory is deleted."""
    deleted = set(deleted_memories(realm_id).filter(id__in=memory_ids).values_list("id", flat=True))
    others = list(set(memory_ids) - deleted)
    citations = _citations(realm_id, deleted)
    with connection.cursor() as cursor:
        if others:
            cursor.execute(_SHOW, {"realm_id": realm_id, "memory_ids": others})
        if citations:
            names = ("memory_id", "memory_text", "scope", "conversation", "id")
            columns = map(list, zip(*citations, strict=True))
            cursor.execute(_HIDE, dict(zip(names, columns, strict=True)))


def deleted_memories(realm_id: UUID) -> QuerySet[Memory]:
    """Returns the memories that someone deleted, but not those that were merged, undone or rejected in review."""
    rejected = Entry.objects.filter(realm_id=realm_id, memory_id=OuterRef("id"), action="rejected")
    rows = Memory.objects.filter(CURRENT, ~Exists(rejected), realm_id=realm_id, hidden=True, standing=Standing.DELETED)
    return rows.exclude(evidence_count=0).exclude(superseded_by__isnull=False, valid_to=None)


def _citations(realm_id: UUID, memory_ids: Collection[UUID]) -> set[tuple[UUID, str, UUID, str, str]]:
    """Returns the messages that these memories cite. Every revision is read, as each lists only recent sources."""
    revisions = Memory.objects.filter(realm_id=realm_id, id__in=memory_ids).exclude(sources=[])
    citations = set()
    for revision in revisions.only("id", "text", "sources", "user_id", "agent_id", "run_id", "shared"):
        for source in revision.sources:
            if source["type"] == "message":
                scope = replace(revision.scope, run_id=source.get("run_id", revision.run_id)).digest(realm_id)
                citations.add((revision.id, revision.text, scope, source["conversation_id"], source["id"]))
    return citations
