"""How far a run or a task has come, and what a change does to that. Nothing here touches the database."""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from keepwell.core import limits
from keepwell.core.errors import Conflict, Invalid
from keepwell.core.shapes import JsonObject

Sort = Literal["run", "task"]


class WorkStatus(StrEnum):
    PLANNED = "planned"
    ACTIVE = "active"
    BLOCKED = "blocked"
    PAUSED = "paused"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


_S = WorkStatus
_NEXT = {
    _S.PLANNED: (_S.ACTIVE, _S.BLOCKED, _S.DONE, _S.CANCELLED),
    _S.ACTIVE: (_S.BLOCKED, _S.PAUSED, _S.DONE, _S.FAILED, _S.CANCELLED),
    _S.BLOCKED: (_S.ACTIVE, _S.PAUSED, _S.FAILED, _S.CANCELLED),
    _S.PAUSED: (_S.ACTIVE, _S.BLOCKED, _S.DONE, _S.FAILED, _S.CANCELLED),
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


def next_statuses(sort: Sort, status: WorkStatus) -> tuple[WorkStatus, ...]:
    """A task can be reopened. A run cannot, since its episode has told how it ended."""
    return _NEXT.get(status, (_S.PLANNED, _S.ACTIVE) if sort == "task" else ())


def begun(sort: Sort, given: Mapping[str, Any]) -> Progress:
    if "goal" not in given:
        raise Invalid.field("goal", f"is required, since there is no such {sort} yet")
    status = given.get("status", _S.ACTIVE if sort == "run" else _S.PLANNED)
    return _applied(sort, Progress(goal=given["goal"], status=status), given)


def advanced(sort: Sort, before: Progress, given: Mapping[str, Any]) -> Progress:
    status = given.get("status", before.status)
    legal = next_statuses(sort, before.status)
    if not legal:
        raise Conflict(
            f"This run is {before.status}, and no status can follow that. Start another run.", code="illegal_transition"
        )
    if status != before.status and status not in legal:
        problem = f"cannot go from {before.status} to {status}, only to {', '.join(legal)}"
        raise Conflict(f"This {sort} {problem}.", code="illegal_transition", fields={"status": [problem]})
    lapsed: dict[str, Any] = {}
    if status != before.status:
        lapsed |= {"blocked_by": []} if status in (_S.ACTIVE, _S.DONE) else {}
        lapsed |= {"next_step": None} if status == _S.DONE else {}
        lapsed |= {"percent": None} if before.status == _S.DONE else {}
    return _applied(sort, before, lapsed | dict(given))


def changed(before: Progress | None, after: Progress) -> list[str]:
    if before is None:
        return list(after.model_dump(exclude_defaults=True))
    # Compared as JSON, since Python takes 1 and True for equal.
    return [name for name in Progress.model_fields if _spelling(before, name) != _spelling(after, name)]


def _spelling(progress: Progress, name: str) -> str:
    return json.dumps(getattr(progress, name), sort_keys=True)


def _applied(sort: Sort, before: Progress, given: Mapping[str, Any]) -> Progress:
    fields = dict(before) | dict(given)
    # A step that is listed already is not added again, so that a retry does no harm.
    known = set(fields["completed"])
    added = [step for step in dict.fromkeys(fields.pop("add_completed", ())) if step not in known]
    fields["completed"] = [*fields["completed"], *added]
    if sort == "task" and fields["status"] == _S.DONE:
        fields["percent"] = 100
    after = Progress(**fields)
    if after.status == _S.BLOCKED and not after.blocked_by:
        raise Invalid.field("blocked_by", "must name at least one thing while the status is blocked")
    limits.require_within(len(after.completed), limits.STEPS, field="completed", unit="steps")
    limits.require_within(len(after.model_dump_json().encode()), limits.STATE_BYTES, field=sort, unit="bytes")
    return after
