"""Formats a conversation's summary and latest turns as items for a prompt."""

from itertools import chain, zip_longest

from keepwell.core.actor import Actor, Origin
from keepwell.core.scope import Scope
from keepwell.core.text import count_tokens
from keepwell.recall.context.items import OUTSIDE, speaker_note
from keepwell.recall.context.layout import Item
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import Clocks
from keepwell.writing.conversations import reading, selectors
from keepwell.writing.conversations.chat import SYSTEM_ROLES, Voice
from keepwell.writing.conversations.models import Conversation, Message
from keepwell.writing.conversations.summary import MOST_LINES, Summary, one_line, quotes_tool

_MOST_TURNS = 20
_TURN_CHARACTERS = 1200
_TOOL_CHARACTERS = 300


def of_conversation(
    actor: Actor, scope: Scope, name: str, clocks: Clocks, *, all_runs: bool, budget: int
) -> tuple[list[Item], list[Item]]:
    """Returns the items that fit `budget`, and the others, both in order of importance.

    An unknown conversation has no items and is no error, since it does not exist yet when its first turn is answered.
    """
    visible = Conversation.objects.filter(visibility.recallable(actor, scope, all_runs=all_runs).condition, name=name)
    own = visible.filter(scope_digest=actor.stamp(scope).digest(actor.project_id))
    conversation = own.order_by("-updated_at").first() or visible.order_by("shared", "-updated_at").first()
    if conversation is None:
        return [], []
    # Only the current summary is stored, so a request about the past gets the turns of that time instead.
    summary = None if clocks.as_of or clocks.known_at else reading.summary_of(conversation)
    summary_items = [
        Item(
            "conversation",
            "summary",
            name,
            line,
            f"earlier, {part}, tool, {OUTSIDE}" if quotes_tool(line) else f"earlier, {part}",
            cited=False,
            position=_summary_position(part, index),
        )
        for part, index, line in (summary.by_importance() if summary else [])
    ]
    messages = Message.objects.filter(selectors.recallable(clocks).condition, thread=conversation).exclude(text="")
    messages = messages.filter(position__gte=conversation.summed_up_to if summary else 0).exclude(role__in=SYSTEM_ROLES)
    turns = [
        _of_turn(message, voice)
        for message in messages.order_by("-position")[:_MOST_TURNS]
        for voice in reading.parsed(message.body).voices
        if voice.text
    ]
    items = [item for item in chain.from_iterable(zip_longest(turns, summary_items)) if item]
    fitting = 0
    for item in items:
        budget -= count_tokens(item.line(with_id=False))
        if budget < 0:
            break
        fitting += 1
    return items[:fitting], items[fitting:]


def _of_turn(message: Message, voice: Voice) -> Item:
    words = one_line(voice.text, _TOOL_CHARACTERS if voice.origin == Origin.EXTERNAL else _TURN_CHARACTERS)
    return Item(
        "conversation",
        "message",
        message.id,
        f'"{words}"',
        speaker_note(voice),
        cited=False,
        position=message.position,
        origin=voice.origin,
        label=voice.name,
    )


def _summary_position(part: str, index: int) -> int:
    """Returns a negative position, so that the summary's lines keep their order and come before every turn."""
    parts = list(Summary.model_fields)
    return (parts.index(part) - len(parts)) * MOST_LINES + index
