"""Methods for the working state of runs, and for the project record."""

from collections.abc import Sequence
from typing import Literal, TypedDict, Unpack

from keepwell.client.encoding import segment
from keepwell.client.fields import Ids, Limit, Names, Object, Reasoned, Write
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, checked_ids, edit, listing, send
from keepwell.client.replies import (
    Brief,
    Deleted,
    HandedOff,
    Handoff,
    Proposal,
    Ruling,
    Run,
    SavedRun,
    SavedTask,
    Task,
    WorkRevision,
)


class Status(TypedDict, total=False):
    status: Literal["planned", "active", "blocked", "paused", "done", "failed", "cancelled"]


class State(Write, total=False):
    completed: Names
    blocked_by: Names
    next_step: str | None
    data: Object


class Edit(State, Reasoned, total=False):
    goal: str
    add_completed: Names
    version: int | None


class NewRun(Ids, Status, State, total=False):
    task_ids: Names
    namespace: str


class RunChange(Ids, Edit, total=False):
    task_ids: Names


class RunEdit(RunChange, Status):
    pass


class RunEnd(RunChange, total=False):
    status: Literal["done", "failed", "cancelled"]
    episode: Object | None


class RunHistory(Ids, Limit):
    pass


class RunRemoval(Ids, Write):
    pass


class NewTask(Status, State, total=False):
    id: str | None
    assignee: str | None
    percent: int | None


class TaskEdit(Status, Edit, total=False):
    assignee: str | None
    percent: int | None


class ByStatus(Limit, total=False):
    status: str | None


class Replacing(Write, total=False):
    replaces: Names


class NewHandoff(Write, total=False):
    completed: Names
    remaining: Names
    agent_id: str | None
    tasks: Sequence[Object]
    decisions: Sequence[Object]
    rules: Sequence[Object]
    run: Object | None


class Runs(Group[D]):
    @Method
    def start(self, goal: str, **fields: Unpack[NewRun]) -> Plan[SavedRun]:
        """Start a run or, if it exists with this goal, resume it."""
        return send(SavedRun, "POST", "/runs", {"goal": goal, **fields})

    @Method
    def get(self, **ids: Unpack[Ids]) -> Plan[Run]:
        return ask(Run, "GET", "/runs/state", ids)

    @Paged
    def list(self, *, status: str | None = None, **fields: Unpack[RunHistory]) -> Listing[Run]:
        """List the unfinished runs, unless `status` names others."""
        return listing(Run, "/runs", {"status": status, **fields})

    @Method
    def update(self, **fields: Unpack[RunEdit]) -> Plan[SavedRun]:
        return edit(SavedRun, "PATCH", "/runs/state", fields)

    @Method
    def finish(self, **fields: Unpack[RunEnd]) -> Plan[SavedRun]:
        """End a run. With `episode`, even an empty one, later runs can recall it."""
        return edit(SavedRun, "POST", "/runs/finish", fields)

    @Paged
    def history(self, **fields: Unpack[RunHistory]) -> Listing[WorkRevision]:
        return listing(WorkRevision, "/runs/history", fields)

    @Method
    def delete(self, **fields: Unpack[RunRemoval]) -> Plan[Deleted]:
        return ask(Deleted, "DELETE", "/runs", checked_ids(fields))


class Tasks(Group[D]):
    @Method
    def add(self, goal: str, **fields: Unpack[NewTask]) -> Plan[SavedTask]:
        return send(SavedTask, "POST", "/record/tasks", {"goal": goal, **fields})

    @Method
    def get(self, task_id: str) -> Plan[Task]:
        return ask(Task, "GET", f"/record/tasks/{segment(task_id)}")

    @Paged
    def list(self, *, assignee: str | None = None, **fields: Unpack[ByStatus]) -> Listing[Task]:
        """List the unfinished tasks, unless `status` names others."""
        return listing(Task, "/record/tasks", {"assignee": assignee, **fields})

    @Method
    def update(self, task_id: str, **fields: Unpack[TaskEdit]) -> Plan[SavedTask]:
        return edit(SavedTask, "PATCH", f"/record/tasks/{segment(task_id)}", fields)

    @Paged
    def history(self, task_id: str, **fields: Unpack[Limit]) -> Listing[WorkRevision]:
        return listing(WorkRevision, f"/record/tasks/{segment(task_id)}/history", fields)

    @Method
    def delete(self, task_id: str, **fields: Unpack[Write]) -> Plan[Deleted]:
        return ask(Deleted, "DELETE", f"/record/tasks/{segment(task_id)}", fields)


class Record(Group[D]):
    @Method
    def brief(self, *, max_tokens: int | None = None, **ids: Unpack[Ids]) -> Plan[Brief]:
        """Return the project's rules, decisions, open tasks and last hand-off."""
        return ask(Brief, "GET", "/record/brief", {"max_tokens": max_tokens, **ids})

    @Method
    def propose_decision(self, text: str, *, reason: str, **fields: Unpack[Replacing]) -> Plan[Proposal]:
        return send(Proposal, "POST", "/record/decisions", {"text": text, "reason": reason, **fields})

    @Method
    def propose_rule(self, text: str, *, reason: str | None = None, **fields: Unpack[Replacing]) -> Plan[Proposal]:
        return send(Proposal, "POST", "/record/rules", {"text": text, "reason": reason, **fields})

    @Method
    def withdraw(self, proposal_id: str, **fields: Unpack[Write]) -> Plan[Ruling]:
        return ask(Ruling, "DELETE", f"/record/proposals/{segment(proposal_id)}", fields)

    @Paged
    def decisions(self, **fields: Unpack[ByStatus]) -> Listing[Ruling]:
        return listing(Ruling, "/record/decisions", fields)

    @Paged
    def rules(self, **fields: Unpack[ByStatus]) -> Listing[Ruling]:
        return listing(Ruling, "/record/rules", fields)

    @Method
    def hand_off(self, summary: str | None = None, **fields: Unpack[NewHandoff]) -> Plan[HandedOff]:
        return send(HandedOff, "POST", "/record/handoffs", {"summary": summary, **fields})

    @Paged
    def handoffs(self, **fields: Unpack[Limit]) -> Listing[Handoff]:
        return listing(Handoff, "/record/handoffs", fields)

    @Method
    def delete_handoff(self, handoff_id: str, **fields: Unpack[Write]) -> Plan[Deleted]:
        return ask(Deleted, "DELETE", f"/record/handoffs/{segment(handoff_id)}", fields)
