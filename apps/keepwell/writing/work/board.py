"""The project's tasks. They are working state and not memories, so they need no review and no search finds them."""

from collections.abc import Collection
from secrets import token_hex

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid, NotFound
from keepwell.core.paging import Page, paginate
from keepwell.store.memories import visibility
from keepwell.store.review.signoff import PROJECT
from keepwell.workspaces.audit import log
from keepwell.writing.work import journal
from keepwell.writing.work.journal import Saved
from keepwell.writing.work.models import Work
from keepwell.writing.work.progress import UNFINISHED
from keepwell.writing.work.requests import NewTask, TaskEdit, TaskListing, TaskReport

NAMESPACE = "tasks"


@transaction.atomic
def add_task(actor: Actor, new: NewTask) -> Saved:
    require_writer(actor)
    task_id = new.id or f"task-{token_hex(5)}"
    if task := journal.locked(actor, PROJECT, task_id):
        return journal.begin_again(actor, task, new.goal)
    return journal.begin(actor, PROJECT, NAMESPACE, new.given, task_id=task_id)


@transaction.atomic
def update_task(actor: Actor, task_id: str, edit: TaskEdit) -> Saved:
    require_writer(actor)
    task = _found(journal.locked(actor, PROJECT, task_id))
    if not edit.given:
        raise Invalid("Name at least one field to change.")
    return journal.advance(actor, task, edit.given, version=edit.version, reason=edit.reason)


def report(actor: Actor, edit: TaskReport) -> Saved:
    """Updates a task, or adds it. Call inside a transaction."""
    task = journal.locked(actor, PROJECT, edit.id)
    if task is None and edit.version is None:
        return journal.begin(actor, PROJECT, NAMESPACE, edit.given, task_id=edit.id, reason=edit.reason)
    return journal.advance(actor, _found(task), edit.given, version=edit.version, reason=edit.reason)


@transaction.atomic
def delete_task(actor: Actor, task_id: str) -> None:
    """Deletes a task and its history, which is why agents can only cancel one."""
    actor.require_whole_project("Deleting a task")
    task = _found(journal.locked(actor, PROJECT, task_id))
    log.record(actor, "task.deleted", realm_id=actor.project_id, subject_id=task.id)
    task.delete()


def get_task(actor: Actor, task_id: str) -> Work:
    actor.require_record("Reading tasks")
    return _found(_visible(actor).filter(id=journal.work_id(actor, PROJECT, task_id)).first())


def list_tasks(actor: Actor, listing: TaskListing) -> Page[Work]:
    actor.require_record("Reading tasks")
    actor.require_namespace(NAMESPACE)
    rows = _visible(actor).filter(status__in=listing.status)
    if listing.assignee:
        rows = rows.filter(state__assignee=listing.assignee)
    return paginate(rows, ["created_at", "id"], listing)


def open_tasks(actor: Actor) -> QuerySet[Work]:
    """Returns the unfinished tasks, the most recently changed first."""
    return _visible(actor).filter(status__in=UNFINISHED).order_by("-updated_at", "id")


def named(actor: Actor, task_ids: Collection[str]) -> QuerySet[Work]:
    ids = [journal.work_id(actor, PROJECT, task_id) for task_id in task_ids]
    return _visible(actor).filter(id__in=ids).order_by("created_at", "id")


def require_writer(actor: Actor) -> None:
    actor.require(Role.AGENT, "Writing")
    actor.require_record("Writing tasks and hand-offs")
    actor.require_namespace(NAMESPACE)


def _visible(actor: Actor) -> QuerySet[Work]:
    if not actor.has_record:
        return Work.objects.none()
    return Work.objects.filter(visibility.managed(actor, PROJECT).condition)


def _found(task: Work | None) -> Work:
    if task is None:
        raise NotFound("There is no such task.")
    return task
