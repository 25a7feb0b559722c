"""A write of messages: stored in the request, then made searchable by a worker."""

from uuid import uuid4

from django.db import transaction

from keepwell.conversations import transcript
from keepwell.conversations.chat import ChatMessage, NewMessages
from keepwell.conversations.models import Message
from keepwell.core.actor import Actor
from keepwell.core.shapes import DEFAULT_NAMESPACE, JsonObject
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job, handles
from keepwell.passages import index
from keepwell.policy import evidence
from keepwell.policy.redaction import Redactor

KIND = "messages"
_OPAQUE = {"role", "id", "name", "timestamp", "tool_call_id"}


def add_messages(actor: Actor, new: NewMessages) -> Operation:
    namespace = new.namespace or DEFAULT_NAMESPACE
    scope = evidence.scope_for_evidence(actor, new.scope, namespace)
    redactor = evidence.redactor_for(actor, scope, namespace)
    clean = {"messages": [_redacted(one, redactor) for one in new.messages], "metadata": redactor.json(new.metadata)}
    operation_id = uuid4()
    with transaction.atomic():
        conversation, added = transcript.append(actor, scope, new.model_copy(update=clean), operation_id=operation_id)
        summary = {"conversation_id": conversation.name, "stored": len(added), "known": len(new.messages) - len(added)}
        return control.start(
            actor,
            operation_id=operation_id,
            kind=KIND,
            scope=scope,
            payload={"summary": summary, "infer": new.infer},
            redactions=redactor.found,
        )


@handles(KIND)
def process(job: Job) -> Commit:
    stored = Message.objects.filter(realm_id__in=job.actor.realms, operation_id=job.operation_id)
    passages = index.embed(map(transcript.searchable, stored.order_by("position")), checkpoint=job.checkpoint)

    def commit() -> JsonObject:
        index.store(passages)
        return dict(job.payload["summary"])

    return commit


def _redacted(message: ChatMessage, redactor: Redactor) -> ChatMessage:
    worded = {name: getattr(message, name) for name in message.model_fields_set - _OPAQUE}
    return message.model_copy(update=redactor.json(worded))
