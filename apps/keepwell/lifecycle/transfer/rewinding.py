"""For a restore: takes out the evidence, work, feedback and reviews that are newer than the snapshot."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from uuid import UUID

from django.db.models import Count, Min, QuerySet

from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer import identity, meanwhile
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

Places = set[tuple[int, str]]
"""The position and the id of each message of one conversation."""


def rewind_evidence(load: Load, saved: Reader, *, until: datetime) -> None:
    """`saved` holds the project as it was at `until`. Later writes stay, since nothing could bring them back."""
    _conversations(load, saved, until)
    _documents(load, until)
    _work(load, until)
    _feedback(load, until)
    _handoffs(load, until)


def rewind_reviews(load: Load, *, until: datetime) -> None:
    """Those of held changes. A pending memory's review follows the memory."""
    project_id = load.actor.project_id
    records = load.reader.records(REVIEWS)
    waiting = [one.id for one in records if one.status == Review.Status.OPEN and one.action != "create"]
    with load.turn():
        ids = identity.resolve(load.actor, identity.REVIEWS, waiting).values()
        changes = Review.objects.filter(realm_id=project_id).exclude(action="create")
        LedgerWrite(load.actor, project_id).withdraw(changes.filter(created_at__lte=until).exclude(id__in=ids))
        memories = Memory.objects.filter(CURRENT, realm_id=project_id).exclude(standing=Standing.DELETED)
        for review in changes.filter(id__in=ids):
            if memory := memories.filter(id=review.memory_id).first():
                review.reopen()
                review.memory_version = memory.version
                review.save()


def _conversations(load: Load, saved: Reader, until: datetime) -> None:
    then = {(one.scope, one.namespace, one.id): one for one in load.reader.records(CONVERSATIONS)}
    places_then = _places(load.reader)
    places_saved = _places(saved)
    for thread in Conversation.objects.filter(realm_id=load.actor.project_id, created_at__lte=until).iterator():
        key = (thread.scope, thread.namespace, thread.name)
        record = then.get(key)
        newer = places_saved[key] - places_then[key]
        state = conversations.state_of(load, record) if record else {}
        if record and not newer and all(getattr(thread, name) == value for name, value in state.items()):
            continue
        load.checkpoint()
        with load.turn() as erased:
            transcript.lock_scope(thread.scope_digest)
            if current := Conversation.objects.filter(id=thread.id).first():
                _remove_messages(load, current, newer)
                _set_back(load, current, None if erased(thread.scope) else record, places_then[key])


def _places(archive: Reader) -> defaultdict[object, Places]:
    places = defaultdict[object, Places](set)
    for one in archive.records(MESSAGES):
        places[one.scope, one.namespace, one.conversation_id].add((one.position, one.id))
    return places


def _remove_messages(load: Load, thread: Conversation, places: Places) -> None:
    marks = Mark.objects.filter(thread=thread)
    positions = [position for position, id_ in marks.values_list("position", "id") if (position, id_) in places]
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


def _set_back(load: Load, thread: Conversation, record: ConversationRecord | None, places_then: Places) -> None:
    """A conversation that has gone on meanwhile keeps its length, so that those messages stay in their places."""
    rows = Conversation.objects.filter(id=thread.id)
    has_gone_on = not places_then.issuperset(Mark.objects.filter(thread=thread).values_list("position", "id"))
    if not (record or has_gone_on):
        rows.delete()
        load.count("removed", CONVERSATIONS.name)
        return
    state: JsonObject = {"summary": None, "summed_up_to": 0, "summary_omits": []}
    if record:
        state = conversations.state_of(load, record) | {"created_at": record.created_at}
    if has_gone_on:
        state |= {"length": max(thread.length, state.get("length", 0)), "updated_at": thread.updated_at}
    rows.update(**state)
    conversations.note_ending(thread)


def _documents(load: Load, until: datetime) -> None:
    retired = {identity.lineage(one.version_id): one.retired_at for one in load.reader.records(DOCUMENTS)}
    for document_id in list(Document.objects.filter(realm_id=load.actor.project_id).values_list("id", flat=True)):
        with _versions(load, document_id) as published:
            earlier = published.filter(published_at__lte=until)
            replaced_at = published.filter(published_at__gt=until).aggregate(at=Min("published_at"))["at"]
            newer = [one for one in earlier if identity.lineage(one.version_id) not in retired]
            lifecycle.remove(load.actor.workspace_id, newer)
            load.count("removed", DOCUMENTS.name, len(newer))
            # The current version is the one to retire, if any is, and that must come before another takes its place.
            for version in earlier.order_by("-retired_at"):
                if version.retired_at != (at := retired[identity.lineage(version.version_id)] or replaced_at):
                    published.filter(version_id=version.version_id).update(retired_at=at)


@contextmanager
def _versions(load: Load, document_id: int) -> Iterator[QuerySet[Version]]:
    load.checkpoint()
    with load.turn():
        list(Document.objects.filter(id=document_id).select_for_update())
        yield Version.objects.filter(document_id=document_id).exclude(published_at=None).defer("content")


def _work(load: Load, until: datetime) -> None:
    """What the snapshot has gets a new revision, so its history stays. Changes made meanwhile go on top of it."""
    actor = load.actor
    then = {journal.work_id(actor, one.scope, one.task_id or ""): one for one in load.reader.records(WORK)}
    for listed in Work.objects.filter(realm_id=actor.project_id, created_at__lte=until).iterator():
        if (record := then.get(listed.id)) and record.state.model_dump(mode="json") == listed.state:
            continue
        with load.turn() as erased:
            work = journal.locked(actor, listed.scope, listed.task_id)
            if work is None or work.created_at > until:
                continue
            later = list(meanwhile.revisions(actor.operation_id, until).filter(work=work).order_by("version"))
            if record and not erased(work.scope) and record.namespace == work.namespace:
                work.episode_id = work.episode_id if later else _memory_id(load, record.episode_id)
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
