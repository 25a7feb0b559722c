"""The project record: tasks and hand-offs."""

from typing import Any
from uuid import UUID

from django.contrib import messages

from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, Shape, parse
from keepwell.interfaces.dashboard.replies import Dialog, Done, View
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.signers import signers
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.writing.work import board, handoffs, journal
from keepwell.writing.work.progress import Progress
from keepwell.writing.work.requests import NewHandoff, NewTask, TaskEdit, TaskId, TaskListing
from keepwell.writing.work.shown import Task, WorkRevision

_STATUSES = {"unfinished": "Unfinished", "blocked": "Blocked", "done": "Done", "all": "All"}
_STEPS = ("completed", "blocked_by", "remaining")


class Which(Shape):
    id: TaskId


class History(Which, Paged):
    pass


class TaskForm(Which):
    """The whole task, so an empty field clears what it held. `TaskEdit` has the limits."""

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
def tasks(visit: Visit, query: TaskListing) -> View:
    found = board.list_tasks(visit.actor, query)
    context = {"page": found, "rows": [Task.of(row) for row in found.rows], "statuses": _STATUSES}
    return View("record/tasks.html", context | {"tab": "tasks", "query": query})


@page("record/tasks/one", Role.READER)
def task(visit: Visit, query: History) -> View:
    found = board.get_task(visit.actor, query.id)
    history = paginate(journal.history(found), ["-version"], query)
    revisions = [WorkRevision.of(row) for row in history.rows]
    return View("record/task.html", {"task": Task.of(found), "page": history, "revisions": revisions})


@page("record/tasks/new", Role.AGENT)
def new_task(_visit: Visit) -> Dialog:
    return Dialog("record/new_task.html")


@action("record/tasks/add", Role.AGENT)
def add_task(visit: Visit, form: NewTask) -> Done:
    saved = board.add_task(visit.actor, form)
    told = "The task is added." if saved.created else "This task was there already."
    return Done(told, visit.url("task", id=saved.work.task_id))


@page("record/tasks/edit", Role.AGENT)
def edit_task(visit: Visit, query: Which) -> Dialog:
    found = board.get_task(visit.actor, query.id)
    return Dialog("record/edit_task.html", {"task": Task.of(found), "typed": _typed(found.progress)})


@action("record/tasks/change", Role.AGENT)
def change_task(visit: Visit, form: TaskForm) -> Done:
    """Only what the person changed is sent, so a new status still clears what lapses with it."""
    shown = _typed(board.get_task(visit.actor, form.id).progress)
    to = visit.url("task", id=form.id)
    changed = {name: value for name, value in form if name in shown and value != shown[name]}
    if not changed:
        return Done("Nothing was changed.", to, messages.INFO)
    edit = parse(TaskEdit, _with_steps(changed) | {"version": form.version, "reason": form.reason})
    board.update_task(visit.actor, form.id, edit)
    return Done("The task is saved.", to)


@action("record/tasks/delete", Role.ADMIN)
def delete_task(visit: Visit, form: Which) -> Done:
    visit.confirm("Delete this task?", "Its history goes too. To keep that, cancel the task instead.", button="Delete")
    board.delete_task(visit.actor, form.id)
    return Done("The task is deleted.", visit.url("tasks"))


@page("record/handoffs", Role.READER)
def record_handoffs(visit: Visit, query: Paged) -> View:
    found = paginate(handoffs.handoffs(visit.actor), NEWEST_FIRST, query)
    authors = signers(visit.actor, [row.created_by["key_id"] for row in found.rows])
    rows = [(row, authors.name(row.created_by["key_id"])) for row in found.rows]
    return View("record/handoffs.html", {"tab": "handoffs", "page": found, "rows": rows})


@page("record/handoffs/new", Role.AGENT)
def new_handoff(_visit: Visit) -> Dialog:
    return Dialog("record/new_handoff.html")


@action("record/handoffs/add", Role.AGENT)
def hand_off(visit: Visit, form: HandoffForm) -> Done:
    repeated = handoffs.hand_off(visit.actor, parse(NewHandoff, _with_steps(dict(form)))).repeated
    told = "You left the same within the last day, so nothing changed." if repeated else "The hand-off is in the brief."
    return Done(told, visit.url("record_handoffs"))


@action("record/handoffs/<uuid:handoff_id>/delete", Role.ADMIN)
def delete_handoff(visit: Visit, handoff_id: UUID) -> Done:
    visit.confirm("Delete this hand-off?", "What it changed in tasks and decisions stays.", button="Delete")
    handoffs.delete_handoff(visit.actor, handoff_id)
    return Done("The hand-off is deleted.")


def _typed(progress: Progress) -> dict[str, Any]:
    """A form has each list of steps as text, one to a line."""
    return {name: "\n".join(value) if name in _STEPS else value for name, value in progress}


def _with_steps(fields: dict[str, Any]) -> dict[str, Any]:
    texts = {name: fields[name] for name in _STEPS if name in fields}
    return fields | {name: [line for line in text.split("\n") if line.strip()] for name, text in texts.items()}
