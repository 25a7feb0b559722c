"""Routes for the project record: the brief, hand-offs, decisions, rules and tasks."""

from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged
from keepwell.interfaces.api.routes.memories import Deleted
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.recall.context.brief import Brief, BriefRequest, brief
from keepwell.writing.work import board, handoffs, journal, record
from keepwell.writing.work.handoffs import HandedOff, Handoff
from keepwell.writing.work.record import Proposed, Ruling, RulingListing, RulingType
from keepwell.writing.work.requests import NewDecision, NewHandoff, NewStandingRule, NewTask, TaskEdit, TaskListing
from keepwell.writing.work.shown import SavedTask, Task, WorkRevision

_PROPOSED = {202: Proposed, 201: Proposed, 200: Proposed}
_DECISION = {"text": "Exports are CSV.", "reason": "The accountants open them in a spreadsheet."}
_HANDOFF = {
    "completed": ["Wrote the exporter."],
    "remaining": ["Add the download button."],
    "tasks": [{"id": "csv-export", "status": "active", "percent": 60}],
    "decisions": [_DECISION],
}


def _propose(actor: Actor, type_: RulingType, body: NewStandingRule) -> tuple[int, Proposed]:
    proposed = record.propose(actor, type_, body)
    return {"created": 201, "held": 202}.get(proposed.outcome, 200), proposed


def _rulings(actor: Actor, type_: RulingType, query: RulingListing) -> Listed[Ruling]:
    results, next_cursor = record.list_rulings(actor, type_, query)
    return Listed(results=results, next_cursor=next_cursor)


@route("GET /record/brief", Role.READER, {200: Brief})
def get_brief(actor: Actor, query: BriefRequest) -> Brief:
    """Load what an agent needs at its start, as data and as text for a prompt.

    If the standing rules alone do not fit in `max_tokens`, the reply is a 422.
    """
    return brief(actor, query)


@route("POST /record/handoffs", Role.AGENT, {201: HandedOff, 200: HandedOff}, example=_HANDOFF)
def hand_off(actor: Actor, body: NewHandoff) -> tuple[int, HandedOff]:
    """Leave completed work and remaining steps for the whole team, with changes to tasks and proposals.

    All or none. Sending the same again within 24 hours changes nothing, and is a 200.
    """
    handed = handoffs.hand_off(actor, body)
    return 200 if handed.repeated else 201, handed


@route("GET /record/handoffs", Role.READER, {200: Listed[Handoff]})
def list_handoffs(actor: Actor, query: Paged) -> Listed[Handoff]:
    """List hand-offs, newest first."""
    return listed(paginate(handoffs.handoffs(actor), NEWEST_FIRST, query), Handoff.of)


@route("DELETE /record/handoffs/{handoff_id}", Role.ADMIN, {200: Deleted})
def delete_handoff(actor: Actor, handoff_id: UUID) -> Deleted:
    """Delete a hand-off. What it changed stays."""
    handoffs.delete_handoff(actor, handoff_id)
    return Deleted(deleted=1)


@route("POST /record/decisions", Role.AGENT, _PROPOSED, example=_DECISION)
def propose_decision(actor: Actor, body: NewDecision) -> tuple[int, Proposed]:
    """Propose a decision.

    202 while it awaits sign-off, 201 for an admin's own, 200 if it holds already.
    """
    return _propose(actor, "decision", body)


@route("GET /record/decisions", Role.READER, {200: Listed[Ruling]})
def list_project_decisions(actor: Actor, query: RulingListing) -> Listed[Ruling]:
    """List the project's decisions, newest first."""
    return _rulings(actor, "decision", query)


@route("POST /record/rules", Role.AGENT, _PROPOSED, example={"text": "Never deploy on a Friday."})
def propose_rule(actor: Actor, body: NewStandingRule) -> tuple[int, Proposed]:
    """Propose a standing rule.

    202 while it awaits sign-off, 201 for an admin's own, 200 if it holds already.
    """
    return _propose(actor, "rule", body)


@route("GET /record/rules", Role.READER, {200: Listed[Ruling]})
def list_standing_rules(actor: Actor, query: RulingListing) -> Listed[Ruling]:
    """List the project's standing rules, newest first."""
    return _rulings(actor, "rule", query)


@route("DELETE /record/proposals/{proposal_id}", Role.AGENT, {200: Ruling})
def withdraw_proposal(actor: Actor, proposal_id: UUID) -> Ruling:
    """Withdraw a decision or a rule before it is signed off.

    Only the key that proposed it can, or an admin.
    """
    return record.withdraw(actor, proposal_id)


@route(
    "POST /record/tasks",
    Role.AGENT,
    {201: SavedTask, 200: SavedTask},
    example={"id": "csv-export", "goal": "Let customers export their invoices."},
)
def add_task(actor: Actor, body: NewTask) -> tuple[int, SavedTask]:
    """Add a task that the whole team sees.

    If the task exists with this goal, nothing changes, and the reply is a 200 with its state.
    """
    saved = board.add_task(actor, body)
    return 201 if saved.created else 200, SavedTask.of(saved.work, redactions=saved.redactions)


@route("GET /record/tasks", Role.READER, {200: Listed[Task]})
def list_tasks(actor: Actor, query: TaskListing) -> Listed[Task]:
    """List unfinished tasks, or those of other statuses, oldest first."""
    return listed(board.list_tasks(actor, query), Task.of)


@route("GET /record/tasks/{task_id}", Role.READER, {200: Task})
def get_task(actor: Actor, task_id: str) -> Task:
    """Read a task."""
    return Task.of(board.get_task(actor, task_id))


@route("PATCH /record/tasks/{task_id}", Role.AGENT, {200: SavedTask}, example={"percent": 60, "version": 1})
def update_task(actor: Actor, task_id: str, body: TaskEdit) -> SavedTask:
    """Change a task.

    409 if `version` is no longer current, or if the status cannot follow the present one.
    """
    saved = board.update_task(actor, task_id, body)
    return SavedTask.of(saved.work, redactions=saved.redactions)


@route("DELETE /record/tasks/{task_id}", Role.ADMIN, {200: Deleted})
def delete_task(actor: Actor, task_id: str) -> Deleted:
    """Delete a task and its history."""
    board.delete_task(actor, task_id)
    return Deleted(deleted=1)


@route("GET /record/tasks/{task_id}/history", Role.READER, {200: Listed[WorkRevision]})
def task_history(actor: Actor, task_id: str, query: Paged) -> Listed[WorkRevision]:
    """List the versions of a task, oldest first."""
    return listed(paginate(journal.history(board.get_task(actor, task_id)), ["version"], query), WorkRevision.of)
