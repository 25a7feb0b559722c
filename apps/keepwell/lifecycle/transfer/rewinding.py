"""Removes, for a restore, the messages, documents, work, feedback and reviews that are newer than the snapshot."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from uuid import UUID

from django.db.models import Count, Min, QuerySet

from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer import concurrent_writes, identity
from keepwell.lifecycle.transfer.archive import Reader
from keepwell.lifecycle.transfer.loading import conversations
from keepwell.lifecycle.transfer.loading.load import BATCH, Load
from keepwell.lifecycle.transfer.records import (
    CONVERSATIONS,
    DOCUMENTS,
    FEEDBACK,
    HANDOFFS,
    MESSAGES,
    REVIEWS,
    WORK,
    ConversationRecord,
)
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import Standing
from keepwell.store.policy.models import Review
from keepwell.writing.conversations import removal, transcript
from keepwell.writing.conversations.models import Conversation, Mark, Message
from keepwell.writing.documents import lifecycle
from keepwell.writing.documents.models import Document, Version
from keepwell.writing.feedback.models import Feedback
from keepwell.writing.work import journal, replaying
from keepwell.writing.work.models import Handoff, Revision, Work
from keepwell.writing.work.progress import Progress

Positions = set[tuple[int, str]]
"""The position and the id of each message of one conversation."""


def rewind_evidence(load: Load, saved: Reader, *, until: datetime) -> None:
    """Removes what was written between the snapshot and `until`.

    `saved` holds the project as it was at `until`. Later writes stay, since nothing could bring them back.
    """
    _rewind_conversations(load, saved, until)
    _rewind_documents(load, until)
    _rewind_work(load, until)
    _rewind_feedback(load, until)
    _rewind_handoffs(load, until)


def rewind_reviews(load: Load, *, until: datetime) -> None:
    """Sets back the reviews of held changes. The review of a pending memory follows that memory."""
    project_id = load.actor.project_id
    records = load.reader.records(REVIEWS)
    waiting = [one.id for one in records if one.status == Review.Status.OPEN and one.action != "create"]
    with load.locked_step():
        ids = identity.resolve(load.actor, identity.REVIEWS, waiting).values()
        changes = Review.objects.filter(realm_id=project_id).exclude(action="create")
        write = LedgerWrite(load.actor, project_id)
        write.withdraw(changes.filter(created_at__lte=until).exclude(id__in=ids))
        memories = Memory.objects.filter(CURRENT, realm_id=project_id).exclude(standing=Standing.DELETED)
        for review in changes.filter(id__in=ids):
            if memory := memories.filter(id=review.memory_id).first():
                review.reopen()
                review.memory_version = memory.version
                review.save()


def _rewind_conversations(load: Load, saved: Reader, until: datetime) -> None:
    snapshot_has = {(one.scope, one.namespace, one.id): one for one in load.reader.records(CONVERSATIONS)}
    in_snapshot = _message_positions(load.reader)
    in_saved = _message_positions(saved)
    for thread in Conversation.objects.filter(realm_id=load.actor.project_id, created_at__lte=until).iterator():
        key = (thread.scope, thread.namespace, thread.name)
        record = snapshot_has.get(key)
        newer = in_saved[key] - in_snapshot[key]
        state = conversations.state_of(load, record) if record else {}
        if record and not newer and all(getattr(thread, name) == value for name, value in state.items()):
            continue
        load.checkpoint()
        with load.locked_step() as erased:
            transcript.lock_scope(thread.scope_digest)
            if current := Conversation.objects.filter(id=thread.id).first():
                _remove_messages(load, current, newer)
                _reset_conversation(load, current, None if erased(thread.scope) else record, in_snapshot[key])


def _message_positions(archive: Reader) -> defaultdict[object, Positions]:
    positioned = defaultdict[object, Positions](set)
    for one in archive.records(MESSAGES):
        positioned[one.scope, one.namespace, one.conversation_id].add((one.position, one.id))
    return positioned


def _remove_messages(load: Load, thread: Conversation, positioned: Positions) -> None:
    marks = Mark.objects.filter(thread=thread)
    positions = [position for position, id_ in marks.values_list("position", "id") if (position, id_) in positioned]
    keys = removal.remove_rows(Message.objects.filter(thread=thread, position__in=positions))
    follows = dict(marks.filter(position__in=positions).values_list("position", "follows"))
    marks.filter(position__in=positions).delete()
    # A resent transcript is recognised by what each turn follows.
    for mark in marks.filter(follows__in=positions):
        while mark.follows in follows:
            mark.follows = follows[mark.follows]
        mark.save(update_fields=["follows"])
    removal.remove_unused_passages(keys)
    load.count("removed", MESSAGES.name, len(keys))


def _reset_conversation(
    load: Load, thread: Conversation, record: ConversationRecord | None, in_snapshot: Positions
) -> None:
    """Gives a conversation the snapshot's state, or deletes it.

    One that was continued during the restore keeps its length, so that those messages keep their positions.
    """
    rows = Conversation.objects.filter(id=thread.id)
    was_continued = not in_snapshot.issuperset(Mark.objects.filter(thread=thread).values_list("position", "id"))
    if not (record or was_continued):
        rows.delete()
        load.count("removed", CONVERSATIONS.name)
        return
    state: JsonObject = {"summary": None, "summed_up_to": 0, "summary_omits": []}
    if record:
        state = conversations.state_of(load, record) | {"created_at": record.created_at}
    if was_continued:
        state |= {"length": max(thread.length, state.get("length", 0)), "updated_at": thread.updated_at}
    rows.update(**state)
    conversations.save_last_pair(thread)


def _rewind_documents(load: Load, until: datetime) -> None:
    retired = {identity.lineage(one.version_id): one.retired_at for one in load.reader.records(DOCUMENTS)}
    for document_id in list(Document.objects.filter(realm_id=load.actor.project_id).values_list("id", flat=True)):
        with _locked_versions(load, document_id) as published:
            earlier = published.filter(published_at__lte=until)
            replaced_at = published.filter(published_at__gt=until).aggregate(at=Min("published_at"))["at"]
            newer = [one for one in earlier if identity.lineage(one.version_id) not in retired]
            lifecycle.remove(load.actor.workspace_id, newer)
            load.count("removed", DOCUMENTS.name, len(newer))
            # The current version comes first, since it must be retired before another becomes current.
            for version in earlier.order_by("-retired_at"):
                retired_at = retired[identity.lineage(version.version_id)] or replaced_at
                if version.retired_at != retired_at:
                    published.filter(version_id=version.version_id).update(retired_at=retired_at)


@contextmanager
def _locked_versions(load: Load, document_id: int) -> Iterator[QuerySet[Version]]:
    load.checkpoint()
    with load.locked_step():
        list(Document.objects.filter(id=document_id).select_for_update())  # evaluating the query takes the lock
        yield Version.objects.filter(document_id=document_id).exclude(published_at=None).defer("content")


def _rewind_work(load: Load, until: datetime) -> None:
    """Sets working state back with a new revision, so that its history stays.

    Changes made during the restore are applied on top.
    """
    actor = load.actor
    snapshot_has = {journal.work_id(actor, one.scope, one.task_id or ""): one for one in load.reader.records(WORK)}
    for listed in Work.objects.filter(realm_id=actor.project_id, created_at__lte=until).iterator():
        record = snapshot_has.get(listed.id)
        if record and record.state.model_dump(mode="json") == listed.state:
            continue
        with load.locked_step() as erased:
            work = journal.locked(actor, listed.scope, listed.task_id)
            if work is None or work.created_at > until:
                continue
            later = list(concurrent_writes.revisions(actor.operation_id, until).filter(work=work).order_by("version"))
            if record and not erased(work.scope) and record.namespace == work.namespace:
                if not later:
                    work.episode_id = _memory_id(load, record.episode_id)
                journal.put_back(actor, work, _with_changes(record.state, later), reason="A snapshot was restored.")
            elif later:
                first = journal.history(work).earliest("version").state
                begun = Progress(goal=first["goal"], status=first["status"])
                journal.put_back(actor, work, _with_changes(begun, later), reason="A snapshot was restored.")
            else:
                work.delete()
                load.count("removed", WORK.name)


def _with_changes(progress: Progress, revisions: Sequence[Revision]) -> Progress:
    state = progress.model_dump(mode="json")
    for revision in revisions:
        before = Revision.objects.filter(work=revision.work_id, version__lt=revision.version).latest("version")
        state = replaying.with_change(state, before, revision)
    return Progress.model_validate(state)


def _rewind_feedback(load: Load, until: datetime) -> None:
    """Deletes newer feedback. What was replaced since, or lost memories to a reset, goes too and is loaded again."""
    if load.has_begun(FEEDBACK):
        return
    snapshot_has = {(one.id, one.created_at, len(one.memories)) for one in load.reader.records(FEEDBACK)}
    rows = Feedback.objects.filter(realm_id=load.actor.project_id, created_at__lte=until)
    current = rows.annotate(memories=Count("subjects")).values_list("id", "created_at", "memories")
    newer = (piece[0] for piece in current.iterator() if piece not in snapshot_has)
    while ids := list(islice(newer, BATCH)):
        load.checkpoint()
        with load.locked_step():
            _, deleted = rows.filter(id__in=ids).delete()
            load.count("removed", FEEDBACK.name, deleted.get(Feedback._meta.label, 0))


def _rewind_handoffs(load: Load, until: datetime) -> None:
    kept = {identity.lineage(record.id) for record in load.reader.records(HANDOFFS)}
    handoffs = Handoff.objects.filter(realm_id=load.actor.project_id, created_at__lte=until)
    with load.locked_step():
        newer = [id_ for id_ in handoffs.values_list("id", flat=True) if identity.lineage(id_) not in kept]
        load.count("removed", HANDOFFS.name, handoffs.filter(id__in=newer).delete()[0])


def _memory_id(load: Load, id_: UUID | None) -> UUID | None:
    return id_ and identity.resolve(load.actor, identity.MEMORIES, [id_])[id_]
