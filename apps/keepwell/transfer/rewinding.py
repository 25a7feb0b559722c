"""For a restore: takes out the evidence, work, feedback and reviews that are newer than the snapshot."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from uuid import UUID

from django.db.models import Count, QuerySet

from keepwell.conversations import removal, transcript
from keepwell.conversations.models import Conversation, Mark, Message
from keepwell.documents import lifecycle
from keepwell.documents.models import Document, Version
from keepwell.feedback.models import Feedback
from keepwell.memories.models import CURRENT, Memory
from keepwell.memories.state import Standing
from keepwell.policy.acts import Act
from keepwell.policy.models import Review
from keepwell.transfer import identity
from keepwell.transfer.loading import conversations
from keepwell.transfer.loading.load import BATCH, Load
from keepwell.transfer.records import CONVERSATIONS, DOCUMENTS, FEEDBACK, HANDOFFS, MESSAGES, REVIEWS, WORK
from keepwell.work import journal
from keepwell.work.models import Handoff, Work


def rewind_evidence(load: Load, *, until: datetime) -> None:
    """What changed after `until` stays: these stores have no ledger, and only what is older has been saved."""
    _conversations(load, until)
    _documents(load, until)
    _work(load, until)
    _feedback(load, until)
    _handoffs(load, until)


def rewind_reviews(load: Load) -> None:
    """Those of held changes. A pending memory's review follows the memory."""
    project_id, records = load.actor.project_id, load.reader.records(REVIEWS)
    waiting = [one.id for one in records if one.status == Review.Status.OPEN and one.action != "create"]
    with load.turn():
        ids = identity.resolve(load.actor, identity.REVIEWS, waiting).values()
        changes = Review.objects.filter(realm_id=project_id).exclude(action="create")
        Act(load.actor, project_id).withdraw(changes.exclude(id__in=ids))
        memories = Memory.objects.filter(CURRENT, realm_id=project_id).exclude(standing=Standing.DELETED)
        for review in changes.filter(id__in=ids):
            if memory := memories.filter(id=review.memory_id).first():
                review.reopen()
                review.memory_version = memory.version
                review.save()


def _conversations(load: Load, until: datetime) -> None:
    project_id = load.actor.project_id
    then = {(one.scope, one.namespace, one.id): one for one in load.reader.records(CONVERSATIONS)}
    places = defaultdict[object, set[tuple[int, str]]](set)
    for one in load.reader.records(MESSAGES):
        places[one.scope, one.namespace, one.conversation_id].add((one.position, one.id))
    threads = Conversation.objects.filter(realm_id=project_id, updated_at__lte=until)
    for thread in threads.iterator():
        record, rows = then.get(key := (thread.scope, thread.namespace, thread.name)), threads.filter(id=thread.id)
        marks = Mark.objects.filter(thread=thread)
        newer = [
            position for position, id_ in marks.values_list("position", "id") if (position, id_) not in places[key]
        ]
        state = conversations.state_of(load, record) if record else {}
        if record and not newer and all(getattr(thread, name) == value for name, value in state.items()):
            continue
        load.checkpoint()
        with load.turn() as erased:
            transcript.lock_scope(thread.scope_digest)
            if not rows.exists():
                continue
            keys = removal.remove_rows(Message.objects.filter(thread=thread, position__in=newer))
            marks.filter(position__in=newer).delete()
            removal.remove_unused_passages(keys)
            load.count("removed", MESSAGES.name, len(keys))
            if record and not erased(thread.scope):
                rows.update(created_at=record.created_at, **state)
                conversations.note_ending(thread)
            else:
                rows.delete()
                load.count("removed", CONVERSATIONS.name)


def _documents(load: Load, until: datetime) -> None:
    retired = {identity.lineage(one.version_id): one.retired_at for one in load.reader.records(DOCUMENTS)}
    for document_id in list(Document.objects.filter(realm_id=load.actor.project_id).values_list("id", flat=True)):
        with _versions(load, document_id) as published:
            if published.filter(published_at__gt=until).exists():
                continue
            newer = [one for one in published if identity.lineage(one.version_id) not in retired]
            lifecycle.remove(load.actor.workspace_id, newer)
            load.count("removed", DOCUMENTS.name, len(newer))
            # The current version is the one to retire, if any is, and that must come before another takes its place.
            for version in published.order_by("-retired_at"):
                if version.retired_at != (at := retired[identity.lineage(version.version_id)]):
                    published.filter(version_id=version.version_id).update(retired_at=at)


@contextmanager
def _versions(load: Load, document_id: int) -> Iterator[QuerySet[Version]]:
    load.checkpoint()
    with load.turn():
        list(Document.objects.filter(id=document_id).select_for_update())
        yield Version.objects.filter(document_id=document_id).exclude(published_at=None).defer("content")


def _work(load: Load, until: datetime) -> None:
    """What the snapshot has gets a new revision, so its history stays."""
    actor = load.actor
    then = {journal.work_id(actor, one.scope, one.task_id or ""): one for one in load.reader.records(WORK)}
    for listed in Work.objects.filter(realm_id=actor.project_id, updated_at__lte=until).iterator():
        if (record := then.get(listed.id)) and record.state.model_dump(mode="json") == listed.state:
            continue
        with load.turn() as erased:
            work = journal.locked(actor, listed.scope, listed.task_id)
            if work is None or work.updated_at > until:
                continue
            if record is None or erased(work.scope) or record.namespace != work.namespace:
                work.delete()
                load.count("removed", WORK.name)
            else:
                work.episode_id = _memory_id(load, record.episode_id)
                journal.put_back(actor, work, record.state, reason="A snapshot was restored.")


def _feedback(load: Load, until: datetime) -> None:
    """A piece that was replaced since, or has lost memories to a reset, goes too, and is loaded again."""
    if load.begun(FEEDBACK):
        return
    then = {(one.id, one.created_at, len(one.memories)) for one in load.reader.records(FEEDBACK)}
    rows = Feedback.objects.filter(realm_id=load.actor.project_id, created_at__lte=until)
    now = rows.annotate(memories=Count("subjects")).values_list("id", "created_at", "memories")
    newer = (piece[0] for piece in now.iterator() if piece not in then)
    while ids := list(islice(newer, BATCH)):
        load.checkpoint()
        with load.turn():
            load.count("removed", FEEDBACK.name, rows.filter(id__in=ids).delete()[1].get(Feedback._meta.label, 0))


def _handoffs(load: Load, until: datetime) -> None:
    kept = {identity.lineage(record.id) for record in load.reader.records(HANDOFFS)}
    handoffs = Handoff.objects.filter(realm_id=load.actor.project_id, created_at__lte=until)
    with load.turn():
        newer = [id_ for id_ in handoffs.values_list("id", flat=True) if identity.lineage(id_) not in kept]
        load.count("removed", HANDOFFS.name, handoffs.filter(id__in=newer).delete()[0])


def _memory_id(load: Load, id_: UUID | None) -> UUID | None:
    return id_ and identity.resolve(load.actor, identity.MEMORIES, [id_])[id_]
