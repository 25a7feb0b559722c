"""Reads messages, and shapes them for callers."""

from datetime import datetime
from typing import Self

from keepwell.conversations.models import Message
from keepwell.conversations.transcript import local_time
from keepwell.core.actor import Origin
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import TRUE, Sql, all_of, sql
from keepwell.memories import filters
from keepwell.memories.clocks import Clocks
from keepwell.memories.shown import Owned, owner

COLUMNS = filters.columns(
    *("id", "conversation_id", "namespace", "role", "origin", "text", "metadata", "created_at"),
    *("occurred_start", "occurred_end"),
    optional=("name",),
    type="'message'",
    timestamp="said_at",
)


class ShownMessage(Owned):
    id: str
    conversation_id: str
    role: str
    name: str | None
    origin: Origin
    text: str
    timestamp: datetime
    metadata: JsonObject

    @classmethod
    def of(cls, message: Message, **more: object) -> Self:
        derived = {"name": message.name or None, "timestamp": local_time(message)}
        return cls.model_validate(vars(message) | owner(message.scope) | derived | more)


def existing(clocks: Clocks) -> Sql:
    said = sql("said_at <= %s", clocks.as_of) if clocks.as_of else TRUE
    return all_of([said, sql("created_at <= %s", clocks.known_at) if clocks.known_at else TRUE])


def source_of(message: Message) -> JsonObject:
    return {"type": "message", "id": message.id, "conversation_id": message.conversation_id}
