"""An operation as callers see it."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.shapes import JsonObject
from keepwell.operations.models import Operation

OperationStatus = Literal["pending", "running", "succeeded", "failed", "cancelled"]


class Failure(BaseModel):
    code: str
    detail: str


class OperationProgress(BaseModel):
    stage: str
    done: int
    total: int


class ShownOperation(BaseModel):
    id: UUID
    kind: str
    status: OperationStatus
    progress: OperationProgress | None
    """How far a long operation has come."""
    result: JsonObject | None
    """What it made or counted. The fields depend on the `kind`."""
    error: Failure | None
    """Why it failed, or why its last attempt did."""
    attempts: int
    redactions: dict[str, int]
    """How many secrets of each kind were taken out of the request."""
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, operation: Operation) -> Self:
        return cls.model_validate(operation, from_attributes=True)
