"""How far a run or a task has come, and what a change does to that. Nothing here touches the database."""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from keepwell.core import limits
from keepwell.core.errors import Conflict, Invalid
from keepwell.core.shapes import JsonObject

WorkKind = Literal["run", "task"]


class WorkStatus(StrEnum):
    PLANNED = "planned"
    ACTIVE = "active"
    BLOCKED = "blocked"
    PAUSED = "paused"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


_NEXT = {
    WorkStatus.PLANNED: (WorkStatus.ACTIVE, WorkStatus.BLOCKED, WorkStatus.DONE, WorkStatus.CANCELLED),
    WorkStatus.ACTIVE: (
        WorkStatus.BLOCKED,
        WorkStatus.PAUSED,
        WorkStatus.DONE,
        WorkStatus.FAILED,
        WorkStatus.CANCELLED,
    ),
    WorkStatus.BLOCKED: (WorkStatus.ACTIVE, WorkStatus.PAUSED, WorkStatus.FAILED, WorkStatus.CANCELLED),
    WorkStatus.PAUSED: (
        WorkStatus.ACTIVE,
        WorkStatus.BLOCKED,
        WorkStatus.DONE,
        WorkStatus.FAILED,
        WorkStatus.CANCELLED,
    ),
}
UNFINISHED = frozenset(_NEXT)


class Progress(BaseModel):
    """Every revision holds one, whole, so a field added here needs a default."""

    model_config = ConfigDict(frozen=True)

    goal: str
    status: WorkStatus
    completed: list[str] = []
    blocked_by: list[str] = []
    next_step: str | None = None
    data: JsonObject = {}
    task_ids: list[str] = []
    assignee: str | None = None
    percent: int | None = None


def next_statuses(kind: WorkKind, status: WorkStatus) -> tuple[WorkStatus, ...]:
    """Returns the statuses that may follow. A task can be reopened, but a run cannot: its episode says how it ended."""
    return _NEXT.get(status, (WorkStatus.PLANNED, WorkStatus.ACTIVE) if kind == "task" else ())


def begun(kind: WorkKind, given: Mapping[str, Any]) -> Progress:
    if "goal" not in given:
        raise Invalid.field("goal", f"is required, since there is no such {kind} yet")
    status = given.get("status", WorkStatus.ACTIVE if kind == "run" else WorkStatus.PLANNED)
    return _applied(kind, Progress(goal=given["goal"], status=status), given)


def advanced(kind: WorkKind, before: Progress, given: Mapping[str, Any]) -> Progress:
    status = given.get("status", before.status)
    legal = next_statuses(kind, before.status)
    if not legal:
        raise Conflict(
            f"This run is {before.status}, and no status can follow that. Start another run.", code="illegal_transition"
        )
    if status != before.status and status not in legal:
        problem = f"cannot go from {before.status} to {status}, only to {', '.join(legal)}"
        raise Conflict(f"This {kind} {problem}.", code="illegal_transition", fields={"status": [problem]})
    cleared: dict[str, Any] = {}
    if status != before.status:
        if status in (WorkStatus.ACTIVE, WorkStatus.DONE):
            cleared["blocked_by"] = []
        if status == WorkStatus.DONE:
            cleared["next_step"] = None
        if before.status == WorkStatus.DONE:
            cleared["percent"] = None
    return _applied(kind, before, cleared | dict(given))


def changed(before: Progress | None, after: Progress) -> list[str]:
    if before is None:
        return list(after.model_dump(exclude_defaults=True))
    # Compared as JSON, since Python takes 1 and True for equal.
    return [name for name in Progress.model_fields if _as_json(before, name) != _as_json(after, name)]


def _as_json(progress: Progress, name: str) -> str:
    return json.dumps(getattr(progress, name), sort_keys=True)


def _applied(kind: WorkKind, before: Progress, given: Mapping[str, Any]) -> Progress:
    fields = dict(before) | dict(given)
    # A step that is listed already is not added again, so that a retry does no harm.
    known = set(fields["completed"])
    added = [step for step in dict.fromkeys(fields.pop("add_completed", ())) if step not in known]
    fields["completed"] = [*fields["completed"], *added]
    if kind == "task" and fields["status"] == WorkStatus.DONE:
        fields["percent"] = 100
    after = Progress(**fields)
    if after.status == WorkStatus.BLOCKED and not after.blocked_by:
        raise Invalid.field("blocked_by", "must name at least one thing while the status is blocked")
    limits.require_within(len(after.completed), limits.STEPS, field="completed", unit="steps")
    limits.require_within(len(after.model_dump_json().encode()), limits.STATE_BYTES, field=kind, unit="bytes")
    return after
