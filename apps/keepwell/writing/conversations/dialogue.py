"""Tracks what was said before a message.

Redaction needs it, since "hunter2" is a secret only after "Your password?".
"""

from collections import deque
from collections.abc import Iterable
from datetime import timedelta
from typing import Self
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from keepwell.core.actor import Origin
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.store.redaction import EARLIER_MESSAGES, Redactor
from keepwell.writing.conversations import reading
from keepwell.writing.conversations.chat import SYSTEM_ROLES, ChatMessage
from keepwell.writing.conversations.models import Conversation, Message

# How long a question stays open for a request that names no conversation.
OPEN_FOR = timedelta(hours=1)
# Tool calls and their results can come between a question and its answer.
_MESSAGES_READ = 12


class Dialogue:
    """The last things that people and models said to each other, oldest first."""

    def __init__(self, said: Iterable[str] = ()) -> None:
        self._said = deque(said, maxlen=EARLIER_MESSAGES)
        self._call = ""

    @classmethod
    def stored(cls, realm_id: UUID, scope: Scope, namespace: str, conversation_id: str | None) -> Self:
        """Reads the end of a stored conversation.

        Without a conversation's id an answer would begin a new conversation, so the scope's latest messages are read.
        """
        owner = scope_columns(realm_id, scope)
        if conversation_id:
            thread = Conversation.objects.filter(
                scope_digest=owner["scope_digest"], namespace=namespace, name=conversation_id
            )
            return cls.ending_with(Message.objects.filter(thread_id=thread.values("id")[:1]).order_by("-position"))
        recent = Message.objects.filter(**owner, namespace=namespace, created_at__gt=timezone.now() - OPEN_FOR)
        return cls.ending_with(recent.order_by("-created_at", "-position"))

    @classmethod
    def ending_with(cls, newest_first: QuerySet[Message]) -> Self:
        dialogue = cls()
        bodies = newest_first.exclude(role__in=SYSTEM_ROLES).values_list("body", flat=True)[:_MESSAGES_READ]
        for body in reversed(list(bodies)):
            dialogue.add(reading.parsed(body))
        return dialogue

    def before(self, message: ChatMessage) -> list[str]:
        """Returns the texts that the message may answer. A tool answers its call, which may have asked the user."""
        if message.is_system:
            return []
        return [self._call] if _is_from_tool(message) else list(self._said)

    def add(self, message: ChatMessage) -> None:
        if message.is_system or _is_from_tool(message):
            return
        spoken = message.spoken
        self._call = message.text.removeprefix(spoken)
        if spoken.strip():
            self._said.append(spoken)

    def redacted(self, message: ChatMessage, redactor: Redactor) -> ChatMessage:
        """Redacts the next message, and adds it."""
        clean = message.redacted(redactor, self.before(message))
        self.add(clean)
        return clean


def _is_from_tool(message: ChatMessage) -> bool:
    return message.voices[0].origin == Origin.EXTERNAL
