"""What callers send: a document as text or as a file."""

import codecs
import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from keepwell.core import limits
from keepwell.core.shapes import JsonObject, Name, Scoped, stated
from keepwell.core.storable import require_small
from keepwell.store.memories.kinds import Prose
from keepwell.store.redaction.labels import Label
from keepwell.writing.documents.formats import base

TITLE_CHARACTERS = 1000


@dataclass(frozen=True)
class Upload:
    data: bytes
    filename: str = ""
    media_type: str = ""

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class NewDocument(Scoped):
    text: Annotated[Prose, stated(maxLength=base.CHARACTERS)] | None = None
    """Instead of a file. It is read as Markdown, unless `format` is given."""
    title: Annotated[str, Field(max_length=TITLE_CHARACTERS)] | None = None
    format: base.Format | None = None
    """Told from the file's content and name, unless given."""
    encoding: Name | None = None
    """Of a text file. Detected, unless given."""
    namespace: Label | None = None
    """Set by the first version, for all."""
    metadata: JsonObject | None = None

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError("is not the name of an encoding") from None

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        limits.require_within(len(self.text or ""), base.CHARACTERS, field="text", unit="characters")
        require_small(self.metadata, field="metadata")
        return self
