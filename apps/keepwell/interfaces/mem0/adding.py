"""Mem0's add: messages to extract memories from, or to store as they are."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any
from uuid import UUID, uuid4

from django.utils import timezone
from pydantic import Field, model_validator

from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, Invalid, about_item
from keepwell.core.rows import scope_columns
from keepwell.core.shapes import DEFAULT_NAMESPACE, Flag, JsonObject, parse
from keepwell.interfaces.mem0 import events, filters, owners
from keepwell.interfaces.mem0.options import LastMoment, Moment, Options, instant, not_applied
from keepwell.interfaces.mem0.owners import Id
from keepwell.interfaces.mem0.routing import Answer, route
from keepwell.operations import control
from keepwell.store.actions import creating
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories.models import Memory
from keepwell.store.memories.state import APP
from keepwell.store.policy import evidence
from keepwell.store.redaction import EARLIER_MESSAGES, Redactor
from keepwell.store.redaction.labels import Label
from keepwell.workspaces.projects.llm import INSTRUCTION_CHARACTERS, llm_for
from keepwell.writing.conversations.chat import ChatMessage, NewMessages
from keepwell.writing.conversations.dialogue import OPEN_FOR, Dialogue
from keepwell.writing.ingestion import facts, messages

Instructions = Annotated[str, Field(max_length=INSTRUCTION_CHARACTERS)]
NO_CATEGORIES = "Keepwell does not sort memories into categories; set metadata.categories yourself"
_GUIDANCE = {"custom_instructions": "", "includes": "Keep only: ", "excludes": "Leave out: "}


class AddOptions(Options):
    unsupported = Options.unsupported | {
        "agent_custom_instructions": "use custom_instructions",
        "custom_categories": NO_CATEGORIES,
        "immutable": "protect memories with a policy rule",
        "prompt_profile_id": "use custom_instructions",
        "structured_data_schema": "memories are not extracted into a schema",
        "temporal_reasoning": "dates are always resolved",
        "timezone": "send timestamp in ISO 8601, with its offset",
    }
    renamed = {"observation_datetime": "timestamp", "observation_date": "timestamp"}

    messages: list[Any]
    user_id: Id | None = None
    agent_id: Id | None = None
    app_id: Annotated[Id, Field(max_length=owners.APP_CHARACTERS)] | None = None
    run_id: Id | None = None
    infer: Flag = True
    async_mode: Flag = True
    metadata: JsonObject | None = None
    timestamp: Moment | None = None
    expiration_date: LastMoment | None = None
    namespace: Label | None = None
    custom_instructions: Instructions = ""
    includes: Instructions = ""
    excludes: Instructions = ""

    @model_validator(mode="before")
    @classmethod
    def _with_ids_from_filters(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        rest = {name: value for name, value in data.items() if name != "filters"}
        for name, value in filters.plain_ids({} if data.get("filters") is None else data["filters"]):
            if owners.id_as_text(rest.get(name)) not in (None, value):
                raise Invalid.field(name, "is given twice, with different values")
            rest[name] = value
        return rest

    @property
    def guidance(self) -> dict[str, str]:
        return {name: opening + text for name, opening in _GUIDANCE.items() if (text := getattr(self, name).strip())}


def _wait_unless_async(actor: Actor, body: AddOptions, receipt: JsonObject) -> JsonObject:
    if body.async_mode or not body.infer:
        return receipt
    event = events.get_event(actor, UUID(receipt["event_id"]), events.Waiting(wait=limits.WAIT_SECONDS))
    if event["status"] == "FAILED":
        raise Conflict(f"Event {event['id']} failed, but its messages are kept: {event['error']}", code="add_failed")
    if event["status"] == "SUCCEEDED":
        return receipt | {"message": "Memories were extracted.", "status": "SUCCEEDED", "results": event["results"]}
    late = not_applied("async_mode", "the extraction is not over yet; read its event")
    return receipt | {"results": [], "warnings": [*receipt.get("warnings", []), late]}


@route("POST /v3/memories/add/", Role.AGENT, then=_wait_unless_async)
def add(actor: Actor, body: AddOptions) -> Answer:
    scope = owners.scope_to_write(actor, body.model_dump(include=set(owners.NAMES), exclude_none=True))
    app = body.app_id or ""
    if app and evidence.redactor_for(actor, scope, body.namespace or DEFAULT_NAMESPACE).json({APP: app}) != {APP: app}:
        raise Invalid.field(APP, "looks like a secret or personal data, which redaction would take out")
    fields = scope.ids | body.model_dump(include={"timestamp", "namespace"})
    fields |= {"messages": list(map(_as_chat, body.messages))}
    # As on Mem0, no message is skipped as a repeat: what was deleted, or told to another app, can be added again.
    new = parse(NewMessages, fields | {"metadata": owners.with_app(body.metadata, app), "all_new": True})
    for position, message in enumerate(new.messages):
        if APP in (message.metadata or {}):
            raise Invalid.field(f"messages.{position}.metadata.{APP}", "is reserved")
    guided = bool(body.guidance and body.infer and llm_for(actor))
    if body.infer and body.excludes.strip() and not guided:
        raise Invalid.field("excludes", "needs an LLM, and this project has none, so what it excludes would be stored")
    if body.infer:
        status = 200
        reply = _infer(actor, new, body, guided=guided)
    else:
        status, reply = _store(actor, new, body)
    return status, reply | {"warnings": _ignored_input_warnings(body, new, guided=guided)}


def _as_chat(message: object) -> object:
    """Mem0 takes one part without a list, a time in Unix seconds, and members that it does not know."""
    if not isinstance(message, dict):
        return message
    known = {name: value for name, value in message.items() if name in ChatMessage.model_fields}
    if known.keys().isdisjoint({"content", "tool_calls", "function_call", "refusal"}):
        return message  # Its text may be under a wrong name, which parsing will point out.
    if isinstance(known.get("content"), dict):
        known["content"] = [known["content"]]
    if isinstance(known.get("timestamp"), int | float):
        with suppress(ValueError):
            known["timestamp"] = instant(known["timestamp"]).isoformat()
    return known


def _ignored_input_warnings(body: AddOptions, new: NewMessages, *, guided: bool) -> list[str]:
    why = "it needs an LLM, and this project extracts without one" if body.infer else "infer is false"
    warnings = [] if guided else [not_applied(name, why) for name in body.guidance]
    unknown = {name[:100] for message in body.messages for name in message.keys() - ChatMessage.model_fields.keys()}
    if unknown:
        warnings.append(f"These members of messages were left out: {', '.join(sorted(unknown)[:20])}.")
    if any(str(part.get("type")).endswith("_url") for message in new.messages for part in message.parts):
        warnings.append("Images and linked files were not read: only text is.")
    return warnings


def _infer(actor: Actor, new: NewMessages, body: AddOptions, *, guided: bool) -> JsonObject:
    instructions = "\n".join(body.guidance.values()) if guided else ""
    operation = messages.add_messages(actor, new, expires_at=body.expiration_date, instructions=instructions)
    receipt = {"event_id": operation.id, "status": "PENDING", "redactions": operation.redactions}
    return {"message": "Memories are being extracted; the event tells what became of each.", **receipt}


def _stored_before(actor: Actor, new: NewMessages) -> Dialogue:
    """With `infer` off, the earlier messages are the scope's latest memories."""
    scope = actor.scope_to_write(new.scope)
    recent = Memory.objects.filter(
        **scope_columns(actor.realm_of(scope), scope),
        namespace=new.namespace or DEFAULT_NAMESPACE,
        known_from__gt=timezone.now() - OPEN_FOR,
        known_to=None,
    )
    newest_first = recent.order_by("-known_from", "-row").values_list("text", flat=True)[:EARLIER_MESSAGES]
    return Dialogue(reversed(list(newest_first)))


def _store(actor: Actor, new: NewMessages, body: AddOptions) -> tuple[int, JsonObject]:
    limits.require_within(len(new.messages), limits.MEM0_BATCH, field="messages", unit="messages")
    common = new.scope.ids | {"namespace": new.namespace, "expires_at": body.expiration_date}
    memories = []
    redactions = []
    dialogue = _stored_before(actor, new)
    redactor = Redactor()
    for position, sent in enumerate(new.messages):
        # Messages are redacted here, since policy sees one memory at a time and cannot tell that one answers another.
        found_before = redactor.found.copy()
        message = dialogue.redacted(sent, redactor)
        if message.text.strip() and not message.is_system:
            redactions.append(redactor.found - found_before)
            said = {"text": message.text, "origin": message.origin, "timestamp": message.timestamp or new.timestamp}
            metadata = (new.metadata or {}) | (message.metadata or {})
            with about_item("messages", position):
                memories.append(parse(NewMemory, common | said | {"metadata": metadata}))
    actor = replace(actor, operation_id=uuid4())
    outcomes = creating.remember(actor, memories) if memories else []
    event = control.record(actor, kind=events.STORED, scope=new.scope, result=facts.report_of(outcomes))
    results = [
        events.result(*facts.report_item(one)) | {"redactions": secrets + Counter(one.redactions)}
        for one, secrets in zip(outcomes, redactions, strict=True)
    ]
    held = sum(one.result == "held" for one in outcomes)
    left_out = len(new.messages) - len(memories)
    notes = [f"Stored {len(memories) - held} of {len(new.messages)} messages."]
    if held:
        notes.append(f"Held for review: {held}.")
    if left_out:
        notes.append(f"Left out as system messages or without text: {left_out}.")
    reply = {"message": " ".join(notes), "event_id": event.id, "status": "SUCCEEDED", "results": results}
    return 202 if held else 200, reply
