"""Works out what a held write would change, for a reviewer to see."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from keepwell.core.actor import Actor
from keepwell.core.shapes import JsonObject
from keepwell.core.times import parse_instant
from keepwell.interfaces.dashboard.key_names import key_names
from keepwell.store.actions.proposals import Content
from keepwell.store.memories import placement, selectors
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.models import Review

_FIELDS = [name for name in Content.model_fields if name != "reason"]
_COMPETING_SHOWN = 10


@dataclass(frozen=True)
class Side:
    """One side of the comparison that a reviewer sees: an existing memory, or the proposed one."""

    text: str
    fields: dict[str, str]


@dataclass(frozen=True)
class Case:
    """A review, with the memory that it is about and the names of those who requested and decided it."""

    review: Review
    memory: State | None
    """The memory as it is now. It is None once deleted, unless the review is about deleting or restoring it."""
    requester: str
    decider: str

    @property
    def is_open(self) -> bool:
        return self.review.status == Review.Status.OPEN

    @property
    def title(self) -> str:
        review = self.review
        if "restore" in review.change:
            return "Restoring"
        if review.action == "create":
            if review.signs_off:
                return "Sign-off"
            return "Replacement" if review.change["supersedes"] else "New memory"
        if review.action == "delete":
            return "Deletion"
        return "Correction" if review.change else "Verification"

    @property
    def editable(self) -> bool:
        return self.title not in ("Restoring", "Deletion")

    @property
    def correction(self) -> JsonObject:
        given = self.review.change if self.title == "Correction" else {}
        return {name: value for name, value in given.items() if name in _FIELDS}

    @property
    def outdated(self) -> bool:
        return self.is_open and self.memory is not None and self.memory.version != self.review.memory_version

    @property
    def proposed(self) -> Side | None:
        return side_of(self.memory, self.correction) if self.memory else None


def cases(actor: Actor, reviews: Sequence[Review]) -> list[Case]:
    rows = selectors.readable(actor).filter(CURRENT, id__in=[one.memory_id for one in reviews])
    memories = {row.id: State.model_validate(row) for row in rows}
    keys = [(one.requested_by["key_id"], (one.decided_by or {}).get("key_id")) for one in reviews]
    names = key_names(actor, (key for pair in keys for key in pair))
    return [
        Case(review, _quotable(review, memories.get(review.memory_id)), names.name(requester), names.name(decider))
        for review, (requester, decider) in zip(reviews, keys, strict=True)
    ]


def sides(actor: Actor, case: Case, memory: State) -> tuple[list[Side], Side | None]:
    """Returns the old sides and the new one: as they are if the review is open, and as they were if it is decided."""
    review = case.review
    if not case.is_open:
        reviewed = selectors.readable(actor).filter(id=memory.id, version=review.memory_version).order_by("row").first()
        memory = State.model_validate(reviewed) if reviewed else memory
    if case.title == "Restoring":
        return [], side_of(memory, {})
    if review.action == "create":
        return [side_of(State.model_validate(row), {}) for row in _competing_memories(actor, case, memory)], side_of(
            memory, {}
        )
    if review.action == "delete":
        return [side_of(memory, {})], None
    return [side_of(memory, {})], side_of(memory, case.correction)


def would_lose(case: Case, memory: State) -> bool:
    """Returns whether a new memory, once approved, would at once be superseded by an existing one."""
    if not case.is_open or case.title != "New memory":
        return False
    slot = placement.load_slot(case.review.realm_id, memory, since=memory.valid_from)
    settled = placement.settled(slot.having(memory.but(standing=Standing.ACCEPTED)))
    return any(one.id == memory.id and one.valid_to for one in settled)


def side_of(memory: State, correction: JsonObject) -> Side:
    values = memory.model_dump(mode="json", include=set(_FIELDS)) | {"timestamp": memory.valid_from} | correction
    return Side(str(values["text"]), {name: _format_field(name, values[name]) for name in _FIELDS if name != "text"})


def _quotable(review: Review, memory: State | None) -> State | None:
    awaits_restoring = "restore" in review.change and review.status == Review.Status.OPEN
    deleted = memory is not None and memory.standing == Standing.DELETED
    return None if deleted and not (review.quotes_deleted or awaits_restoring) else memory


def _competing_memories(actor: Actor, case: Case, memory: State) -> list[Memory]:
    competing = Q(slot=memory.slot(case.review.realm_id), valid_to=None) if case.is_open else Q(superseded_by=memory.id)
    rows = selectors.readable(actor).filter(CURRENT, standing=Standing.ACCEPTED).exclude(id=memory.id)
    return list(rows.filter(competing | Q(id__in=case.review.change["supersedes"])).order_by("-row")[:_COMPETING_SHOWN])


def _format_field(name: str, value: Any) -> str:
    if value is None or (name != "value" and value in ([], {})):
        return ""
    if name == "relations":
        return "\n".join(f"{one['subject']['name']} {one['predicate']} {one['object']['name']}" for one in value)
    if name == "entities":
        return ", ".join(one["name"] for one in value)
    if name in ("timestamp", "expires_at"):
        return f"{parse_instant(value):%-d %b %Y, %H:%M %Z}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
