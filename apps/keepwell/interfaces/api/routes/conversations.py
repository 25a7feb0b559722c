"""Routes for conversations. An id may hold slashes, so it ends every path."""

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Name, Paged, parse
from keepwell.interfaces.api.routing import Listed, Waiting, listed, route
from keepwell.operations.shown import ShownOperation
from keepwell.writing.conversations import reading, removal, selectors
from keepwell.writing.conversations.chat import MoreMessages, NewMessages
from keepwell.writing.conversations.models import Message
from keepwell.writing.conversations.reading import (
    KeptMessage,
    ShownConversation,
    ShownWindow,
    Transcript,
    WindowRequest,
)
from keepwell.writing.conversations.selectors import Address
from keepwell.writing.ingestion import compaction, messages
from keepwell.writing.ingestion.compaction import Compaction

_EXAMPLE = {"messages": [{"role": "user", "content": "Make that an aisle seat."}]}


class PagedAddress(Address, Paged):
    pass


class WaitingAddress(Address, Waiting):
    pass


class DeletedConversation(BaseModel):
    id: str
    deleted: bool = True
    messages: int


@route("GET /conversations", Role.READER, {200: Listed[ShownConversation]})
def list_conversations(actor: Actor, query: PagedAddress) -> Listed[ShownConversation]:
    """List conversations, newest first."""
    return listed(paginate(selectors.conversations(actor, query), NEWEST_FIRST, query), ShownConversation.of)


@route("GET /conversations/{conversation_id}", Role.READER, {200: Transcript})
def read_conversation(actor: Actor, conversation_id: Name, query: PagedAddress) -> Transcript:
    """Read a conversation, with a page of its messages as they were sent."""
    conversation = selectors.get_conversation(actor, conversation_id, query)
    page = paginate(Message.objects.filter(thread=conversation), ["position"], query)
    return Transcript.of(conversation, **dict(listed(page, KeptMessage.with_body)))


@route("POST /conversations/{conversation_id}", Role.AGENT, {202: ShownOperation}, example=_EXAMPLE)
def append_to_conversation(
    actor: Actor, conversation_id: Name, query: WaitingAddress, body: MoreMessages
) -> ShownOperation:
    """Append messages, as `POST /messages` does with this `conversation_id`."""
    new = parse(NewMessages, dict(body) | query.model_dump(exclude={"wait"}) | {"conversation_id": conversation_id})
    return ShownOperation.of(messages.add_messages(actor, new))


@route("DELETE /conversations/{conversation_id}", Role.AGENT, {200: DeletedConversation})
def delete_conversation(actor: Actor, conversation_id: Name, query: Address) -> DeletedConversation:
    """Delete a conversation, with its messages and its summary.

    The memories that were drawn from it stay.
    """
    return DeletedConversation(id=conversation_id, messages=removal.delete_conversation(actor, conversation_id, query))


@route("GET /conversation-windows/{conversation_id}", Role.READER, {200: ShownWindow})
def get_window(actor: Actor, conversation_id: Name, query: WindowRequest) -> ShownWindow:
    """Get the system message, the summary and the latest turns that fit a token budget.

    A tool call is never parted from its result. If the system message alone does not fit, the reply is a 422.
    """
    return reading.window_of(selectors.get_conversation(actor, conversation_id, query), query.max_tokens)


@route(
    "POST /conversation-compactions/{conversation_id}", Role.AGENT, {202: ShownOperation}, example={"keep_messages": 6}
)
def compact_conversation(
    actor: Actor, conversation_id: Name, query: WaitingAddress, body: Compaction
) -> ShownOperation:
    """Sum up a conversation's older turns as done, decided and remaining. They stay stored."""
    return ShownOperation.of(compaction.compact(actor, conversation_id, query, body))
