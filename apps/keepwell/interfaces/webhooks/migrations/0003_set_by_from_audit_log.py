"""Finds in the audit log who gave the addresses of existing webhooks and of projects' own LLMs."""

from django.db import migrations

# The log has only a webhook's host. Anyone who saved it since the host last changed may have given the path.
WEBHOOKS = """
    WITH saves AS (
        SELECT subject_id, key_id, created_at,
               details->>'host' IS DISTINCT FROM lag(details->>'host') OVER earlier AS moved
        FROM audit_auditevent
        WHERE event IN ('webhook.created', 'webhook.changed', 'webhook.enabled', 'webhook.disabled')
        WINDOW earlier AS (PARTITION BY subject_id ORDER BY created_at)
    )
    UPDATE webhooks_endpoint endpoint SET set_by = ARRAY(
        SELECT DISTINCT key_id FROM saves
        WHERE subject_id = endpoint.id AND key_id IS NOT NULL
          AND created_at >= (SELECT max(created_at) FROM saves WHERE subject_id = endpoint.id AND moved)
    )
"""

# The choices are in the shared schema, but only a workspace's migration can read its log.
LLMS = """
    WITH saves AS (
        SELECT realm_id, key_id, created_at, details->>'api_key_changed' = 'true' AS gave_key,
               details->>'url' IS DISTINCT FROM lag(details->>'url') OVER earlier AS moved
        FROM audit_auditevent
        WHERE event IN ('llm.changed', 'llm.reset')
        WINDOW earlier AS (PARTITION BY realm_id ORDER BY created_at)
    )
    UPDATE public.projects_llmchoice choice SET set_by = ARRAY(
        SELECT DISTINCT key_id FROM saves
        WHERE realm_id = choice.project_id AND key_id IS NOT NULL AND (moved OR gave_key)
          AND created_at >= (SELECT max(created_at) FROM saves WHERE realm_id = choice.project_id AND moved)
    )
    WHERE url <> '' AND project_id IN (SELECT realm_id FROM saves)
"""


class Migration(migrations.Migration):
    dependencies = [("audit", "0001_initial"), ("projects", "0003_set_by"), ("webhooks", "0002_set_by")]

    operations = [migrations.RunSQL([WEBHOOKS, LLMS], migrations.RunSQL.noop, elidable=True)]
