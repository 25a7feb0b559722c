"""Removes messages, on request or when the project's time for keeping them is up."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.timezone import now

from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.core.sql import sql
from keepwell.operations.models import OPEN, Operation
from keepwell.store.passages.models import Passage
from keepwell.store.policy import evidence
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.projects.settings import Settings
from keepwell.writing.conversations import selectors, transcript
from keepwell.writing.conversations.models import Conversation, Message

# The messages of a failed extraction are kept this long for a retry, even if the project keeps no transcripts.
RETRY_WITHIN = timedelta(days=1)
_BATCH = 2000


@transaction.atomic
def delete_conversation(actor: Actor, name: str, address: selectors.Address) -> int:
    """Deletes a conversation, and returns how many messages it held. Their pending jobs then store nothing."""
    conversation = selectors.get_conversation(actor, name, address)
    evidence.scope_for_evidence(actor, conversation.scope, conversation.namespace)
    transcript.lock_scope(conversation.scope_digest)
    messages = Message.objects.filter(thread=conversation)
    _remove_rejected_facts(messages)
    keys = remove_rows(messages)
    Conversation.objects.filter(id=conversation.id).delete()
    remove_unused_passages(keys)
    log.record(actor, "conversation.deleted", messages=len(keys))
    return len(keys)


@transaction.atomic
def delete_message(actor: Actor, name: str, message_id: str, address: selectors.Address) -> None:
    conversation = selectors.get_conversation(actor, name, address)
    evidence.scope_for_evidence(actor, conversation.scope, conversation.namespace)
    message = Message.objects.filter(thread=conversation, id=message_id)
    if not message.exists():
        raise NotFound("This conversation has no such message.")
    _remove_rejected_facts(message)
    forget(conversation.scope_digest, message)
    log.record(actor, "message.deleted")


def _remove_rejected_facts(messages: QuerySet[Message]) -> None:
    """Removes all the rejected facts from these messages' operations, since a result does not say which is whose."""
    quoting = Operation.objects.filter(id__in=messages.values("operation_id"), result__rejected__0__isnull=False)
    for operation in quoting.only("result"):
        result = operation.result or {}
        result["rejected"] = [{"removed": True} for _ in result["rejected"]]
        operation.save(update_fields=["result"])


def remove_rows(messages: QuerySet[Message]) -> list[UUID]:
    """Deletes messages, and returns their keys for `remove_unused_passages`. The caller holds the scope's lock."""
    keys = list(messages.values_list("passage_key", flat=True))
    messages.delete()
    return keys


def remove_unused_passages(keys: Sequence[UUID]) -> None:
    """Deletes the passages that no message uses any more. Equal texts in one scope share their passages."""
    if keys:
        used = Message.objects.filter(passage_key=OuterRef("key"))
        Passage.objects.filter(sql("key = ANY(%s)", list(set(keys))).condition, ~Exists(used)).delete()


@transaction.atomic
def forget(scope_digest: UUID, messages: QuerySet[Message]) -> None:
    """Deletes messages and any summary made from them. Their marks stay, so a resent transcript is recognised."""
    transcript.lock_scope(scope_digest)
    summed_up = messages.filter(
        thread_id=OuterRef("id"), position__lt=OuterRef("summed_up_to"), position__gte=OuterRef("opening")
    )
    threads = Conversation.objects.filter(id__in=messages.values("thread_id"), summary__isnull=False)
    threads.filter(Exists(summed_up)).update(summary=None, summed_up_to=0, summary_omits=[])
    remove_unused_passages(remove_rows(messages))


def forget_old_messages(workspace_id: UUID) -> None:
    for project in Project.objects.filter(workspace_id=workspace_id, settings__has_key="transcript_days"):
        days = Settings.model_validate(project.settings).transcript_days
        if days is not None:
            _forget_older(project.id, timedelta(days=days))


def _forget_older(project_id: UUID, age: timedelta) -> None:
    retryable = ~Q(status=Operation.Status.SUCCEEDED) & Q(finished_at__gt=now() - RETRY_WITHIN)
    still_needed_by = Operation.objects.filter(Q(status__in=OPEN) | retryable, id=OuterRef("operation_id"))
    due = Message.objects.filter(~Exists(still_needed_by), realm_id=project_id, created_at__lte=now() - age)
    while batch := list(due.order_by("created_at").values_list("scope_digest", "row")[:_BATCH]):
        scopes: dict[UUID, list[int]] = {}
        for scope_digest, row in batch:
            scopes.setdefault(scope_digest, []).append(row)
        for scope_digest, rows in scopes.items():
            forget(scope_digest, Message.objects.filter(row__in=rows))
