"""Appends messages to their conversation."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID, uuid4

from django.db import transaction
from django.utils.timezone import now

from keepwell.conversations.chat import ChatMessage, NewMessages
from keepwell.conversations.models import Conversation, Message
from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import DEFAULT_NAMESPACE
from keepwell.core.sql import sql
from keepwell.core.times import in_offset, offset_seconds
from keepwell.dates import occurred
from keepwell.passages.index import Searchable

_BATCH = 500


@transaction.atomic
def append(actor: Actor, scope: Scope, new: NewMessages, *, operation_id: UUID) -> tuple[Conversation, list[Message]]:
    """Takes messages that are already redacted, and returns those that the conversation did not have."""
    owner = scope_columns(actor.realm_of(scope), scope)
    conversation, _ = Conversation.objects.select_for_update().get_or_create(
        scope_digest=owner["scope_digest"], name=new.conversation_id or str(uuid4()), defaults=owner
    )
    received_at, rows = now(), []
    for position, message in enumerate(_unseen(conversation, new.messages), conversation.length):
        said_at = message.timestamp or new.timestamp or received_at
        row = Message(
            **owner,
            thread=conversation,
            position=position,
            operation_id=operation_id,
            id=message.id or str(uuid4()),
            conversation_id=conversation.name,
            namespace=new.namespace or DEFAULT_NAMESPACE,
            role=message.role,
            name=message.name or "",
            origin=message.origin,
            text=message.text,
            body=message.model_dump(mode="json", exclude_unset=True),
            metadata=(new.metadata or {}) | (message.metadata or {}),
            said_at=said_at,
            offset_seconds=offset_seconds(said_at),
            created_at=received_at,
        )
        row.passage_key = searchable(row).key
        rows.append(row)
    Message.objects.bulk_create(rows, batch_size=_BATCH)
    conversation.length += len(rows)
    conversation.save(update_fields=["length", "updated_at"])
    return conversation, rows


def dated(messages: Sequence[Message]) -> list[Message]:
    """Those that have text, with the dates that it speaks of, ready for `mark_indexed`."""
    worded = [message for message in messages if message.text.strip()]
    for message in worded:
        message.occurred_start, message.occurred_end = occurred(message.text, local_time(message)) or (None, None)
    return worded


def mark_indexed(messages: Sequence[Message]) -> None:
    sql(
        """UPDATE conversations_message m SET indexed = TRUE, occurred_start = d.first, occurred_end = d.last
           FROM unnest(%s::bigint[], %s::date[], %s::date[]) AS d (row, first, last) WHERE m.row = d.row RETURNING 1""",
        *([getattr(message, name) for message in messages] for name in ("row", "occurred_start", "occurred_end")),
    ).fetch()


def before(message: Message, *, count: int) -> list[Message]:
    earlier = Message.objects.filter(thread_id=message.thread_id, namespace=message.namespace)
    return list(earlier.filter(position__lt=message.position).order_by("-position")[:count])[::-1]


def searchable(message: Message) -> Searchable:
    return Searchable(message.scope_digest, "message", message.text, label=message.name)


def local_time(message: Message) -> datetime:
    return in_offset(message.said_at, message.offset_seconds)


def _unseen(conversation: Conversation, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    stored = Message.objects.filter(thread=conversation, id__in=[message.id for message in messages if message.id])
    known = {id_: (role, text) for id_, role, text in stored.values_list("id", "role", "text")}
    unseen = []
    for position, message in enumerate(messages):
        if message.id not in known:
            unseen.append(message)
            if message.id:
                known[message.id] = (message.role, message.text)
        elif known[message.id] != (message.role, message.text):
            problem = "is the id of a different message in this conversation"
            field = f"messages.{position}.id"
            raise Conflict(f"{field}: {problem}", code="message_id_taken", fields={field: [problem]})
    return unseen
