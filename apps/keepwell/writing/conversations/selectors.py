"""Finds conversations and messages, and shapes them for callers."""

from datetime import datetime
from typing import Self

from django.db.models import QuerySet

from keepwell.core.actor import Actor, Origin
from keepwell.core.errors import Conflict, NotFound
from keepwell.core.shapes import DEFAULT_NAMESPACE, JsonObject, Name, Scoped
from keepwell.core.sql import TRUE, Sql, all_of, sql
from keepwell.store.memories import filters, visibility
from keepwell.store.memories.clocks import Clocks
from keepwell.store.memories.shown import Owned, owner
from keepwell.writing.conversations.models import Conversation, Message
from keepwell.writing.conversations.transcript import local_time

COLUMNS = filters.columns(
    "id",
    "conversation_id",
    "namespace",
    "role",
    "origin",
    "text",
    "metadata",
    "created_at",
    "occurred_start",
    "occurred_end",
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

    @property
    def speaker(self) -> str:
        """Returns the name to display. A tool's result is never attributed to the role that carried it."""
        if self.origin == Origin.EXTERNAL:
            return "tool"
        return self.name or self.role

    @classmethod
    def of(cls, message: Message, /, **more: object) -> Self:
        derived = {"name": message.name or None, "timestamp": local_time(message)}
        return cls.model_validate(vars(message) | owner(message.scope) | derived | more)


class Address(Scoped):
    namespace: Name | None = None


def conversations(actor: Actor, address: Address) -> QuerySet[Conversation]:
    found = Conversation.objects.filter(visibility.managed(actor, address.scope).condition)
    if address.namespace:
        actor.require_namespace(address.namespace)
        found = found.filter(namespace=address.namespace)
    return found


def get_conversation(actor: Actor, name: str, address: Address) -> Conversation:
    """Returns the conversation of this name in exactly this scope, or else the only one that has the ids named."""
    scope = actor.scope_to_read(address.scope)
    scope.require_writable()
    found = conversations(actor, address).filter(name=name)
    exact = found.filter(scope_digest=scope.digest(actor.realm_of(scope)))
    for rows in (exact.filter(namespace=address.namespace or DEFAULT_NAMESPACE), exact, found):
        match list(rows[:2]):
            case [only]:
                return only
            case [_, _]:
                problem = "Several conversations have this id; name the whole scope and the namespace of one."
                raise Conflict(problem, code="conversation_ambiguous")
    raise NotFound("There is no such conversation.")


def recallable(clocks: Clocks) -> Sql:
    """Returns the condition for messages that a search may find. A hidden one is not found at any time."""
    said = sql("said_at <= %s", clocks.as_of) if clocks.as_of else TRUE
    received = sql("created_at <= %s", clocks.known_at) if clocks.known_at else TRUE
    return all_of([sql("hidden_by = '{}'"), said, received])


def source_of(message: Message) -> JsonObject:
    return {"type": "message", "id": message.id, "conversation_id": message.conversation_id}
