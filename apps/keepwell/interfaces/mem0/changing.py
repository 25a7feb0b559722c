"""Mem0's changes to memories: update, delete, batches and feedback."""

import ast
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal
from uuid import UUID, uuid4

from django.db import transaction
from pydantic import BeforeValidator, Field

from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid, about_item
from keepwell.core.shapes import JsonObject, Reason, parse
from keepwell.core.sql import all_of
from keepwell.core.storable import read_json
from keepwell.interfaces.mem0 import events, filters, owners, shown
from keepwell.interfaces.mem0.filters import AllOf, Filter
from keepwell.interfaces.mem0.options import LastMoment, Moment, Options
from keepwell.interfaces.mem0.routing import Answer, route
from keepwell.operations import control
from keepwell.recall.search import feedback
from keepwell.store.actions import correcting, deleting
from keepwell.store.actions.ledger_writes import Outcome
from keepwell.store.actions.proposals import Correction
from keepwell.store.memories import selectors, visibility
from keepwell.store.memories.clocks import clocks_for
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.policy.rules import Effect
from keepwell.writing.feedback.shapes import NewFeedback, Signal

Batch = Field(min_length=1, max_length=limits.MEM0_BATCH)
_HELD = "Policy holds this for review; nothing changes until an admin approves it."
_SIGNALS: dict[str, Signal] = {"POSITIVE": "helpful", "NEGATIVE": "unhelpful", "VERY_NEGATIVE": "wrong"}


def _object_from_query(text: str) -> object:
    """In a query, the Python client sends a dict as its repr, and the JavaScript one as "[object Object]"."""
    with suppress(Invalid):
        return read_json(text, field="filters")
    with suppress(Invalid, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        literal = ast.parse(text.strip(), mode="eval")
        names = [node.keys for node in ast.walk(literal) if isinstance(node, ast.Dict)]
        if all(len({name and ast.literal_eval(name) for name in own}) == len(own) for own in names):
            return read_json(json.dumps(ast.literal_eval(literal)), field="filters")
    raise ValueError("cannot be read as JSON or as a Python dict, so nothing was deleted")


class Update(Options):
    nullable = ("expiration_date",)

    text: str | None = None
    metadata: JsonObject | None = None
    timestamp: Moment | None = None
    expiration_date: LastMoment | None = None

    def correction(self, actor: Actor, memory_id: UUID) -> Correction:
        given = self.model_dump(include={"text", "timestamp"}, exclude_unset=True)
        if "expiration_date" in self.model_fields_set:
            given["expires_at"] = self.expiration_date
        if self.metadata is not None:
            given["metadata"] = owners.with_app(self.metadata, selectors.get_memory(actor, memory_id).app)
        return parse(Correction, given)


class AddressedUpdate(Update):
    memory_id: UUID


class Updates(Options):
    memories: Annotated[list[AddressedUpdate], Batch]


class Addressed(Options):
    memory_id: UUID


class Removals(Options):
    memories: Annotated[list[Addressed], Batch]


class Removal(Options):
    delete_linked: bool = False


class BulkRemoval(Options):
    user_id: str | None = None
    agent_id: str | None = None
    app_id: str | None = None
    run_id: str | None = None
    metadata: Annotated[JsonObject, BeforeValidator(_object_from_query)] = {}
    filters: Annotated[JsonObject, BeforeValidator(_object_from_query)] = {}


class FeedbackOptions(Addressed):
    feedback: Literal["POSITIVE", "NEGATIVE", "VERY_NEGATIVE"] | None = None
    feedback_reason: Reason | None = None


@route("PUT /v1/memories/{memory_id}/", Role.AGENT)
def update(actor: Actor, memory_id: UUID, body: Update) -> Answer:
    [outcome] = correcting.correct(actor, [(memory_id, body.correction(actor, memory_id))])
    status, notice = _reply_for("Memory updated successfully!", [outcome])
    return status, shown.state(outcome.memory, clocks_for(actor)) | notice


@route("PUT /v1/batch/", Role.AGENT)
def update_batch(actor: Actor, body: Updates) -> Answer:
    edits = []
    for position, one in enumerate(body.memories):
        with about_item("memories", position):
            edits.append((one.memory_id, one.correction(actor, one.memory_id)))
    return _reply_for(f"Successfully updated {len(edits)} memories", correcting.correct(actor, edits, field="memories"))


@route("DELETE /v1/memories/{memory_id}/", Role.AGENT)
def delete(actor: Actor, memory_id: UUID, query: Removal) -> Answer:
    outcomes = deleting.delete(actor, _with_superseded(actor, memory_id) if query.delete_linked else [memory_id])
    status, notice = _reply_for("Memory deleted successfully!", outcomes)
    linked = {"cascade_count": sum(one.result == "deleted" for one in outcomes[1:])} if query.delete_linked else {}
    return status, notice | linked


@route("DELETE /v1/batch/", Role.AGENT)
def delete_batch(actor: Actor, body: Removals) -> Answer:
    outcomes = deleting.delete(actor, [one.memory_id for one in body.memories], field="memories")
    return _reply_for(f"Successfully deleted {len({one.memory.id for one in outcomes})} memories", outcomes)


@route("DELETE /v1/memories/", Role.AGENT)
def delete_all(actor: Actor, query: BulkRemoval) -> Answer:
    shorthands = query.model_dump(include={*owners.NAMES, "metadata"}, exclude_defaults=True)
    chosen = AllOf((filters.read(shorthands, "query"), filters.read(query.filters)))
    if not filters.requires_an_id(chosen):
        raise Invalid(
            "Name a user_id, agent_id, app_id or run_id that every deleted memory must have; * stands for any.",
            code="scope_required",
        )
    return delete_matching(actor, chosen)


@route("POST /v1/feedback/", Role.AGENT)
def give_feedback(actor: Actor, body: FeedbackOptions) -> JsonObject:
    if body.feedback is None:
        feedback.retract(actor, body.memory_id)
        return {"id": body.memory_id, "feedback": None, "feedback_reason": None}
    new = NewFeedback(memory_id=body.memory_id, signal=_SIGNALS[body.feedback], reason=body.feedback_reason)
    given = feedback.give(actor, new)
    return {"id": given.id, "feedback": body.feedback, "feedback_reason": given.reason, "review_id": given.review_id}


@transaction.atomic
def delete_matching(actor: Actor, chosen: Filter) -> tuple[int, JsonObject]:
    """Deletes what a filter matches, and says what stays."""
    scope = actor.stamp(owners.scope_of(filters.fixed_ids(chosen)))
    allowed = visibility.unshared(actor)
    actor = replace(actor, operation_id=uuid4())
    effects = deleting.delete_matching(actor, all_of([allowed, filters.deletable(chosen)]))
    held = effects[Effect.HOLD]
    refused = effects[Effect.REFUSE]
    left = Memory.objects.filter(CURRENT, all_of([allowed, filters.matching(chosen)]).condition, hidden=False).count()
    counts = {"deleted": effects[Effect.ALLOW], "held": held, "refused": refused, "kept": max(left - held - refused, 0)}
    event = control.record(actor, kind=events.DELETED, scope=scope, result=counts)
    notes = {
        "held": "Held for review",
        "refused": "Protected by policy",
        "kept": "Kept because they were also said outside the run",
    }
    stayed = [f"{note}: {counts[name]}." for name, note in notes.items() if counts[name]]
    message = " ".join([f"Deleted: {counts['deleted']}.", *stayed]) if stayed else "Memories deleted successfully!"
    return 202 if held else 200, {"message": message, "event_id": event.id, **counts}


def _reply_for(done: str, outcomes: Sequence[Outcome]) -> tuple[int, JsonObject]:
    held = [{"memory_id": one.memory.id, "review_id": one.review_id} for one in outcomes if one.result == "held"]
    found = sum((Counter(one.redactions) for one in outcomes), Counter[str]())
    redacted = {"redactions": found} if found else {}
    if not held:
        return 200, {"message": done, **redacted}
    message = (
        _HELD if len(outcomes) == 1 else f"Policy holds {len(held)} of {len(outcomes)} for review; the rest are done."
    )
    return 202, {"message": message, "held": held, **redacted}


def _with_superseded(actor: Actor, memory_id: UUID) -> list[UUID]:
    """Returns the ids of the memory and of all that it superseded, however long ago."""
    current = selectors.readable(actor).filter(CURRENT, hidden=False)
    found = {memory_id: None}
    latest = [memory_id]
    while latest:
        latest = [
            one for one in current.filter(superseded_by__in=latest).values_list("id", flat=True) if one not in found
        ]
        found |= dict.fromkeys(latest)
    return list(found)
