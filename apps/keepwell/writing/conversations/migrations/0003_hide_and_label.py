"""Hides the messages that state memories which are already deleted, and marks those that hold a tool's result."""

from django.db import migrations

HIDE = """
WITH deleted AS (
    SELECT id FROM memories_memory AS memory
    WHERE known_to IS NULL AND standing = 'deleted' AND evidence_count > 0
      AND (superseded_by IS NULL OR valid_to IS NOT NULL)
      AND NOT EXISTS (SELECT FROM memories_entry WHERE memory_id = memory.id AND action = 'rejected')
), stating AS (
    SELECT DISTINCT memory.id AS memory_id, memory.text AS memory_text, message.row, message.thread_id, message.position
    FROM memories_memory AS memory
    JOIN deleted USING (id)
    CROSS JOIN jsonb_to_recordset(memory.sources) AS source (type text, id text, conversation_id text, run_id text)
    JOIN conversations_message AS message
        ON (message.realm_id, message.user_id, message.agent_id, message.shared)
            = (memory.realm_id, memory.user_id, memory.agent_id, memory.shared)
        AND message.run_id = coalesce(source.run_id, memory.run_id)
        AND (message.conversation_id, message.id) = (source.conversation_id, source.id)
    WHERE source.type = 'message'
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
    SELECT row, array_agg(memory_id ORDER BY memory_id) AS memory_ids
    FROM (SELECT memory_id, row FROM stating UNION SELECT memory_id, row FROM repeating) AS both_kinds
    GROUP BY row
)
UPDATE conversations_message AS message SET hidden_by = hidden.memory_ids FROM hidden WHERE message.row = hidden.row
"""

LABEL = """
UPDATE conversations_message SET origin = 'external'
WHERE origin <> 'external' AND CASE WHEN strpos(body, 'tool_result') > 0
    THEN body::jsonb @? '$.content[*].type ? (@ like_regex "tool_result$")' END
"""


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0002_hidden_messages"),
        ("memories", "0002_append_only"),
    ]

    operations = [migrations.RunSQL([HIDE, LABEL], migrations.RunSQL.noop, elidable=True)]
