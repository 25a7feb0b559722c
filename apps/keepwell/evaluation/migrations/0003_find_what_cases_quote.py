"""Counts the expectations of existing cases, and ties each to the message or the document whose text it is."""

from django.db import migrations

COUNT = """
    UPDATE evaluation_savedcase saved
    SET expected = greatest(1, (SELECT count(*) FROM evaluation_expectation WHERE case_id = saved.id))
"""
MESSAGES = """
    UPDATE evaluation_expectation expectation SET message_id = message.row
    FROM conversations_message message
    WHERE expectation.memory_id IS NULL AND message.scope_digest = expectation.scope_digest
      AND message.text = expectation.text
"""
DOCUMENTS = """
    UPDATE evaluation_expectation expectation SET version_id = version.version_id
    FROM documents_version version JOIN documents_chunk chunk USING (version_id)
    WHERE expectation.memory_id IS NULL AND version.scope_digest = expectation.scope_digest
      AND chunk.text = expectation.text
"""
# PostgreSQL alters no table that has checks waiting, and later migrations share this transaction.
CHECK_NOW = "SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED"


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0002_what_cases_quote")]

    operations = [migrations.RunSQL([COUNT, MESSAGES, DOCUMENTS, CHECK_NOW], migrations.RunSQL.noop, elidable=True)]
