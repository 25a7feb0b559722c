"""Routes for messages."""

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.shapes import Name
from keepwell.interfaces.api.routing import route
from keepwell.operations.shown import ShownOperation
from keepwell.writing.conversations import removal
from keepwell.writing.conversations.chat import NewMessages
from keepwell.writing.conversations.selectors import Address
from keepwell.writing.ingestion import messages

_EXAMPLE = {
    "user_id": "u1",
    "conversation_id": "booking",
    "messages": [
        {"role": "user", "content": "I am vegetarian, so please pick the meal for me."},
        {"role": "assistant", "content": "Done: the vegetarian meal on both flights."},
    ],
}


class MessageAddress(Address):
    conversation_id: Name


class DeletedMessage(BaseModel):
    id: str
    conversation_id: str
    deleted: bool = True


@route("POST /messages", Role.AGENT, {202: ShownOperation}, example=_EXAMPLE)
def add_messages(actor: Actor, body: NewMessages) -> ShownOperation:
    """Keep chat messages as evidence, and extract memories from them.

    They are stored before the reply, but for those that the conversation already has. The operation's result lists
    what was added, merged, superseded, held and rejected.
    """
    return ShownOperation.of(messages.add_messages(actor, body))


@route("DELETE /messages/{message_id}", Role.AGENT, {200: DeletedMessage})
def delete_message(actor: Actor, message_id: Name, query: MessageAddress) -> DeletedMessage:
    """Delete one message for good, with any summary that covers it.

    The memories that were drawn from it stay. A transcript that is sent again does not bring it back.
    """
    removal.delete_message(actor, query.conversation_id, message_id, query)
    return DeletedMessage(id=message_id, conversation_id=query.conversation_id)
