"""The worker's tasks for imports: running them, and removing their files and old reports."""

from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from keepwell.core.sql import sql
from keepwell.lifecycle.importing import jobs, uploads
from keepwell.lifecycle.importing.models import Import, Receipt
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants.context import in_every_workspace, in_workspaces
from keepwell.workspaces.tenants.cross_queries import workspaces_with

OPERATIONS = {jobs.KIND: jobs.process}

REPORTS_KEPT = timedelta(days=7)


@shared_task(name="keepwell.discard_uploads")
def discard_uploads() -> None:
    unread = sql("SELECT FROM {schema}.importing_import WHERE options IS NOT NULL")
    in_workspaces(workspaces_with(unread), discard_stopped)


@shared_task(name="keepwell.forget_imports")
def forget_imports() -> None:
    in_every_workspace(delete_old_imports)


def discard_stopped(workspace_id: UUID) -> None:
    for project_id in set(uploads.stopped().values_list("operation__realm_id", flat=True)):
        uploads.discard_unneeded(workspace_id, project_id)


def delete_old_imports(workspace_id: UUID) -> None:
    old = Import.objects.filter(operation__finished_at__lt=timezone.now() - REPORTS_KEPT)
    with transaction.atomic():
        # They are locked, so that a retry cannot start on half of an import's rows.
        imports = list(old.select_related("operation").select_for_update())
        Import.objects.filter(pk__in=[one.pk for one in imports]).delete()
    Receipt.objects.exclude(Exists(Memory.objects.filter(CURRENT, id=OuterRef("memory_id")))).delete()
    for project_id in Project.objects.filter(workspace_id=workspace_id).values_list("id", flat=True):
        uploads.discard_unneeded(workspace_id, project_id)
