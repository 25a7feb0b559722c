"""Removes what a project's settings no longer keep, and purges deleted memories that can no longer be restored."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q
from django.db.models.fields.json import KT
from django.utils import timezone

from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.lifecycle.erasure import tables
from keepwell.lifecycle.erasure.memory_removal import MemoryRemover
from keepwell.lifecycle.erasure.models import Erasure
from keepwell.lifecycle.erasure.progress import RemovalProgress
from keepwell.lifecycle.transfer import file_purging
from keepwell.operations.models import ExpiredOperation, Operation
from keepwell.store.actions import purging, ruling_expiry
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import State
from keepwell.store.policy.models import Decision
from keepwell.workspaces.accounts.members import operator_in
from keepwell.workspaces.projects.lookup import operator_of
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.projects.settings import Retention, Settings
from keepwell.writing.documents import lifecycle
from keepwell.writing.documents.models import Document, Version

logger = logging.getLogger(__name__)


def apply_in_workspace(workspace_id: UUID) -> None:
    # What a workspace shares belongs to no project, so the default setting decides. It is purged before the projects
    # are gone through, since their exports may hold it.
    _purge(operator_in(workspace_id), workspace_id, _ago(Settings().restore_days))
    ruling_expiry.remove_general_expiries(operator_in(workspace_id), workspace_id)
    for project in Project.objects.filter(workspace_id=workspace_id):
        try:
            apply(project)
        except Exception:
            logger.exception("Retention failed in project %s", project.id)


def apply(project: Project) -> None:
    actor = operator_of(project)
    settings = Settings.model_validate(project.settings)
    ruling_expiry.remove_general_expiries(actor, project.id)
    for rule in settings.retention:
        _delete_memories(actor, rule)
    if settings.document_days:
        _delete_documents(actor, _ago(settings.document_days))
    _purge(actor, project.id, _ago(settings.restore_days))
    file_purging.purge_files(actor.workspace_id, project.id)
    if settings.operation_days:
        _expire_operations(actor, _ago(settings.operation_days))
    if settings.decision_days:
        old = Decision.objects.filter(realm_id=project.id, created_at__lt=_ago(settings.decision_days))
        tables.delete_in_batches(RemovalProgress(), actor.workspace_id, old)


def _ago(days: float) -> datetime:
    return timezone.now() - timedelta(days=days)


def _purge(actor: Actor, realm_id: UUID, deleted_before: datetime) -> None:
    due = CURRENT & Q(hidden=True, known_from__lte=deleted_before)
    ids = list(Memory.objects.filter(due, realm_id=realm_id).values_list("id", flat=True))
    MemoryRemover(actor, realm_id, RemovalProgress(), "purged").remove(ids, still=due)


def _delete_memories(actor: Actor, rule: Retention) -> None:
    before = _ago(rule.days)
    named = rule.model_dump(include={"namespace", "kind"}, exclude_none=True)
    due = Memory.objects.filter(CURRENT, realm_id=actor.project_id, hidden=False, **named)
    due = due.filter(created_at__lt=before, last_said_at__lt=before)
    if not rule.namespace:
        due = due.exclude(ruling_expiry.RULINGS)
    if rule.scope:
        column = "shared" if rule.scope == "project" else f"{rule.scope}_id"
        due = due.exclude(**{column: ""})
    for batch in RemovalProgress().batches("memories", list(due.values_list("id", flat=True))):
        with transaction.atomic():
            write = LedgerWrite(actor, actor.project_id)
            purging.delete_aged(write, [State.model_validate(row) for row in due.filter(id__in=batch)])


def _expire_operations(actor: Actor, before: datetime) -> None:
    """Deletes old operations. A short record of each stays, so that an undo can still find what it wrote."""
    unfinished = Erasure.objects.filter(receipt__isnull=True).values("id")
    finished = Operation.objects.filter(realm_id=actor.project_id, finished_at__lt=before).exclude(id__in=unfinished)
    loads = ExpressionWrapper(Q(payload__has_key="loads_into"), BooleanField())
    summaries = finished.values("id", "realm_id", "created_at", key_id=KT("actor__key_id"), loaded_archive=loads)
    for batch in RemovalProgress().batches("operations", list(finished.values_list("id", flat=True))):
        expired = [ExpiredOperation(**summary) for summary in summaries.filter(id__in=batch)]
        ExpiredOperation.objects.bulk_create(expired, ignore_conflicts=True)
    tables.delete_in_batches(RemovalProgress(), actor.workspace_id, finished)


def _delete_documents(actor: Actor, before: datetime) -> None:
    recent = Version.objects.filter(document=OuterRef("id"), created_at__gte=before)
    due = Document.objects.filter(~Exists(recent), realm_id=actor.project_id)
    for document in list(due):
        with suppress(NotFound):
            # It may have been uploaded again while those before it were deleted.
            if due.filter(id=document.id).exists():
                lifecycle.delete(actor, document.scope, document.name)
