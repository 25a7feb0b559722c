"""Mem0's add: messages to extract memories from, or to store as they are."""

from dataclasses import replace
from typing import Annotated, Any
from uuid import uuid4

from pydantic import Field, model_validator

from keepwell.conversations.chat import NewMessages
from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid
from keepwell.core.shapes import DEFAULT_NAMESPACE, Flag, JsonObject, parse
from keepwell.ingestion import facts, messages
from keepwell.mem0 import events, filters, owners
from keepwell.mem0.options import LastMoment, Moment, Options
from keepwell.mem0.owners import Id
from keepwell.mem0.routing import Answer, route
from keepwell.memories.state import APP
from keepwell.operations import control
from keepwell.policy import acts, evidence, gate
from keepwell.policy.proposals import NewMemory
from keepwell.policy.redaction.labels import Label
from keepwell.projects.llm import INSTRUCTION_CHARACTERS, llm_for

Instructions = Annotated[str, Field(max_length=INSTRUCTION_CHARACTERS)]
NO_CATEGORIES = "Keepwell does not sort memories into categories; set metadata.categories yourself"
_GUIDANCE = {"custom_instructions": "", "includes": "Keep only: ", "excludes": "Leave out: "}


class Addition(Options):
    ignored = ("async_mode", "enable_graph", "temporal_reasoning")
    refused = {
        "agent_custom_instructions": "use custom_instructions",
        "custom_categories": NO_CATEGORIES,
        "structured_data_schema": "memories are not extracted into a schema",
        "immutable": "protect memories with a policy rule",
        "prompt_profile_id": "use custom_instructions",
        **dict.fromkeys(["timezone", "observation_date", "observation_datetime"], "send timestamp, with its offset"),
    }

    messages: list[Any]
    user_id: Id | None = None
    agent_id: Id | None = None
    app_id: Annotated[Id, Field(max_length=owners.APP_CHARACTERS)] | None = None
    run_id: Id | None = None
    infer: Flag = True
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
            if rest.get(name) not in (None, value):
                raise Invalid.field(name, "is given twice, with different values")
            rest[name] = value
        return rest


@route("POST /v3/memories/add/", Role.AGENT)
def add(actor: Actor, body: Addition) -> Answer:
    scope = owners.scope_to_write(actor, body.model_dump(include=set(owners.NAMES), exclude_none=True))
    app = body.app_id or ""
    if app and evidence.redactor_for(actor, scope, body.namespace or DEFAULT_NAMESPACE).json({APP: app}) != {APP: app}:
        raise Invalid.field(APP, "looks like a secret or personal data, which redaction would take out")
    fields = scope.ids | body.model_dump(include={"messages", "timestamp", "namespace"})
    # Every add is read anew, as on Mem0: what was deleted can be added again, and so can what another app was told.
    new = parse(NewMessages, fields | {"metadata": owners.with_app(body.metadata, app), "all_new": True})
    for position, message in enumerate(new.messages):
        if APP in (message.metadata or {}):
            raise Invalid.field(f"messages.{position}.metadata.{APP}", "is reserved")
    return _infer(actor, new, body) if body.infer else _store(actor, new, body)


def _infer(actor: Actor, new: NewMessages, body: Addition) -> JsonObject:
    guidance = {name: opening + text for name, opening in _GUIDANCE.items() if (text := getattr(body, name).strip())}
    if guidance and not llm_for(actor):
        raise Invalid.field(next(iter(guidance)), "needs an LLM, and this project extracts without one")
    instructions = "\n".join(guidance.values())
    operation = messages.add_messages(actor, new, expires_at=body.expiration_date, instructions=instructions)
    receipt = {"event_id": operation.id, "status": "PENDING", "redactions": operation.redactions}
    return {"message": "Memories are being extracted; the event tells what became of each.", **receipt}


def _store(actor: Actor, new: NewMessages, body: Addition) -> Answer:
    limits.require_within(len(new.messages), limits.MEM0_BATCH, field="messages", unit="messages")
    common = new.scope.ids | {"namespace": new.namespace, "expires_at": body.expiration_date}
    memories = []
    for position, message in enumerate(new.messages):
        if message.text.strip() and not message.is_system:
            said = {"text": message.text, "origin": message.origin, "timestamp": message.timestamp or new.timestamp}
            metadata = (new.metadata or {}) | (message.metadata or {})
            with acts.naming("messages", position):
                memories.append(parse(NewMemory, common | said | {"metadata": metadata}))
    if not memories:
        raise Invalid.field("messages", "holds no text to store; system messages are left out")
    actor = replace(actor, operation_id=uuid4())
    outcomes = gate.remember(actor, memories)
    event = control.record(actor, kind=events.STORED, scope=new.scope, result=facts.account_of(outcomes))
    results = [events.result(*facts.line_for(one)) | {"redactions": one.redactions} for one in outcomes]
    held, left_out = sum(one.result == "held" for one in outcomes), len(new.messages) - len(memories)
    notes = [f"Stored {len(memories) - held} of {len(new.messages)} messages."]
    notes += [f"Held for review: {held}."] if held else []
    notes += [f"Left out as system messages or without text: {left_out}."] if left_out else []
    reply = {"message": " ".join(notes), "event_id": event.id, "status": "SUCCEEDED", "results": results}
    return 202 if held else 200, reply
