"""Loads conversations and their messages. Their digests are computed anew, with this server's secret."""

import json
from collections.abc import Sequence
from itertools import groupby
from uuid import UUID, uuid5

from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject, parse
from keepwell.core.times import offset_seconds
from keepwell.lifecycle.transfer import identity
from keepwell.lifecycle.transfer.loading.load import BATCH, Load
from keepwell.lifecycle.transfer.loading.vectors import Vectors, with_source_key
from keepwell.lifecycle.transfer.records import CONVERSATIONS, MESSAGES, ConversationRecord, MessageRecord
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.writing.conversations import hiding, resending, transcript
from keepwell.writing.conversations.chat import OPAQUE, ChatMessage
from keepwell.writing.conversations.dialogue import Dialogue
from keepwell.writing.conversations.models import PRIVATE, Conversation, Mark, Message

MessageRows = tuple[Mark, Message | None]


def load_conversations(load: Load) -> None:
    for batch in load.batches(CONVERSATIONS):
        with load.step(CONVERSATIONS, batch) as records:
            for digest in sorted({_owner(load, record.scope)["scope_digest"] for record in records}):
                transcript.lock_scope(digest)
            for record in records:
                _load_conversation(load, record)


def load_messages(load: Load) -> None:
    for batch in load.batches(MESSAGES):
        rows_by_record = _rows_for_batch(load, batch)
        erased = load.erased()
        fresh = [
            one
            for group in _by_conversation(batch)
            if not erased(group[0].scope)
            for one in _not_yet_stored(load, group)
        ]
        messages = [message for record in fresh if (message := rows_by_record[id(record)][1])]
        vectors = Vectors(
            (with_source_key(load, one.scope, transcript.searchable(one)) for one in messages), load.checkpoint
        )
        with load.step(MESSAGES, batch) as records:
            for digest in sorted({_owner(load, record.scope)["scope_digest"] for record in records}):
                transcript.lock_scope(digest)
            written = [one for group in _by_conversation(records) for one in _append(load, group, rows_by_record)]
            vectors.store([transcript.searchable(message) for message in written])
    for realm_id in load.actor.realms:
        # The project may have deleted a memory that one of these messages states.
        deleted = list(hiding.deleted_memories(realm_id).values_list("id", flat=True))
        for start in range(0, len(deleted), BATCH):
            with load.locked_step():
                hiding.follow_deletions(realm_id, deleted[start : start + BATCH])


def state_of(load: Load, record: ConversationRecord) -> JsonObject:
    """Returns the columns that change as a conversation goes on."""
    summary = record.summary and load.redacted(record.scope, record.namespace, record.summary.model_dump())
    changing = {"length", "opening", "piecemeal", "summed_up_to", "summary_omits", "updated_at"}
    return record.model_dump(include=changing) | {"summary": summary}


def save_last_pair(thread: Conversation) -> None:
    """Saves the digest of the last two turns, by which a request that names no conversation finds this one."""
    turns = Mark.objects.filter(thread=thread, turn=True)
    if last := turns.order_by("position").last():
        before = turns.filter(position=last.follows).first() if last.follows is not None else None
        pair = uuid5(before.digest, last.digest.hex) if before else last.digest
        Conversation.objects.filter(id=thread.id).update(pair=pair, path=None)


def _owner(load: Load, scope: Scope) -> JsonObject:
    return scope_columns(load.actor.realm_of(scope), scope)


def _load_conversation(load: Load, record: ConversationRecord) -> None:
    owner = _owner(load, record.scope)
    row, created = Conversation.objects.get_or_create(
        scope_digest=owner["scope_digest"],
        name=record.id,
        namespace=record.namespace,
        defaults=owner | {"named": record.named},
    )
    rows = Conversation.objects.filter(id=row.id)
    if created:
        rows.update(created_at=record.created_at, **state_of(load, record))
    elif row.created_at == record.created_at and row.updated_at < record.updated_at:
        # The conversation was continued elsewhere. Its length grows as its messages are loaded.
        rows.update(**state_of(load, record) | {"length": row.length})
    load.count("added" if created else "known", CONVERSATIONS.name)


def _by_conversation(records: Sequence[MessageRecord]) -> list[list[MessageRecord]]:
    grouped = groupby(records, lambda record: (record.scope, record.namespace, record.conversation_id))
    return [list(group) for _, group in grouped]


def _find_conversation(load: Load, record: MessageRecord) -> Conversation | None:
    lookup = {"scope_digest": _owner(load, record.scope)["scope_digest"], "namespace": record.namespace}
    return Conversation.objects.filter(name=record.conversation_id, **lookup).defer("summary").first()


def _not_yet_stored(load: Load, records: Sequence[MessageRecord]) -> list[MessageRecord]:
    marks = Mark.objects.filter(thread=_find_conversation(load, records[0]), id__in=[record.id for record in records])
    known = set(marks.values_list("id", flat=True))
    return [record for record in records if record.id not in known]


def _append(load: Load, records: Sequence[MessageRecord], rows_by_record: dict[int, MessageRows]) -> list[Message]:
    """Stores the messages of one conversation. One whose position is taken goes to the end."""
    thread = _find_conversation(load, records[0])
    if thread is None:
        load.count("conflicting", MESSAGES.name, len(records))
        return []
    stored = Mark.objects.filter(thread=thread)
    known = dict(stored.filter(id__in=[record.id for record in records]).values_list("id", "digest"))
    taken = set(stored.filter(position__in=[record.position for record in records]).values_list("position", flat=True))
    marks = []
    messages = []
    for record in records:
        mark, message = rows_by_record[id(record)]
        if mark.id in known:
            same = message is None or known[mark.id] in (mark.digest, resending.UNKNOWN) or "[REDACTED:" in message.body
            load.count("known" if same else "conflicting", MESSAGES.name)
            continue
        if mark.position in taken:
            mark.position = thread.length
            mark.follows = thread.length - 1
        mark.thread = thread
        thread.length = max(thread.length, mark.position + 1)
        known[mark.id] = mark.digest
        taken.add(mark.position)
        marks.append(mark)
        if message:
            message.thread = thread
            message.position = mark.position
            message.hidden_by = _still_hiding(load, record)
            messages.append(message)
    if marks:
        Mark.objects.bulk_create(marks)
        Message.objects.bulk_create(messages)
        Conversation.objects.filter(id=thread.id).update(length=thread.length)
        save_last_pair(thread)
    load.count("added", MESSAGES.name, len(marks))
    return messages


def _still_hiding(load: Load, record: MessageRecord) -> list[UUID]:
    """Returns this project's ids of the memories that hide a message, except those that it has restored."""
    hidden_by = load.omission().hidden_by(record)
    if not hidden_by:
        return []
    ids = set(identity.resolve(load.actor, identity.MEMORIES, hidden_by - {PRIVATE}).values()) | (hidden_by & {PRIVATE})
    restored = Memory.objects.filter(CURRENT, realm_id__in=load.actor.realms, id__in=ids, hidden=False)
    return sorted(ids.difference(restored.values_list("id", flat=True)))


def _rows_for_batch(load: Load, batch: Sequence[MessageRecord]) -> dict[int, MessageRows]:
    """Returns the unsaved mark and message of each record, by the record's `id()`."""
    rows_by_record = {}
    for records in _by_conversation(batch):
        dialogue = Dialogue()
        if records[0].position > 0:
            # The question that it answers may have come in the batch before.
            earlier = Message.objects.filter(
                thread=_find_conversation(load, records[0]), position__lt=records[0].position
            )
            dialogue = Dialogue.ending_with(earlier.order_by("-position"))
        for record in records:
            rows_by_record[id(record)] = _rows_for(load, record, dialogue)
    return rows_by_record


def _rows_for(load: Load, record: MessageRecord, dialogue: Dialogue) -> MessageRows:
    digest = resending.UNKNOWN
    mark = Mark(position=record.position, id=record.id, digest=digest, turn=record.turn, follows=record.follows)
    receipt = record.receipt
    if not (record.message and receipt):
        return mark, None
    owner = _owner(load, record.scope)
    sent = record.message.sent
    redactable = {name: value for name, value in sent.items() if name not in OPAQUE}
    earlier = dialogue.before(record.message)
    redactable, metadata = load.redacted(
        record.scope, record.namespace, [redactable, receipt.metadata], earlier=earlier
    )
    message = parse(ChatMessage, sent | redactable)
    dialogue.add(message)
    mark.digest = resending.digest_of(message, owner["scope_digest"], record.namespace)
    row = Message(
        **owner,
        operation_id=receipt.operation_id,
        imported_by=load.job.operation_id,
        id=record.id,
        conversation_id=record.conversation_id,
        namespace=record.namespace,
        role=message.role,
        name=message.name or "",
        origin=message.origin,
        text=message.text,
        body=json.dumps(message.sent, ensure_ascii=False),
        metadata=metadata,
        said_at=receipt.said_at,
        offset_seconds=offset_seconds(receipt.said_at),
        created_at=receipt.received_at,
    )
    row.passage_key = transcript.searchable(row).key
    row.indexed = bool(transcript.dated([row]))
    return mark, row
