"""Feedback as callers give it, and as they see it."""

from datetime import datetime
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, Strict, model_validator

from keepwell.core.errors import Invalid
from keepwell.core.shapes import Reason, Scoped
from keepwell.store.memories.shown import Owned, owner
from keepwell.writing.feedback.models import Feedback

Signal = Literal["helpful", "unhelpful", "wrong", "outcome"]


class NewFeedback(Scoped):
    """It counts for the scope of its recall. Without a recall, for the scope that it names, or else the memory's."""

    signal: Signal
    recall_id: UUID | None = None
    """Alone, it stands for all the memories that the recall returned."""
    memory_id: UUID | None = None
    reward: Annotated[float, Strict(), Field(ge=-1, le=1)] | None = None
    """For an `outcome`: from -1, a failure, to 1, a success."""
    reason: Reason | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.memory_id is None and self.signal == "wrong":
            raise Invalid.field("memory_id", "is needed to say which memory is wrong")
        if self.memory_id is None and self.recall_id is None:
            raise Invalid.field("memory_id", "is needed, or else recall_id")
        if (self.reward is None) == (self.signal == "outcome"):
            raise Invalid.field("reward", "goes with the signal `outcome`, and with no other")
        return self


class Reset(Scoped):
    """The ids that are not named are free. With `memory_id`, only what was said of that memory goes."""

    memory_id: UUID | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.memory_id is None and not self.scope.levels:
            raise Invalid("Name a memory_id, or one of user_id, agent_id, run_id and shared.", code="scope_required")
        return self


class ShownFeedback(Owned):
    id: UUID
    signal: Signal
    reward: float | None
    reason: str | None
    recall_id: UUID | None
    memory_ids: list[UUID]
    review_id: UUID | None
    """For `wrong`: the review in which an admin decides whether the memory goes."""
    key_id: UUID | None
    created_at: datetime

    @classmethod
    def of(cls, row: Feedback) -> Self:
        about = [subject.memory_id for subject in sorted(row.subjects.all(), key=lambda subject: subject.place)]
        return cls.model_validate(vars(row) | owner(row.scope) | {"memory_ids": about, "reason": row.reason or None})
