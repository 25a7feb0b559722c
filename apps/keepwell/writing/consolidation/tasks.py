"""Runs consolidation on a schedule, a few seconds at a time, in the scopes that have gone quiet."""

import logging
import random
import threading
import time
from datetime import timedelta

from celery import shared_task
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from keepwell.core.errors import KeepwellError
from keepwell.operations import bulk_threads
from keepwell.operations.models import Operation
from keepwell.store.memories.clocks import Clocks
from keepwell.workspaces.projects.lookup import operator_of
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.projects.settings import Settings
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.writing.consolidation import backlog, jobs
from keepwell.writing.consolidation.time_budget import TimeBudget

logger = logging.getLogger(__name__)

OPERATIONS = {jobs.KIND: jobs.process}

SECONDS = 5
AFTER_FAILURE = timedelta(minutes=5)

# A slow LLM can make one run outlast the start of the next, and ingestion needs the worker's other threads.
_working = threading.Lock()


@shared_task(name="keepwell.consolidate")
@bulk_threads.limited
def consolidate() -> None:
    if not _working.acquire(blocking=False):
        return
    try:
        # Memories go stale without any write, so projects with that setting are always visited.
        wanted = Q(workspace_id__in=backlog.workspaces_with_work()) | Q(settings__stale_after_days__gt=0)
        deadline = time.monotonic() + SECONDS
        projects = list(Project.objects.filter(wanted))
        random.shuffle(projects)  # so that a project with a long backlog cannot always use up the time
        for project in projects:
            if time.monotonic() >= deadline:
                break
            try:
                consolidate_quiet_scopes(project, deadline)
            except Exception:
                logger.exception("Consolidation failed in project %s", project.id)
    finally:
        _working.release()


def consolidate_quiet_scopes(project: Project, deadline: float) -> None:
    settings = Settings.model_validate(project.settings)
    quiet = settings.quiet
    if quiet is None:
        return
    budget = TimeBudget(operator_of(project), deadline, transaction.atomic)
    with in_workspace(project.workspace_id):
        # While an archive is being loaded, evidence can be there without the observations that were made of it.
        if Operation.objects.filter(resend_at__isnull=False, payload__loads_into=str(project.id)).exists():
            return
        while not backlog.collect(project.id, quiet=quiet):
            if budget.is_spent:
                return
        backlog.collect_overdue(project.id, Clocks(stale_after=settings.stale_after), quiet=quiet)
        for scope_namespace in backlog.scope_namespaces(
            backlog.of_realm(project.id), quiet_since=(timezone.now(), quiet)
        ):
            try:
                jobs.consolidate_backlog(budget, scope_namespace, quiet=quiet)
            except Exception as error:
                # Otherwise it would come first in every run, and the other scopes would never be reached.
                backlog.postpone(scope_namespace, until=timezone.now() + AFTER_FAILURE)
                if not isinstance(error, KeepwellError):
                    raise
                logger.warning("Consolidation in project %s is put off: %s", project.id, error.detail)
