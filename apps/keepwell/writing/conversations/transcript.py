"""What the steps of a write share: a conversation's lock, and its messages' dates and passages."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from keepwell.core.database import lock
from keepwell.core.sql import sql
from keepwell.core.times import in_offset
from keepwell.language.dates import occurred
from keepwell.store.passages.index import Searchable
from keepwell.writing.conversations.models import Message


def lock_scope(scope_digest: UUID) -> None:
    """The whole scope's, since its conversations share passages, and a request may not say which one it continues."""
    lock(f"messages {scope_digest}")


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
    earlier = Message.objects.filter(thread_id=message.thread_id)
    return list(earlier.filter(position__lt=message.position).order_by("-position")[:count])[::-1]


def searchable(message: Message) -> Searchable:
    return Searchable(message.scope_digest, "message", message.text, label=message.name)


def local_time(message: Message) -> datetime:
    return in_offset(message.said_at, message.offset_seconds)
