"""The ids that `recall` and `ingest` print, and that `history` and `forget` take."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from keepwell.core.errors import Invalid

_EVIDENCE = re.compile("(?:(project|workspace):)?(document|conversation):(.+)", re.DOTALL)


@dataclass(frozen=True)
class Reference:
    kind: str
    id: str
    shared: str | None = None
    """The level at which it is shared, if it is. A user's document and a shared one may have the same id."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := _EVIDENCE.fullmatch(text):
            return cls(found[2], found[3], found[1])
        try:
            return cls("memory", str(UUID(text.strip())))
        except ValueError:
            raise Invalid(f"{text[:80]!r} is not an id as `keepwell recall` prints them.", code="invalid_id") from None

    @classmethod
    def of_result(cls, result: Mapping[str, Any]) -> Self:
        if result["type"] == "memory":
            return cls("memory", result["id"])
        kind = "document" if result["type"] == "chunk" else "conversation"
        return cls(kind, result[f"{kind}_id"], result["shared"])

    def __str__(self) -> str:
        return self.id if self.kind == "memory" else ":".join(filter(None, [self.shared, self.kind, self.id]))
