"""The forms that add and change memories, and the proposals that they make."""

import json
from datetime import date
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field

from keepwell.core import limits
from keepwell.core.errors import Invalid
from keepwell.core.shapes import Scoped, Shape, parse
from keepwell.core.storable import read_json, require_storable
from keepwell.interfaces.dashboard.forms import lines
from keepwell.store.actions.proposals import Correction, NewMemory
from keepwell.store.memories.state import State

_LIST_FIELDS = ("triggers", "steps")
_STRUCTURE_FIELDS = {"episode": ("situation", "action", "outcome", "lesson"), "procedure": _LIST_FIELDS}


class CommonFields(Shape):
    """The fields that all these forms share. Their values are validated by the proposal that is built from them."""

    namespace: str | None = None
    confidence: float | None = None
    expires_at: date | None = None
    reason: str | None = None


class ContentFields(CommonFields):
    text: str | None = None
    kind: str | None = None
    key: str | None = None
    value: str | None = None
    timestamp: date | None = None


class AddForm(Scoped, ContentFields):
    by_line: bool = False

    def texts(self) -> list[str]:
        texts = lines(self.text) if self.by_line else [self.text or ""]
        limits.require_within(len(texts), limits.BATCH, field="text", unit="lines")
        if len(texts) > 1 and (self.key or self.value):
            raise Invalid("A key or a value belongs to one memory. Leave them empty to add several.")
        if bool(self.scope.ids) == bool(self.shared):
            raise Invalid("Either name a user, an agent or a run, or choose whom to share it with.")
        return texts or [""]

    def proposal(self, text: str) -> NewMemory:
        return parse(NewMemory, self.model_dump(mode="json", exclude_none=True, exclude={"by_line"}) | {"text": text})


class EditForm(ContentFields):
    version: int
    situation: str | None = None
    action: str | None = None
    outcome: str | None = None
    lesson: str | None = None
    triggers: str | None = None
    steps: str | None = None

    @classmethod
    def of(cls, state: State) -> Self:
        """Returns the form's initial values. Text that was generated from an episode or a procedure is left out."""
        structure = state.episode or state.procedure
        fields = {name: getattr(state, name) for name in ("version", "kind", "namespace", "key", "confidence")}
        fields |= {
            "text": None if structure and structure.describe() == state.text else state.text,
            "value": json.dumps(state.value, ensure_ascii=False) if holds_json(state) else state.value,
            "timestamp": state.valid_from.date(),
            "expires_at": state.expires_at and state.expires_at.date(),
        }
        if structure:
            for name, part in structure.model_dump(exclude={"evidence"}).items():
                fields[name] = "\n".join(part) if name in _LIST_FIELDS else part
        return cls(**{name: _as_sent(value) for name, value in fields.items()})

    def correction(self, state: State) -> Correction:
        """Returns only what the person changed, since the form shows less than a memory holds, such as no times."""
        initial = EditForm.of(state).model_dump(mode="json")
        altered = {name: value for name, value in self.model_dump(mode="json").items() if value != initial[name]}
        for structure_name, names in _STRUCTURE_FIELDS.items():
            parts = {name: altered.pop(name) for name in names if name in altered}
            if parts and (structure := getattr(state, structure_name)):
                edited = {name: lines(part) if name in _LIST_FIELDS else part for name, part in parts.items()}
                altered[structure_name] = structure.model_dump() | edited
        if altered.keys() <= {"reason"}:
            raise Invalid("Nothing is different yet. Change a field, or cancel.")
        return self._proposal(state, altered)

    def successor(self, state: State) -> Correction:
        return self._proposal(state, self.model_dump(mode="json", exclude_none=True))

    def _proposal(self, state: State, fields: dict[str, Any]) -> Correction:
        if fields.get("value") and holds_json(state):
            fields["value"] = read_json(fields["value"], field="value")
            require_storable(fields)
        return parse(Correction, fields | {"version": self.version})


class BulkForm(CommonFields):
    """The memories that are ticked in the list, and what to do with them."""

    ids: Annotated[list[UUID], Field(max_length=limits.BATCH)] = []
    act: Literal["verify", "correct", "delete", "restore"]

    def correction(self) -> Correction:
        return parse(Correction, self.model_dump(mode="json", exclude_none=True, exclude={"ids", "act"}))


def holds_json(state: State) -> bool:
    return not isinstance(state.value, str | None)


def _as_sent(value: Any) -> Any:
    """Returns a value as it would come back from a browser: with its line breaks normalised, and None if empty."""
    if not isinstance(value, str):
        return value
    return value.replace("\r\n", "\n").replace("\r", "\n") or None
