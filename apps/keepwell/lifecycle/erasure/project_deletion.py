"""Deletes a project or a workspace, with all that it holds."""

from collections import Counter
from uuid import UUID, uuid4

from django.db import connection, transaction
from django.utils import timezone

from keepwell.billing.payments import subscriptions
from keepwell.core import storage
from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict, Invalid, NotFound
from keepwell.core.scope import Scope
from keepwell.core.sql import sql
from keepwell.lifecycle.erasure import erasure_list, receipts, restore_leftovers, tables
from keepwell.lifecycle.erasure.models import Erasure
from keepwell.lifecycle.erasure.progress import RemovalProgress
from keepwell.lifecycle.erasure.receipts import Order, Receipt
from keepwell.operations import runner
from keepwell.operations.models import OPEN, Operation
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.passages.models import Passage
from keepwell.workspaces.accounts import key_makers
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants.context import in_workspace, schema_of
from keepwell.workspaces.tenants.models import Workspace
from keepwell.writing.consolidation.models import Clue


def delete_project(actor: Actor, project_id: UUID) -> Receipt:
    """Deletes any project of the actor's workspace. Its branches stay.

    Call this outside a transaction, since it commits many.
    """
    actor.require_whole_workspace("Deleting a project")
    project = Project.objects.filter(id=project_id, workspace_id=actor.workspace_id).first()
    if project is None:
        raise NotFound("There is no such project.")
    with in_workspace(actor.workspace_id):
        if project.branches.exists() and Erasure.objects.filter(project_id=project_id, receipt__isnull=True).exists():
            raise Conflict("An erasure has yet to reach this project's branches; wait for it.", code="erasure_open")
        order = _accept(actor, "project", project_id)
        log.record(actor, "project.deleted", realm_id=actor.workspace_id, subject_id=project_id, erasure=str(order.id))
    return conclude(order, clear(order))


def delete_workspace(actor: Actor, *, confirm: str) -> Receipt:
    """Deletes the actor's workspace, whose name `confirm` must be. Call this outside a transaction."""
    actor.require_whole_workspace("Deleting the workspace")
    if not Workspace.objects.filter(id=actor.workspace_id, name=confirm.strip().lower()).exists():
        raise Invalid.field("confirm", "must be the name of this key's workspace")
    order = _accept(actor, "workspace", None)
    return conclude(order, clear(order))


def clear(order: Order) -> Counter[str]:
    """Removes whatever is there of the order's project or workspace, the keys first. It may be repeated."""
    restore_leftovers.drop()
    with in_workspace(order.workspace_id):
        if order.project_id is None:
            return _clear_workspace(order.workspace_id) + _clear_files(str(order.workspace_id))
        removed = Counter[str]()
        if Workspace.objects.filter(id=order.workspace_id).exists():
            removed += _clear_project(order.workspace_id, order.project_id)
        return removed + _clear_files(storage.folder_of(order.workspace_id, order.project_id))


def conclude(order: Order, removed: Counter[str]) -> Receipt:
    """Signs the deletion's receipt, and adds it to the list of erasures."""
    receipt = receipts.receipt_for(order, erased_at=timezone.now(), counts={"memories": 0, **removed})
    erasure_list.append(receipt)
    return receipt


def _accept(actor: Actor, subject: receipts.Subject, project_id: UUID | None) -> Order:
    order = Order(
        id=uuid4(),
        subject=subject,
        workspace_id=actor.workspace_id,
        project_id=project_id,
        key_id=actor.key_id,
        requested_at=timezone.now(),
    )
    erasure_list.append(receipts.signed(order))
    return order


def _clear_project(workspace_id: UUID, project_id: UUID) -> Counter[str]:
    progress = RemovalProgress()
    with progress.step() as removed:
        for project in Project.objects.filter(id=project_id).select_for_update():
            # Its branches pass to its parent, so that an erasure in the parent still reaches them.
            project.branches.update(branched_from=project.branched_from_id)
            key_makers.reassign_keys_made_in(project)
        removed += tables.delete(Project.objects.filter(id=project_id))
    runner.end(Operation.objects.filter(realm_id=project_id, status__in=OPEN), Operation.Status.CANCELLED)
    progress.counts["memories"] += Memory.objects.filter(CURRENT, realm_id=project_id).count()
    # Passages and clues carry only their scope's digest, so they go while other rows still say which scopes exist.
    digests = tables.scope_digests(project_id, {Scope(shared="project"), *tables.scopes(project_id)})
    within = sql("scope_digest = ANY(%s::uuid[])", list(digests)).condition
    tables.delete_in_batches(progress, workspace_id, Passage.objects.filter(within))
    tables.delete_in_batches(progress, workspace_id, Clue.objects.filter(within))
    for column in ("realm_id", "project_id"):
        for table in tables.having(column):
            tables.delete_in_batches(progress, workspace_id, tables.rows(table, **{column: project_id}))
    return progress.counts


def _clear_workspace(workspace_id: UUID) -> Counter[str]:
    schema = schema_of(workspace_id)
    removed = Counter[str]()
    with transaction.atomic():
        subscriptions.close(workspace_id)
        removed += tables.delete(Workspace.objects.filter(id=workspace_id))
    # The catalogue is asked, not the models: a schema that came back with a backup may be some migrations behind.
    present = {name for (name,) in sql("SELECT tablename::text FROM pg_tables WHERE schemaname = %s", schema).fetch()}
    for table in tables.of_workspace():
        if table._meta.db_table in present:
            removed[tables.store_of(table)] += tables.rows(table).count()
    if Memory._meta.db_table in present:
        removed["memories"] += Memory.objects.filter(CURRENT).count()
    with connection.cursor() as cursor:
        cursor.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
    return removed


def _clear_files(folder: str) -> Counter[str]:
    paths = list(storage.walk(folder))
    for path in paths:
        storage.remove(path)
    return Counter(files=len(paths))
