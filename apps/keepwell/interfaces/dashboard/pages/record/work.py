"""The project record: tasks and hand-offs."""

from typing import Any
from uuid import UUID

from django.contrib import messages

from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, Shape, parse
from keepwell.interfaces.dashboard.key_names import key_names
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.writing.work import board, handoffs, journal
from keepwell.writing.work.progress import Progress
from keepwell.writing.work.requests import NewHandoff, NewTask, TaskEdit, TaskId, TaskListing
from keepwell.writing.work.shown import Task, WorkRevision

_STATUSES = {"unfinished": "Unfinished", "blocked": "Blocked", "done": "Done", "all": "All"}
_STEPS = ("completed", "blocked_by", "remaining")


class TaskRef(Shape):
    id: TaskId


class History(TaskRef, Paged):
    pass


class TaskForm(TaskRef):
    """The form holds the whole task, so an empty field clears its value. `TaskEdit` enforces the limits."""

    version: int
    goal: str
    status: str
    assignee: str | None = None
    percent: int | None = None
    next_step: str | None = None
    completed: str = ""
    blocked_by: str = ""
    reason: str | None = None


class HandoffForm(Shape):
    summary: str | None = None
    completed: str = ""
    remaining: str = ""


@page("record/tasks", Role.READER)
def tasks(visit: Visit, query: TaskListing) -> Render:
    found = board.list_tasks(visit.actor, query)
    context = {"page": found, "rows": [Task.of(row) for row in found.rows], "statuses": _STATUSES}
    return Render("record/tasks.html", context | {"tab": "tasks", "query": query})


@page("record/tasks/one", Role.READER)
def task(visit: Visit, query: History) -> Render:
    found = board.get_task(visit.actor, query.id)
    history = paginate(journal.history(found), ["-version"], query)
    revisions = [WorkRevision.of(row) for row in history.rows]
    return Render("record/task.html", {"task": Task.of(found), "page": history, "revisions": revisions})


@page("record/tasks/new", Role.AGENT)
def new_task(_visit: Visit) -> Dialog:
    return Dialog("record/new_task.html")


@action("record/tasks/add", Role.AGENT)
def add_task(visit: Visit, form: NewTask) -> Done:
    saved = board.add_task(visit.actor, form)
    message = "The task is added." if saved.created else "This task was there already."
    return Done(message, visit.url("task", id=saved.work.task_id))


@page("record/tasks/edit", Role.AGENT)
def edit_task(visit: Visit, query: TaskRef) -> Dialog:
    found = board.get_task(visit.actor, query.id)
    return Dialog("record/edit_task.html", {"task": Task.of(found), "typed": _form_values(found.progress)})


@action("record/tasks/change", Role.AGENT)
def change_task(visit: Visit, form: TaskForm) -> Done:
    """Sends only the fields that the person changed, so that a new status still clears those that lapse with it."""
    initial = _form_values(board.get_task(visit.actor, form.id).progress)
    to = visit.url("task", id=form.id)
    changed = {name: value for name, value in form if name in initial and value != initial[name]}
    if not changed:
        return Done("Nothing was changed.", to, messages.INFO)
    edit = parse(TaskEdit, _split_steps(changed) | {"version": form.version, "reason": form.reason})
    board.update_task(visit.actor, form.id, edit)
    return Done("The task is saved.", to)


@action("record/tasks/delete", Role.ADMIN)
def delete_task(visit: Visit, form: TaskRef) -> Done:
    visit.confirm("Delete this task?", "Its history goes too. To keep that, cancel the task instead.", button="Delete")
    board.delete_task(visit.actor, form.id)
    return Done("The task is deleted.", visit.url("tasks"))


@page("record/handoffs", Role.READER)
def record_handoffs(visit: Visit, query: Paged) -> Render:
    found = paginate(handoffs.handoffs(visit.actor), NEWEST_FIRST, query)
    authors = key_names(visit.actor, [row.created_by["key_id"] for row in found.rows])
    rows = [(row, authors.name(row.created_by["key_id"])) for row in found.rows]
    return Render("record/handoffs.html", {"tab": "handoffs", "page": found, "rows": rows})


@page("record/handoffs/new", Role.AGENT)
def new_handoff(_visit: Visit) -> Dialog:
    return Dialog("record/new_handoff.html")


@action("record/handoffs/add", Role.AGENT)
def hand_off(visit: Visit, form: HandoffForm) -> Done:
    repeated = handoffs.hand_off(visit.actor, parse(NewHandoff, _split_steps(dict(form)))).repeated
    message = (
        "You left the same within the last day, so nothing changed." if repeated else "The hand-off is in the brief."
    )
    return Done(message, visit.url("record_handoffs"))


@action("record/handoffs/<uuid:handoff_id>/delete", Role.ADMIN)
def delete_handoff(visit: Visit, handoff_id: UUID) -> Done:
    visit.confirm("Delete this hand-off?", "What it changed in tasks and decisions stays.", button="Delete")
    handoffs.delete_handoff(visit.actor, handoff_id)
    return Done("The hand-off is deleted.")


def _form_values(progress: Progress) -> dict[str, Any]:
    """Returns the task as form values, in which each list of steps is a text with one step on each line."""
    return {name: "\n".join(value) if name in _STEPS else value for name, value in progress}


def _split_steps(fields: dict[str, Any]) -> dict[str, Any]:
    texts = {name: fields[name] for name in _STEPS if name in fields}
    return fields | {name: [line for line in text.split("\n") if line.strip()] for name, text in texts.items()}
