"""Names the users behind the task revisions and proposals that release 0.1.0 stored."""

from django.db import migrations

BY_KEY = """
UPDATE work_revision revision SET author = key.user_id
FROM work_work task, public.projects_key key
JOIN public.projects_project project ON project.id = key.project_id
JOIN public.tenants_workspace workspace ON workspace.id = project.workspace_id
WHERE task.id = revision.work_id AND task.task_id <> '' AND workspace.schema_name = current_schema()
  AND key.id = (revision.actor->>'key_id')::uuid AND key.user_id <> '';

UPDATE policy_review review SET author = key.user_id
FROM public.projects_key key
JOIN public.projects_project project ON project.id = key.project_id
JOIN public.tenants_workspace workspace ON workspace.id = project.workspace_id
WHERE review.change ? 'sign_off' AND workspace.schema_name = current_schema()
  AND key.id = (review.requested_by->>'key_id')::uuid AND key.user_id <> '';
"""

# An MCP call wrote them only by handing off, and the hand-off has its user. It was stored just after what it changed.
BY_HANDOFF = """
UPDATE work_revision revision SET author = handoff.user_id
FROM work_handoff handoff
JOIN work_work task ON task.realm_id = handoff.realm_id AND task.task_id <> '' AND handoff.task_ids ? task.task_id
WHERE handoff.user_id <> '' AND revision.work_id = task.id AND revision.author = ''
  AND revision.actor->>'key_id' = handoff.created_by->>'key_id'
  AND revision.version = (
      SELECT max(earlier.version) FROM work_revision earlier
      WHERE earlier.work_id = task.id
        AND earlier.created_at BETWEEN handoff.created_at - interval '1 minute' AND handoff.created_at
  )
  AND NOT EXISTS (
      SELECT FROM work_handoff sooner
      WHERE sooner.realm_id = handoff.realm_id AND sooner.task_ids ? task.task_id
        AND sooner.created_at >= revision.created_at AND sooner.created_at < handoff.created_at
  );

UPDATE policy_review review SET author = handoff.user_id
FROM work_handoff handoff
WHERE handoff.user_id <> '' AND review.change ? 'sign_off' AND review.author = ''
  AND review.realm_id = handoff.realm_id AND handoff.proposal_ids ? review.memory_id::text
  AND review.requested_by->>'key_id' = handoff.created_by->>'key_id'
  AND review.created_at BETWEEN handoff.created_at - interval '1 minute' AND handoff.created_at
  AND NOT EXISTS (
      SELECT FROM work_handoff sooner
      WHERE sooner.realm_id = handoff.realm_id AND sooner.proposal_ids ? review.memory_id::text
        AND sooner.created_at >= review.created_at AND sooner.created_at < handoff.created_at
  );
"""


class Migration(migrations.Migration):
    dependencies = [("work", "0002_author"), ("policy", "0002_author"), ("projects", "0001_initial")]

    operations = [migrations.RunSQL([BY_KEY, BY_HANDOFF], migrations.RunSQL.noop, elidable=True)]
