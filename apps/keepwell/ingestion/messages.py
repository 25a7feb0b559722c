"""A write of messages: stored in the request, then made searchable and turned into memories by a worker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal
from uuid import uuid4

from django.db import transaction

from keepwell.conversations import transcript
from keepwell.conversations.chat import ChatMessage, NewMessages
from keepwell.conversations.models import Message
from keepwell.conversations.selectors import source_of
from keepwell.core.actor import Actor, Origin
from keepwell.core.scope import Scope
from keepwell.core.shapes import DEFAULT_NAMESPACE
from keepwell.extraction.facts import Extraction, Extractor, Fact, Turn
from keepwell.extraction.llm import LlmExtractor
from keepwell.extraction.local import get_extractor
from keepwell.ingestion import facts
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job, handles
from keepwell.passages import index
from keepwell.policy import evidence
from keepwell.policy.redaction import Redactor
from keepwell.projects.llm import llm_for

KIND = "messages"
CONTEXT_MESSAGES = 6
_FACTS_EACH_TURN = 100_000
_ROLES: dict[str, Literal["user", "assistant"]] = {"user": "user", "assistant": "assistant"}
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
    messages, summary = list(stored.order_by("position")), job.payload["summary"]
    # Searchable now, even if extraction fails.
    passages = index.embed(map(transcript.searchable, messages), checkpoint=job.checkpoint)
    worded = transcript.dated(messages)
    with job.step():
        index.store(passages)
        transcript.mark_indexed(worded)
    if not job.payload["infer"]:
        return lambda: summary | {"outcome": "not_inferred"}

    context = transcript.before(messages[0], count=CONTEXT_MESSAGES) if messages else []
    turns = [_turn(one, fresh=False) for one in context] + [_turn(one, fresh=True) for one in messages]
    extractor = _extractor(job.actor)
    found = extractor.extract(turns, checkpoint=job.checkpoint) if messages else Extraction()
    sourced = [_sourced(fact, context + messages, number) for number, fact in enumerate(found.facts)]
    scope = _owner(job.actor, messages[0].scope) if messages else Scope()
    proposals = facts.propose(job.actor, scope, sourced, found.rejected, checkpoint=job.checkpoint)
    tokens = {"input": found.input_tokens, "output": found.output_tokens}
    return lambda: summary | {"extractor": extractor.name, "tokens": tokens} | proposals.commit()


def _extractor(actor: Actor) -> Extractor:
    llm = llm_for(actor)
    return LlmExtractor(llm.chat, llm.instructions) if llm else get_extractor()


def _turn(message: Message, *, fresh: bool) -> Turn:
    said_at = transcript.local_time(message)
    if message.origin == Origin.EXTERNAL:
        return Turn("tool", message.text, said_at, message.name, fresh)
    spoken = ChatMessage.model_validate(message.body).spoken
    return Turn(_ROLES.get(message.role, "system"), spoken, said_at, message.name, fresh)


def _owner(actor: Actor, scope: Scope) -> Scope:
    """What is learnt about a user outlasts the run in which they said it."""
    return actor.stamp(replace(scope, run_id="")) if scope.user_id else scope


def _sourced(fact: Fact, messages: Sequence[Message], number: int) -> facts.Sourced:
    cited = [messages[turn] for turn in fact.turns]
    last = cited[-1]
    sources = [source_of(one) | ({"run_id": one.run_id} if one.run_id else {}) for one in reversed(cited)]
    fields = {"timestamp": transcript.local_time(last), "namespace": last.namespace, "metadata": last.metadata}
    return facts.Sourced(fact, sources, fields, turn=last.row * _FACTS_EACH_TURN + number % _FACTS_EACH_TURN)


def _redacted(message: ChatMessage, redactor: Redactor) -> ChatMessage:
    worded = {name: getattr(message, name) for name in message.model_fields_set - _OPAQUE}
    return message.model_copy(update=redactor.json(worded))
