"""Runs, tasks and their history as callers see them."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Signature
from keepwell.core.shapes import JsonObject
from keepwell.store.memories.shown import owner
from keepwell.writing.work.models import Revision, Work
from keepwell.writing.work.progress import Progress, WorkStatus, next_statuses


class WorkingState(BaseModel):
    goal: str
    status: WorkStatus
    next_statuses: list[WorkStatus]
    """The statuses that it may take from here."""
    completed: list[str]
    blocked_by: list[str]
    next_step: str | None
    data: JsonObject
    version: int
    created_at: datetime
    updated_at: datetime
    updated_by: Signature

    @classmethod
    def of(cls, work: Work, **more: object) -> Self:
        progress = work.progress
        derived = {"id": work.task_id, "next_statuses": next_statuses(work.kind, progress.status)}
        return cls.model_validate(vars(work) | owner(work.scope) | dict(progress) | derived | more)


class Run(WorkingState):
    run_id: str
    user_id: str | None
    agent_id: str | None
    namespace: str
    task_ids: list[str]
    episode_id: UUID | None


class Task(WorkingState):
    id: str
    assignee: str | None
    percent: int | None


class Redacted(BaseModel):
    redactions: dict[str, int]
    """How many secrets of each kind were taken out."""


class RecordedEpisode(BaseModel):
    id: UUID
    """The memory's."""
    review_id: UUID | None
    """Set if policy holds it for review."""


class SavedRun(Redacted, Run):
    episode: RecordedEpisode | None = None


class SavedTask(Redacted, Task):
    pass


class WorkRevision(BaseModel):
    version: int
    changed: list[str]
    state: Progress
    reason: str | None
    actor: Signature
    created_at: datetime

    @classmethod
    def of(cls, revision: Revision) -> Self:
        return cls.model_validate(vars(revision) | {"reason": revision.reason or None})
