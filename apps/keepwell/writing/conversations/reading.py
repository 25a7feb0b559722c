"""Reads a conversation's messages: a page of them, or the window for a prompt."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Self

from django.db.models import Q, QuerySet
from pydantic import BaseModel, Field

from keepwell.core import limits
from keepwell.core.shapes import JsonObject
from keepwell.store.memories.shown import Owned, owner
from keepwell.writing.conversations import window
from keepwell.writing.conversations.chat import SYSTEM_ROLES, ChatMessage, Voice
from keepwell.writing.conversations.models import PRIVATE, UNHIDDEN, Conversation, Message
from keepwell.writing.conversations.selectors import Address, ShownMessage
from keepwell.writing.conversations.summary import Summary

_BATCH = 50


class ConversationSummary(Summary):
    """Of the older turns, once the conversation has been compacted, unless it rests on a hidden message."""


class ShownConversation(Owned):
    id: str
    namespace: str
    messages: int
    """How many it keeps."""
    summary: ConversationSummary | None
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, conversation: Conversation, **more: object) -> Self:
        derived = {"id": conversation.name, "messages": Message.objects.filter(thread=conversation).count()}
        summary = summary_of(conversation)
        derived["summary"] = summary and summary.model_dump()
        return cls.model_validate(vars(conversation) | owner(conversation.scope) | derived | more)


class KeptMessage(ShownMessage):
    message: JsonObject
    """As it was sent, but for redactions."""
    hidden: bool
    """Whether it states a deleted memory or is private, so that no search, context or summary has it."""

    @classmethod
    def with_body(cls, message: Message) -> Self:
        return cls.of(message, message=json.loads(message.body), hidden=bool(message.hidden_by))


class Transcript(ShownConversation):
    results: list[KeptMessage]
    """Oldest first."""
    next_cursor: str | None


class WindowRequest(Address):
    max_tokens: Annotated[int, Field(ge=1, le=limits.CONTEXT_TOKENS)]


class ShownWindow(BaseModel):
    messages: list[JsonObject]
    """As they were sent. A summary is one more, after the system message."""
    tokens: int
    has_summary: bool
    """Whether a summary is among them."""
    omitted: int
    """How many kept messages are left out, whether or not the summary covers them."""


def window_of(conversation: Conversation, budget: int) -> ShownWindow:
    """Returns the system prompt, the summary and the latest messages that fit `budget` tokens."""
    kept = Message.objects.filter(thread=conversation)
    pinned = prompt_of(conversation)
    prompt = list(bodies(pinned))
    summary = summary_of(conversation)
    # A private turn stays in the window, or the assistant could not answer it.
    later = kept.filter(UNHIDDEN | Q(hidden_by=[PRIVATE]), position__gte=conversation.summed_up_to if summary else 0)
    later = later.exclude(row__in=pinned.values("row"))
    chosen = window.fit(prompt, summary, bodies(later, newest_first=True), budget)
    return ShownWindow(
        messages=[message.sent for message in chosen.messages],
        tokens=sum(map(window.cost, chosen.messages)),
        has_summary=chosen.summary is not None,
        omitted=max(0, kept.count() - len(chosen.prompt) - len(chosen.recent)),
    )


def prompt_of(conversation: Conversation) -> QuerySet[Message]:
    """Returns the system messages that the conversation opens with, or else the first that came later."""
    system = Message.objects.filter(thread=conversation, role__in=SYSTEM_ROLES)
    opening = system.filter(position__lt=conversation.opening)
    return opening if opening.exists() else system.filter(row__in=system.order_by("position").values("row")[:1])


def summary_of(conversation: Conversation) -> Summary | None:
    """Returns the stored summary, unless it covers a message that has been hidden since."""
    if conversation.summary is None:
        return None
    if not set(conversation.summary_omits).issuperset(hidden_before(conversation, conversation.summed_up_to)):
        return None
    return Summary.model_validate(conversation.summary)


def hidden_before(conversation: Conversation, position: int) -> list[int]:
    """Returns the positions of the hidden messages before `position`, in order."""
    earlier = Message.objects.filter(realm_id=conversation.realm_id, thread=conversation, position__lt=position)
    return list(
        earlier.filter(~UNHIDDEN, position__gte=conversation.opening)
        .order_by("position")
        .values_list("position", flat=True)
    )


def bodies(messages: QuerySet[Message], *, newest_first: bool = False) -> Iterator[ChatMessage]:
    """Yields the parsed messages. It reads a batch at a time, so a caller that stops early does not load the rest."""
    order = "-position" if newest_first else "position"
    beyond = "position__lt" if newest_first else "position__gt"
    rest = messages
    while batch := list(rest.order_by(order).values_list("position", "body")[:_BATCH]):
        yield from (parsed(body) for _, body in batch)
        rest = messages.filter(**{beyond: batch[-1][0]})


def voices_by_row(rows: Sequence[int]) -> dict[int, list[Voice]]:
    found = Message.objects.filter(row__in=rows).values_list("row", "body")
    return {row: parsed(body).voices for row, body in found}


def parsed(body: str) -> ChatMessage:
    return ChatMessage.model_validate(json.loads(body))
