"""Appends to a conversation those messages of a request that it does not have."""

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
from keepwell.writing.conversations.resending import Plan, Request, Sent

_BATCH = 500


@dataclass(frozen=True)
class Appended:
    conversation_id: str
    stored: int
    """A system prompt that replaces the stored one does not count."""


@transaction.atomic
def append(
    actor: Actor, scope: Scope, new: NewMessages, redacted: Sequence[ChatMessage], *, operation_id: UUID
) -> Appended:
    """`new` has the messages as they came, and `redacted` as they are to be kept."""
    owner = scope_columns(actor.realm_of(scope), scope)
    digest = owner["scope_digest"]
    namespace = new.namespace or DEFAULT_NAMESPACE
    digests = resending.digests_of(new.messages, redacted, digest, namespace)
    request = Request(
        [Sent(place, redacted[place], digests[place]) for place, one in enumerate(new.messages) if not one.is_summary]
    )
    transcript.lock_scope(digest)
    conversation = None if new.conversation_id or new.all_new else resending.continued(request)
    if conversation is None:
        conversation, _ = Conversation.objects.defer("summary").get_or_create(
            scope_digest=digest,
            namespace=namespace,
            name=new.conversation_id or str(uuid4()),
            defaults=owner | {"named": bool(new.conversation_id)},
        )
    plan = resending.plan(conversation, request, all_new=new.all_new)
    writer = _Writer(conversation, new, operation_id, now())

    fresh = plan.new
    freed = []
    if not conversation.length:
        fresh = [*request.prompt, *fresh]
        conversation.opening = len(request.prompt)
    elif request.prompt and (plan.new or plan.last_turn in plan.matched.values()):
        prompt = Message.objects.filter(thread=conversation, position__lt=conversation.opening)
        old = list(reading.bodies(prompt))
        if new.all_new or not (plan.matched or _revises(request.prompt, old, had_one=bool(conversation.opening))):
            fresh = fresh if plan.prompt_known else [*request.prompt, *fresh]
        elif [one.sent for one in old] != [one.message.sent for one in request.prompt]:
            # As new rows, since searches keep rows by their numbers and trust them not to change.
            Mark.objects.filter(thread=conversation, position__lt=conversation.opening).delete()
            freed = removal.remove_rows(prompt)
            for position, sent in enumerate(request.prompt, conversation.opening - len(request.prompt)):
                writer.add(sent, position, follows=None)

    writer.extend(request, fresh, plan)
    writer.save()
    removal.remove_unused_passages(freed)
    return Appended(conversation.name, len(fresh))


def _revises(prompt: Sequence[Sent], old: Sequence[ChatMessage], *, had_one: bool) -> bool:
    """A system message before new turns is the old prompt with a new date, say, or else a note of its own."""
    if not old:
        return had_one
    before = {word for one in old for word in re.findall(r"\w+", one.text)}
    after = {word for one in prompt for word in re.findall(r"\w+", one.message.text)}
    return 2 * len(before & after) >= max(len(before), len(after))


class _Writer:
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
        self._sent: dict[str, Sent] = {}

    def extend(self, request: Request, fresh: Sequence[Sent], plan: Plan) -> None:
        conversation = self._conversation
        places = {one.place for one in fresh}
        previous = plan.last_turn
        for sent in request.items:
            previous = plan.matched.get(sent.place, previous)
            if sent.place in places:
                self.add(sent, conversation.length, follows=previous)
                previous = previous if sent.message.is_system else conversation.length
                conversation.length += 1
        if previous != plan.last_turn and any(not sent.message.is_system for sent in fresh):
            conversation.path = request.paths[-1]
            conversation.pair = request.pairs[-1]
            conversation.piecemeal = plan.last_turn is not None and not plan.matched and not plan.reopens
        if not request.turns and plan.last_turn is None and conversation.opening == conversation.length - len(fresh):
            conversation.opening = conversation.length  # the prompt came in a request of its own

    def add(self, sent: Sent, position: int, *, follows: int | None) -> None:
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
        for id_ in Mark.objects.filter(thread=self._conversation, id__in=prompts).values_list("id", flat=True)[:1]:
            raise resending.id_taken(self._sent[id_])
        Message.objects.bulk_create(self._rows.values(), batch_size=_BATCH)
        Mark.objects.bulk_create(self._marks, batch_size=_BATCH)
        self._conversation.save(update_fields=["length", "opening", "path", "pair", "piecemeal", "updated_at"])
