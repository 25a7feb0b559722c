"""Words a conversation's summary and latest turns for a prompt."""

from itertools import chain, zip_longest

from keepwell.core.actor import Actor, Origin
from keepwell.core.scope import Scope
from keepwell.core.text import count_tokens
from keepwell.recall.context.items import speaker_note
from keepwell.recall.context.layout import Item
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import Clocks
from keepwell.writing.conversations import reading, selectors
from keepwell.writing.conversations.chat import SYSTEM_ROLES, Voice
from keepwell.writing.conversations.models import Conversation, Message
from keepwell.writing.conversations.summary import MOST_LINES, Summary, one_line

_MOST_TURNS = 20
_TURN_CHARACTERS = 1200
_TOOL_CHARACTERS = 300


def of_conversation(
    actor: Actor, scope: Scope, name: str, clocks: Clocks, *, all_runs: bool, budget: int
) -> tuple[list[Item], list[Item]]:
    """In order of importance: the items that fit `budget`, and the others. A first turn has no conversation yet."""
    visible = Conversation.objects.filter(visibility.recallable(actor, scope, all_runs=all_runs).condition, name=name)
    own = visible.filter(scope_digest=actor.stamp(scope).digest(actor.project_id))
    conversation = own.order_by("-updated_at").first() or visible.order_by("shared", "-updated_at").first()
    if conversation is None:
        return [], []
    # A summary has no clocks, so a question about the past gets the turns of that time instead.
    summary = None if clocks.as_of or clocks.known_at else reading.summary_of(conversation)
    notes = [
        Item("conversation", "summary", name, line, f"earlier, {part}", cited=False, place=_place(part, index))
        for part, index, line in (summary.by_importance() if summary else [])
    ]
    said = Message.objects.filter(selectors.recallable(clocks).condition, thread=conversation).exclude(text="")
    said = said.filter(position__gte=conversation.summed_up_to if summary else 0).exclude(role__in=SYSTEM_ROLES)
    turns = [
        _of_turn(message, voice)
        for message in said.order_by("-position")[:_MOST_TURNS]
        for voice in reading.parsed(message.body).voices
        if voice.text
    ]
    items = [item for item in chain.from_iterable(zip_longest(turns, notes)) if item]
    fitting = 0
    for item in items:
        if (budget := budget - count_tokens(item.line(with_id=False))) < 0:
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
        place=message.position,
        origin=voice.origin,
        label=voice.name,
    )


def _place(part: str, index: int) -> int:
    """In the summary's own order, and before every turn."""
    parts = list(Summary.model_fields)
    return (parts.index(part) - len(parts)) * MOST_LINES + index
