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
    """Locks the messages of a whole scope.

    Its conversations share passages, and a request may not say which one it continues.
    """
    lock(f"messages {scope_digest}")


def dated(messages: Sequence[Message]) -> list[Message]:
    """Returns the messages that have text, with the dates that the text speaks of set for `mark_indexed`."""
    with_text = [message for message in messages if message.text.strip()]
    for message in with_text:
        message.occurred_start, message.occurred_end = occurred(message.text, local_time(message)) or (None, None)
    return with_text


def mark_indexed(messages: Sequence[Message]) -> None:
    sql(
        """UPDATE conversations_message message
           SET indexed = TRUE, occurred_start = dated.occurred_start, occurred_end = dated.occurred_end
           FROM unnest(%(rows)s::bigint[], %(starts)s::date[], %(ends)s::date[])
               AS dated (row, occurred_start, occurred_end)
           WHERE message.row = dated.row RETURNING 1""",
        rows=[message.row for message in messages],
        starts=[message.occurred_start for message in messages],
        ends=[message.occurred_end for message in messages],
    ).fetch()


def before(message: Message, *, count: int) -> list[Message]:
    earlier = Message.objects.filter(thread_id=message.thread_id)
    return list(earlier.filter(position__lt=message.position).order_by("-position")[:count])[::-1]


def searchable(message: Message) -> Searchable:
    return Searchable(message.scope_digest, "message", message.text, label=message.name)


def local_time(message: Message) -> datetime:
    return in_offset(message.said_at, message.offset_seconds)
