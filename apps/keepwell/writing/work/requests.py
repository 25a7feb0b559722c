"""What callers send about runs, tasks, decisions, rules and hand-offs."""

from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import BeforeValidator, Field, field_validator, model_validator

from keepwell.core import limits
from keepwell.core.scope import Scope
from keepwell.core.shapes import DEFAULT_NAMESPACE, Count, JsonObject, Name, Paged, Reason, Shape, with_commas
from keepwell.core.storable import require_small
from keepwell.store.actions.proposals import Version
from keepwell.store.memories.kinds import Prose
from keepwell.writing.work.progress import UNFINISHED, Progress, WorkStatus

Line = Annotated[Prose, Field(max_length=limits.STEP_CHARACTERS)]
Lines = Annotated[list[Line], Field(max_length=limits.STEPS)]
TaskId = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
LimitedLinks = Field(max_length=limits.LINKS)

_STATE = {*Progress.model_fields, "add_completed"}


class RunIds(Shape):
    """A run is named by all the ids that it was started with. A bound key adds its own."""

    run_id: Name | None = None
    user_id: Name | None = None
    agent_id: Name | None = None

    @property
    def scope(self) -> Scope:
        return Scope(self.user_id or "", self.agent_id or "", self.run_id or "")


class Fields(Shape):
    goal: Line | None = None
    status: WorkStatus | None = None
    completed: Lines | None = None
    blocked_by: Lines | None = None
    """Needed with the status `blocked`, and cleared when the work is active again."""
    next_step: Line | None = None
    data: JsonObject | None = None
    """Anything else. It is replaced whole."""

    @field_validator("goal", "status", "completed", "blocked_by", "data", "task_ids", check_fields=False)
    @classmethod
    def _not_null(cls, value: object) -> object:
        if value is None:
            raise ValueError("cannot be null")
        return value

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        require_small(self.data, field="data")
        return self

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=_STATE, exclude_unset=True)


class Edit(Fields):
    """Fields that are left out stay as they are."""

    add_completed: Lines = []
    """Goes on the end of `completed`, without the steps that it has already."""
    version: Version | None = None
    """Refuse with 409 unless it is still at this version."""
    reason: Reason | None = None
    """Kept in the history."""


class RunFields(RunIds, Fields):
    task_ids: Annotated[list[TaskId], LimitedLinks] | None = None
    """The project's tasks that it works on. They come with it into context."""


class NewRun(RunFields):
    goal: Line
    namespace: Name = DEFAULT_NAMESPACE


class RunEdit(RunFields, Edit):
    pass


class RunEpisode(Shape):
    """What is left out is taken from the run: its goal, its last steps and its status."""

    situation: Line | None = None
    action: Line | None = None
    evidence: Line | None = None
    outcome: Line | None = None
    lesson: Line | None = None


class RunEnd(RunEdit):
    status: Literal[WorkStatus.DONE, WorkStatus.FAILED, WorkStatus.CANCELLED] = WorkStatus.DONE
    episode: RunEpisode | None = None
    """Record an episode. An empty object is enough."""


class TaskFields(Fields):
    assignee: Name | None = None
    percent: Annotated[Count, Field(ge=0, le=100)] | None = None


class NewTask(TaskFields):
    id: TaskId | None = None
    """A short name of your choice, such as `csv-export`. One is made up otherwise."""
    goal: Line


class TaskEdit(TaskFields, Edit):
    pass


def _statuses(text: object) -> object:
    if not isinstance(text, str):
        return text
    return {"all": frozenset(WorkStatus), "unfinished": UNFINISHED}.get(text) or text.split(",")


Statuses = Annotated[frozenset[WorkStatus], BeforeValidator(_statuses), with_commas(WorkStatus, "all", "unfinished")]


class WorkListing(Paged):
    status: Statuses = Field(default_factory=lambda: UNFINISHED)
    """`unfinished` unless given. Takes `all`, or statuses with commas between."""


class RunListing(RunIds, WorkListing):
    pass


class TaskListing(WorkListing):
    assignee: Name | None = None


class NewStandingRule(Shape):
    text: Line
    reason: Line | None = None
    replaces: Annotated[list[UUID], LimitedLinks] = []
    """Signed ones of the same sort. They hold until this one is signed off."""


class NewDecision(NewStandingRule):
    reason: Line


class TaskReport(TaskEdit):
    id: TaskId
    """A task that does not exist is created, if `goal` is given."""


class RunReport(RunIds):
    status: WorkStatus | None = None
    """Unless given: `done` if nothing remains, and otherwise an active run is `paused`."""
    blocked_by: Lines = []
    """Needed with the status `blocked`, unless the run says so already."""
    version: Version | None = None
    episode: RunEpisode | None = None


class NewHandoff(Shape):
    summary: Line | None = None
    completed: Lines = []
    remaining: Lines = []
    agent_id: Name | None = None
    """Who hands off."""
    tasks: Annotated[list[TaskReport], LimitedLinks] = []
    decisions: Annotated[list[NewDecision], LimitedLinks] = []
    rules: Annotated[list[NewStandingRule], LimitedLinks] = []
    run: RunReport | None = None
    """Your own run, which takes the completed steps and the first remaining one."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.summary or self.completed or self.remaining):
            raise ValueError("needs a summary, completed work or remaining steps")
        if len({task.id for task in self.tasks}) < len(self.tasks):
            raise ValueError("names one task twice")
        size = len(self.model_dump_json(include={"summary", "completed", "remaining"}).encode())
        limits.require_within(size, limits.STATE_BYTES, field="handoff", unit="bytes")
        return self
