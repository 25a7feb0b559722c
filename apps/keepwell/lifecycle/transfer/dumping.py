"""Converts a project's rows into an archive's records. Call it inside one repeatable-read transaction."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Exists, Model, OuterRef, QuerySet

from keepwell.core import storage
from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer import records
from keepwell.lifecycle.transfer.archive import Writer, line_of
from keepwell.lifecycle.transfer.records import Part, Record
from keepwell.store.memories.chain import Payload
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages.models import Space
from keepwell.store.policy.models import Review, RuleSetVersion
from keepwell.workspaces.projects.models import LlmChoice, Project
from keepwell.writing.consolidation import lookup_keys, observing, themes, topics
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.models import Theme
from keepwell.writing.conversations import transcript
from keepwell.writing.conversations.models import Conversation, Mark, Message
from keepwell.writing.documents import originals
from keepwell.writing.documents.models import Version
from keepwell.writing.feedback.models import Feedback
from keepwell.writing.feedback.records import id_of
from keepwell.writing.work.models import Handoff, Revision, Work

M = TypeVar("M", bound=Model)

_BATCH = 200
# A message can be megabytes long.
_MESSAGES_AT_ONCE = 20


@dataclass(frozen=True)
class Selection:
    actor: Actor
    ids: Scope
    """The ids that every selected record carries. With no ids, the whole project is selected."""
    with_workspace: bool = False

    def of(self, model: type[M]) -> QuerySet[M]:
        return model._default_manager.filter(realm_id__in=self.realms, **self.ids.ids)

    @property
    def realms(self) -> tuple[UUID, ...]:
        return self.actor.realms if self.with_workspace else (self.actor.project_id,)


def dump(selection: Selection, writer: Writer, report: Callable[[str, int, int], None]) -> None:
    def add(part: Part[Any], rows: QuerySet[M], record: Callable[[M], JsonObject], batch: int = _BATCH) -> None:
        def lines() -> Iterator[bytes]:
            total = rows.count()
            for done, row in enumerate(rows.iterator(chunk_size=batch)):
                if done % _BATCH == 0:
                    report(part.name, done, total)
                yield line_of(record(row))

        writer.add(part, lines())

    of = selection.of
    project_id = selection.actor.project_id
    whole = not selection.ids.ids
    # Files are outside the transaction, so they are copied first. One that is deleted meanwhile costs another attempt.
    versions = of(Version).exclude(published_at=None).order_by("document_id", "number")
    for version in versions.only("realm_id").iterator():
        with storage.opened(originals.path_of(selection.actor.workspace_id, version)) as file:
            writer.add_original(version.version_id, file)
    add(records.DOCUMENTS, versions, _document, batch=1)

    projects = Project.objects.filter(id=project_id)
    rules = RuleSetVersion.objects.filter(realm_id=project_id).order_by("version")
    add(records.SETTINGS, projects if whole else projects.none(), _settings)
    add(records.RULES, rules if whole else rules.none(), lambda row: _fields(row, records.RulesRecord))

    memories = of(Memory).filter(CURRENT)
    present = memories.exclude(standing=Standing.DELETED).order_by("created_at", "id")
    add(records.MEMORIES, present, lambda row: _memory(State.model_validate(row)))
    entries = Entry.objects.filter(realm_id__in=selection.realms, payload__isnull=False)
    entries = entries.filter(Exists(memories.filter(id=OuterRef("memory_id"))))
    add(records.LEDGER, entries.order_by("realm_id", "number"), _entry)
    add(records.REVIEWS, of(Review).order_by("created_at", "id"), _review)
    add(records.THEMES, of(Theme).order_by("id"), _theme)
    feedback = of(Feedback).prefetch_related("subjects").order_by("created_at", "id")
    add(records.FEEDBACK, feedback, partial(_feedback, selection.actor, dict(Space.objects.values_list("id", "model"))))

    add(records.CONVERSATIONS, of(Conversation).order_by("id"), _conversation)
    writer.add(records.MESSAGES, map(line_of, _messages(selection, report)))
    revisions = Revision.objects.filter(work__in=of(Work)).select_related("work").order_by("work_id", "version")
    add(records.WORK, revisions, _revision)
    handoffs = of(Handoff) if selection.actor.has_record else Handoff.objects.none()
    add(records.HANDOFFS, handoffs.order_by("created_at", "id"), lambda row: _fields(row, records.HandoffRecord))


def _fields(row: Any, shape: type[Record], **others: object) -> JsonObject:
    """Returns the shape's fields, in its order. Those not given are the row's attributes of the same name."""
    if "user_id" in shape.model_fields:
        others = _owner(row.scope) | others
    return {name: others[name] if name in others else getattr(row, name) for name in shape.model_fields}


def _owner(scope: Scope) -> dict[str, object]:
    return {name: value or None for name, value in vars(scope).items()}


def _settings(project: Project) -> JsonObject:
    choice = LlmChoice.objects.filter(project=project).first()
    # A project's own endpoint and its key are not exported. The LLM is then exported as disabled, so that text which
    # was kept from the server's LLM does not start going there.
    llm = choice and {"enabled": choice.enabled and not choice.url, "instructions": choice.instructions}
    return {"settings": project.settings, "llm": llm}


def _memory(state: State) -> JsonObject:
    fields = _fields(state, records.MemoryRecord, key=state.key or None)
    return {name: value for name, value in fields.items() if value is not None}


def _entry(entry: Entry) -> JsonObject:
    payload = Payload.model_validate_json(entry.payload or "")
    by = {"role": entry.role, "key_id": entry.key_id, "operation_id": entry.operation_id}
    known = {"recorded_at": entry.recorded_at, "action": entry.action, "actor": by, "memory": _memory(payload.state)}
    return _fields(payload, records.EntryRecord, **known)


def _theme(theme: Theme) -> JsonObject:
    """Returns a theme's record. Its key and fingerprint are valid only in this project, so it says what they mean."""
    scope_namespace = ScopeNamespace(theme.realm_id, theme.scope, theme.namespace)
    stems = (stem for state in scope_namespace.current(theme.members[: themes.CITED]) for stem in topics.of(state.text))
    return _fields(
        theme,
        records.ThemeRecord,
        stem=next((stem for stem in stems if lookup_keys.topic_key(scope_namespace, stem) == theme.key), None),
        up_to_date=theme.fingerprint == observing.fingerprint_of(observing.evidence_of(scope_namespace, theme.members)),
    )


def _feedback(actor: Actor, embedders: Mapping[int, str], row: Feedback) -> JsonObject:
    """Returns a record of feedback. A space's id is valid only in this workspace, so it names the embedder."""
    subjects = sorted(row.subjects.all(), key=lambda subject: subject.place)
    embedder = row.query and embedders.get(row.query.space_id)
    return _fields(
        row,
        records.FeedbackRecord,
        whole_recall=row.id == id_of(replace(actor, key_id=row.key_id), row.scope, row.recall_id, None),
        memories=[{"id": subject.memory_id, "place": subject.place} for subject in subjects],
        query={"embedder": embedder, "sketch": row.sketch} if embedder else None,
    )


def _conversation(conversation: Conversation) -> JsonObject:
    return _fields(conversation, records.ConversationRecord, id=conversation.name)


def _messages(selection: Selection, report: Callable[[str, int, int], None]) -> Iterator[JsonObject]:
    """Yields a record for each mark, with its message if that is still kept. Both queries have the same order."""
    threads = selection.of(Conversation)
    order = ("thread_id", "position")
    marks = Mark.objects.filter(thread__in=threads).select_related("thread").defer("thread__summary").order_by(*order)
    messages = Message.objects.filter(thread__in=threads).defer("text").order_by(*order).iterator(_MESSAGES_AT_ONCE)
    message = next(messages, None)
    total = marks.count()
    for done, mark in enumerate(marks.iterator(_BATCH)):
        if done % _BATCH == 0:
            report(records.MESSAGES.name, done, total)
        record = _owner(mark.thread.scope) | {"conversation_id": mark.thread.name, "namespace": mark.thread.namespace}
        record |= {"id": mark.id, "position": mark.position, "follows": mark.follows, "turn": mark.turn}
        if message and (message.thread_id, message.position) == (mark.thread_id, mark.position):
            receipt = {"said_at": transcript.local_time(message), "received_at": message.created_at}
            rest = {"operation_id": message.operation_id, "metadata": message.metadata, "hidden_by": message.hidden_by}
            record |= {"message": json.loads(message.body), "receipt": receipt | rest}
            message = next(messages, None)
        yield record


def _document(version: Version) -> JsonObject:
    named = {"id": version.document_name, "version": version.number, "text": version.content}
    return _fields(version, records.DocumentRecord, sent_as=version.hints, encoding=version.encoding or None, **named)


def _review(review: Review) -> JsonObject:
    return _fields(review, records.ReviewRecord, author=review.author or None)


def _revision(revision: Revision) -> JsonObject:
    work = revision.work
    of_work = {"task_id": work.task_id or None, "namespace": work.namespace, "episode_id": work.episode_id}
    own = {name: getattr(revision, name) for name in ("version", "state", "changed", "reason", "actor", "created_at")}
    return _owner(work.scope) | of_work | own | {"author": revision.author or None}
