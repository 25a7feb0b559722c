"""A memory's ledger entries, each as its difference from the one before."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic_core import to_jsonable_python

from keepwell.core.actor import Actor
from keepwell.core.paging import Page, paginate
from keepwell.core.shapes import Paged
from keepwell.store.memories import selectors
from keepwell.store.memories.kinds import Episode, Procedure
from keepwell.store.memories.models import Entry
from keepwell.store.memories.shown import LedgerEntry, Memory

_FIELDS = {
    "value": "Value",
    "episode": "Episode",
    "procedure": "Procedure",
    "kind": "Kind",
    "namespace": "Namespace",
    "key": "Key",
    "origin": "Origin",
    "confidence": "Confidence",
    "valid_from": "True from",
    "valid_to": "True until",
    "expires_at": "Expires",
    "metadata": "Metadata",
}


@dataclass(frozen=True)
class Step:
    entry: LedgerEntry
    before: Memory | None
    """The memory before this entry, or None for the first entry that can be read."""

    @property
    def changes(self) -> list[tuple[str, str, str]]:
        """Returns each changed field's label with its old and new value. The text is not among the fields."""
        return [
            (label, format_value(getattr(self.before, name)), format_value(getattr(self.entry.memory, name)))
            for name, label in _FIELDS.items()
            if self.before and name in self.entry.changed
        ]


def steps(actor: Actor, memory: Memory, paged: Paged) -> tuple[Page[Entry], list[Step]]:
    """Returns a page of the memory's history, newest first."""
    history = selectors.history(actor, memory.id)
    found = paginate(history, ["-number"], paged)
    older = history.filter(number__lt=found.rows[-1].number).order_by("-number")[:1] if found.rows else []
    entries = [LedgerEntry.of(entry) for entry in (*found.rows, *older)]
    befores = [*(entry.memory for entry in entries[1:]), None]
    return found, [Step(entry, before) for entry, before in zip(entries[: len(found.rows)], befores, strict=False)]


def format_value(value: object) -> str:
    if isinstance(value, Episode | Procedure):
        return value.describe()
    if isinstance(value, datetime):
        utc = value.astimezone(UTC)
        return f"{utc.day} {utc:%b %Y, %H:%M}"
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(to_jsonable_python(value), ensure_ascii=False)
