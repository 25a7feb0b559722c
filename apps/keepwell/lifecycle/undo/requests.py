"""What a caller asks to have undone."""

from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from keepwell.core import limits
from keepwell.core.shapes import Count, Instant, Name, Reason, Scoped

_SOURCES = ("operation_id", "conversation_id", "document_id", "key_id")


class Source(Scoped):
    """Exactly one of an operation, a conversation, a document, a key or a run."""

    operation_id: UUID | None = None
    conversation_id: Name | None = None
    """With its scope."""
    document_id: Name | None = None
    """With its scope."""
    key_id: UUID | None = None
    since: Instant | None = None
    """Only what the store received from then on."""
    until: Instant | None = None
    """Only what it received before then."""
    evidence: Literal["remove", "keep"] = "remove"
    """What becomes of the source's messages, document versions, working state and feedback. Removing them is final."""

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        named = [name for name in _SOURCES if getattr(self, name)]
        scoped = bool(self.scope.ids or self.shared)
        if len(named) > 1 or not (named or self.run_id):
            raise ValueError(f"name exactly one of {', '.join(_SOURCES)} and run_id")
        if scoped and (self.operation_id or self.key_id):
            raise ValueError(f"{named[0]} is a whole source, and takes no user_id, agent_id, run_id or shared")
        if not (self.operation_id or self.key_id):
            self.scope.require_writable()
        if self.since and self.until and self.since >= self.until:
            raise ValueError("since must be before until")
        return self


class UndoTrial(Source):
    limit: Annotated[Count, Field(ge=0, le=limits.PAGE)] = 50
    """The most memories to list."""
    offset: Annotated[Count, Field(ge=0)] = 0


class NewUndo(Source):
    reason: Reason | None = None
    fingerprint: Name | None = None
    """A preview's. Refuse with 409 unless a preview would still give it."""
