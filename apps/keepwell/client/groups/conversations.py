"""Methods for messages and the conversations that they form."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, Unpack

from keepwell.client.encoding import quote_id
from keepwell.client.fields import Limit, Object, Scope, Start, Time, Write
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, listing, start
from keepwell.client.replies import Conversation, DeletedConversation, DeletedMessage, Message, Operation, Window


class SdkMessage(Protocol):
    def model_dump(self) -> dict[str, Any]: ...


class Place(Scope, total=False):
    namespace: str | None


class NewMessages(Place, Start, total=False):
    conversation_id: str | None
    timestamp: Time | None
    infer: bool
    all_new: bool
    metadata: Object | None


class PlaceListing(Place, Limit):
    pass


class Compaction(Place, Start, total=False):
    keep_messages: int


class ConversationRemoval(Place, Write):
    pass


class Messages(Group[D]):
    @Method
    def add(self, messages: Iterable[Object | SdkMessage], **fields: Unpack[NewMessages]) -> Plan[Operation]:
        """Keep OpenAI or Anthropic chat messages, and extract memories from them."""
        if isinstance(messages, str | Mapping):
            raise TypeError('messages must be a list, such as [{"role": "user", "content": "Hello"}].')
        return start("POST", "/messages", {"messages": [*messages], **fields})

    @Paged
    def list(self, conversation_id: str, **fields: Unpack[PlaceListing]) -> Listing[Message]:
        """List a conversation's messages in order."""
        return listing(Message, f"/conversations/{quote_id(conversation_id)}", fields)

    @Method
    def delete(
        self, message_id: str, *, conversation_id: str, **fields: Unpack[ConversationRemoval]
    ) -> Plan[DeletedMessage]:
        query = {"conversation_id": conversation_id, **fields}
        return ask(DeletedMessage, "DELETE", f"/messages/{quote_id(message_id)}", query)


class Conversations(Group[D]):
    @Paged
    def list(self, **fields: Unpack[PlaceListing]) -> Listing[Conversation]:
        return listing(Conversation, "/conversations", fields)

    @Method
    def get(self, conversation_id: str, **fields: Unpack[Place]) -> Plan[Conversation]:
        return ask(Conversation, "GET", f"/conversations/{quote_id(conversation_id)}", {"limit": 1, **fields})

    @Method
    def window(self, conversation_id: str, *, max_tokens: int, **fields: Unpack[Place]) -> Plan[Window]:
        """Return the latest messages that fit, after a summary of the earlier ones."""
        query = {"max_tokens": max_tokens, **fields}
        return ask(Window, "GET", f"/conversation-windows/{quote_id(conversation_id)}", query)

    @Method
    def compact(self, conversation_id: str, **fields: Unpack[Compaction]) -> Plan[Operation]:
        """Summarise all but the latest messages."""
        place = {name: value for name, value in fields.items() if name in Place.__annotations__}
        rest = {name: value for name, value in fields.items() if name not in place}
        return start("POST", f"/conversation-compactions/{quote_id(conversation_id)}", rest, place)

    @Method
    def delete(self, conversation_id: str, **fields: Unpack[ConversationRemoval]) -> Plan[DeletedConversation]:
        return ask(DeletedConversation, "DELETE", f"/conversations/{quote_id(conversation_id)}", fields)
