"""What callers propose: a new memory, or a correction of one."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from keepwell.core import limits
from keepwell.core.actor import Origin
from keepwell.core.shapes import Count, Instant, JsonObject, Reason, Scoped, Shape, Share, stated
from keepwell.core.storable import require_small
from keepwell.store.memories.kinds import Episode, Kind, Procedure, Prose
from keepwell.store.memories.relations import Mention, Relation
from keepwell.store.redaction.labels import Label

Version = Annotated[Count, Field(ge=1)]
# These fields can hold a caller's own words, and so can hold secrets.
WORDING = {"text", "value", "episode", "procedure", "relations", "entities", "metadata", "reason"}


class Content(Shape):
    text: Annotated[Prose, stated(maxLength=limits.MEMORY_CHARACTERS)] | None = None
    """An episode or a procedure that has none is described by its fields."""
    kind: Kind | None = None
    namespace: Label | None = None
    key: Label | None = None
    """Within a scope and namespace, one memory holds a key at a time."""
    value: Any = None
    episode: Episode | None = None
    procedure: Procedure | None = None
    relations: Annotated[tuple[Relation, ...], Field(max_length=limits.RELATIONS)] | None = None
    """A semantic memory with no key competes with others by the first of these."""
    entities: Annotated[tuple[Mention, ...], Field(max_length=2 * limits.RELATIONS)] | None = None
    """Others that it names."""
    timestamp: Instant | None = None
    """When it was said, and became true. Now, unless given."""
    expires_at: Instant | None = None
    origin: Origin | None = None
    confidence: Share | None = None
    metadata: JsonObject | None = None
    reason: Reason | None = None
    """Kept on the ledger."""

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        limits.require_within(len(self.text or ""), limits.MEMORY_CHARACTERS, field="text", unit="characters")
        for name, value in self.model_dump(include={"value", "episode", "procedure", "metadata"}).items():
            require_small(value, field=name)
        return self


class NewMemory(Scoped, Content):
    pass


class Correction(Content):
    """Fields that are left out stay as they are. `metadata` is replaced whole."""

    version: Version | None = None
    """Refuse with 409 unless the memory is still at this version."""

    @property
    def named(self) -> set[str]:
        """Returns the names of the memory's fields that the correction sets."""
        return self.model_fields_set - {"version", "reason"}
