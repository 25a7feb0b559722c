"""Routes for messages."""

from keepwell.api.routing import route
from keepwell.conversations.chat import NewMessages
from keepwell.core.actor import Actor, Role
from keepwell.ingestion import messages
from keepwell.operations.shown import ShownOperation

_EXAMPLE = {
    "user_id": "u1",
    "conversation_id": "booking",
    "messages": [
        {"role": "user", "content": "I am vegetarian, so please pick the meal for me."},
        {"role": "assistant", "content": "Done: the vegetarian meal on both flights."},
    ],
}


@route("POST /messages", Role.AGENT, {202: ShownOperation}, example=_EXAMPLE)
def add_messages(actor: Actor, body: NewMessages) -> ShownOperation:
    """Keep chat messages as evidence, and extract memories from them.

    They are stored before the reply, but for those that the conversation already has. The operation's result lists
    what was added, merged, superseded, held and rejected.
    """
    return ShownOperation.of(messages.add_messages(actor, body))
