"""Appends to a conversation those messages of a request that it does not have yet."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from django.db import transaction
from django.utils.timezone import now

from keepwell.core.actor import Actor
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import DEFAULT_NAMESPACE
from keepwell.core.times import offset_seconds
from keepwell.writing.conversations import reading, removal, resending, transcript
from keepwell.writing.conversations.chat import ChatMessage, NewMessages
from keepwell.writing.conversations.models import Conversation, Mark, Message
from keepwell.writing.conversations.resending import Plan, Request, SentMessage

_BATCH = 500


@dataclass(frozen=True)
class Appended:
    conversation_id: str
    stored: int
    """How many messages were added. A system prompt that replaces the stored one does not count."""


@transaction.atomic
def append(
    actor: Actor, scope: Scope, new: NewMessages, redacted: Sequence[ChatMessage], *, operation_id: UUID
) -> Appended:
    """Stores the new messages. `new` has the messages as they came, and `redacted` as they are to be kept."""
    owner = scope_columns(actor.realm_of(scope), scope)
    digest = owner["scope_digest"]
    namespace = new.namespace or DEFAULT_NAMESPACE
    digests = resending.digests_of(new.messages, redacted, digest, namespace)
    items = [
        SentMessage(place, redacted[place], digests[place])
        for place, message in enumerate(new.messages)
        if not message.is_summary
    ]
    request = Request(items)
    transcript.lock_scope(digest)
    conversation = None if new.conversation_id or new.all_new else resending.find_continued(request)
    if conversation is None:
        conversation, _ = Conversation.objects.defer("summary").get_or_create(
            scope_digest=digest,
            namespace=namespace,
            name=new.conversation_id or str(uuid4()),
            defaults=owner | {"named": bool(new.conversation_id)},
        )
    plan = resending.plan(conversation, request, all_new=new.all_new)
    writer = _Writer(conversation, new, operation_id, now())

    unstored = plan.new
    freed_keys = []
    if not conversation.length:
        unstored = [*request.prompt, *unstored]
        conversation.opening = len(request.prompt)
    elif request.prompt and (plan.new or plan.last_turn in plan.matched.values()):
        prompt = Message.objects.filter(thread=conversation, position__lt=conversation.opening)
        old = list(reading.bodies(prompt))
        if new.all_new or not (
            plan.matched or _revises_prompt(request.prompt, old, had_one=bool(conversation.opening))
        ):
            if not plan.prompt_known:
                unstored = [*request.prompt, *unstored]
        elif [message.sent for message in old] != [sent.message.sent for sent in request.prompt]:
            # The prompt gets new rows, since searches cache rows by their numbers and trust them not to change.
            Mark.objects.filter(thread=conversation, position__lt=conversation.opening).delete()
            freed_keys = removal.remove_rows(prompt)
            for position, sent in enumerate(request.prompt, conversation.opening - len(request.prompt)):
                writer.add(sent, position, follows=None)

    writer.extend(request, unstored, plan)
    writer.save()
    removal.remove_unused_passages(freed_keys)
    return Appended(conversation.name, len(unstored))


def _revises_prompt(prompt: Sequence[SentMessage], old: Sequence[ChatMessage], *, had_one: bool) -> bool:
    """Returns whether a system message is the old prompt with a small change, such as a new date."""
    if not old:
        return had_one
    before = {word for message in old for word in re.findall(r"\w+", message.text)}
    after = {word for sent in prompt for word in re.findall(r"\w+", sent.message.text)}
    return 2 * len(before & after) >= max(len(before), len(after))


class _Writer:
    """Collects a request's new messages and their marks, and saves them together."""

    def __init__(self, conversation: Conversation, new: NewMessages, operation_id: UUID, received_at: datetime) -> None:
        self._conversation = conversation
        self._new = new
        self._common = scope_columns(conversation.realm_id, conversation.scope) | {
            "thread": conversation,
            "operation_id": operation_id,
            "conversation_id": conversation.name,
            "namespace": conversation.namespace,
            "created_at": received_at,
        }
        self._said_at = new.timestamp or received_at
        self._rows: dict[str, Message] = {}
        self._marks: list[Mark] = []
        self._sent: dict[str, SentMessage] = {}

    def extend(self, request: Request, unstored: Sequence[SentMessage], plan: Plan) -> None:
        """Adds messages at the end of the conversation, each linked to the turn that came before it in the request."""
        conversation = self._conversation
        places = {sent.place for sent in unstored}
        previous = plan.last_turn
        for sent in request.items:
            previous = plan.matched.get(sent.place, previous)
            if sent.place in places:
                self.add(sent, conversation.length, follows=previous)
                previous = previous if sent.message.is_system else conversation.length
                conversation.length += 1
        if previous != plan.last_turn and any(not sent.message.is_system for sent in unstored):
            conversation.path = request.paths[-1]
            conversation.pair = request.pairs[-1]
            conversation.piecemeal = plan.last_turn is not None and not plan.matched and not plan.reopens
        if not request.turns and plan.last_turn is None and conversation.opening == conversation.length - len(unstored):
            conversation.opening = conversation.length  # the prompt came in a request of its own

    def add(self, sent: SentMessage, position: int, *, follows: int | None) -> None:
        message = sent.message
        said_at = message.timestamp or self._said_at
        row = Message(
            **self._common,
            position=position,
            id=message.id or str(uuid4()),
            role=message.role,
            name=message.name or "",
            origin=message.origin,
            text=message.text,
            body=json.dumps(message.sent, ensure_ascii=False, default=str),
            metadata=(self._new.metadata or {}) | (message.metadata or {}),
            said_at=said_at,
            offset_seconds=offset_seconds(said_at),
        )
        if row.id in self._rows:
            raise resending.id_taken(sent)
        row.passage_key = transcript.searchable(row).key
        self._rows[row.id] = row
        self._sent[row.id] = sent
        self._marks.append(
            Mark(
                thread=self._conversation,
                position=position,
                id=row.id,
                digest=sent.digest,
                turn=not message.is_system,
                follows=follows,
            )
        )

    def save(self) -> None:
        if not self._rows:
            return
        # The plan has checked every id but the prompt's.
        prompts = [id_ for id_, sent in self._sent.items() if sent.message.id and sent.message.is_system]
        taken = Mark.objects.filter(thread=self._conversation, id__in=prompts).values_list("id", flat=True)[:1]
        if taken:
            raise resending.id_taken(self._sent[taken[0]])
        Message.objects.bulk_create(self._rows.values(), batch_size=_BATCH)
        Mark.objects.bulk_create(self._marks, batch_size=_BATCH)
        self._conversation.save(update_fields=["length", "opening", "path", "pair", "piecemeal", "updated_at"])
