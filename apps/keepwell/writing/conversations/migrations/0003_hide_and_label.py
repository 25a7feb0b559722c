"""Hides the messages that state memories which are already deleted, and marks those that hold a tool's result."""

from django.db import migrations

HIDE = """
WITH deleted AS (
    SELECT id, updated_at AS deleted_at FROM memories_memory AS memory
    WHERE known_to IS NULL AND standing = 'deleted' AND evidence_count > 0
      AND (superseded_by IS NULL OR valid_to IS NOT NULL)
      AND NOT EXISTS (SELECT FROM memories_entry WHERE memory_id = memory.id AND action = 'rejected')
), revision AS (
    SELECT * FROM memories_memory JOIN deleted USING (id)
), thread AS (
    SELECT revision.row AS revision_row, conversation.*
    FROM revision
    JOIN conversations_conversation AS conversation USING (realm_id, user_id, shared)
    WHERE revision.agent_id IN ('', conversation.agent_id) AND revision.run_id IN ('', conversation.run_id)
), cited_and_replies AS (
    SELECT revision.id AS memory_id, message.row
    FROM revision
    CROSS JOIN jsonb_to_recordset(revision.sources) AS source (type text, id text, conversation_id text, run_id text)
    JOIN thread
        ON thread.revision_row = revision.row AND thread.name = source.conversation_id
        AND (thread.agent_id, thread.run_id) = (revision.agent_id, coalesce(source.run_id, revision.run_id))
    JOIN conversations_mark AS mark ON mark.thread_id = thread.id AND mark.id = source.id
    JOIN conversations_message AS message
        ON message.thread_id = thread.id AND message.position BETWEEN mark.position AND mark.position + 5
    WHERE source.type = 'message' AND (message.position = mark.position OR (
        NOT EXISTS (
            SELECT FROM conversations_message AS next_turn
            WHERE next_turn.thread_id = thread.id AND next_turn.origin = 'user'
              AND next_turn.position BETWEEN mark.position + 1 AND message.position
        )
        AND EXISTS (
            SELECT FROM passages_passage AS passage, memories_naming AS naming
            WHERE passage.key = message.passage_key AND naming.memory_row = revision.row AND naming.alias <> 'user'
              AND passage.lexemes @@ plainto_tsquery('english', naming.alias)
        )
    ))
), statement AS MATERIALIZED (
    -- A memory's own passage has its words as the index spells them. It also has those of its key.
    SELECT revision.id AS memory_id, revision.row, revision.deleted_at, ARRAY(
        SELECT lexeme FROM unnest(passage.lexemes) WHERE lexeme <> 'user'
        EXCEPT SELECT lexeme FROM unnest(to_tsvector('english', translate(revision.key, '_./-', '    ')))
    ) AS words
    FROM revision JOIN passages_passage AS passage ON passage.key = revision.passage_key
    WHERE length(revision.text) <= 1000 AND passage.position = 0
), with_all_words AS (
    SELECT statement.memory_id, message.row
    FROM statement
    JOIN thread ON thread.revision_row = statement.row
    JOIN conversations_message AS message ON message.thread_id = thread.id AND message.created_at <= deleted_at
    JOIN passages_passage AS passage ON passage.key = message.passage_key
    WHERE cardinality(words) > 0 AND tsvector_to_array(passage.lexemes) @> words
), hidden AS (
    SELECT row, array_agg(memory_id ORDER BY memory_id) AS memory_ids
    FROM (SELECT * FROM cited_and_replies UNION SELECT * FROM with_all_words) AS stating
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
        ("passages", "0001_initial"),
    ]

    operations = [migrations.RunSQL([HIDE, LABEL], migrations.RunSQL.noop, elidable=True)]
