"""Writes messages: the request stores them, and a worker makes them searchable and extracts memories."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q, QuerySet

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.core.shapes import DEFAULT_NAMESPACE, JsonObject
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job, Postponed
from keepwell.store.passages import index
from keepwell.store.policy import evidence
from keepwell.workspaces.projects.llm import ProjectLlm, llm_for, uses_servers_llm
from keepwell.workspaces.projects.settings import settings_of
from keepwell.writing.conversations import appending, removal, transcript
from keepwell.writing.conversations.chat import SYSTEM_ROLES, NewMessages
from keepwell.writing.conversations.dialogue import Dialogue
from keepwell.writing.conversations.models import Message
from keepwell.writing.conversations.selectors import source_of
from keepwell.writing.extraction.facts import Extraction, Extractor, Fact
from keepwell.writing.extraction.llm import LlmExtractor
from keepwell.writing.extraction.local import get_extractor
from keepwell.writing.ingestion import facts, forgetting, hearing
from keepwell.writing.ingestion.hearing import Heard
from keepwell.writing.ingestion.relays import Relays

KIND = "messages"


def add_messages(
    actor: Actor, new: NewMessages, *, expires_at: datetime | None = None, instructions: str = ""
) -> Operation:
    """Stores messages, and starts the operation that processes them.

    `expires_at` is for the memories drawn from them. An LLM gets `instructions` after the project's own.
    """
    namespace = new.namespace or DEFAULT_NAMESPACE
    scope = evidence.scope_for_evidence(actor, new.scope, namespace)
    redactor = evidence.redactor_for(actor, scope, namespace)
    dialogue = Dialogue.stored(actor.realm_of(scope), scope, namespace, new.conversation_id)
    redacted = [dialogue.redacted(message, redactor) for message in new.messages]
    new = new.model_copy(update={"metadata": redactor.json(new.metadata)})
    operation_id = uuid4()
    terms = {"expires_at": expires_at and expires_at.isoformat(), "instructions": redactor.text(instructions)}
    with transaction.atomic():
        appended = appending.append(actor, scope, new, redacted, operation_id=operation_id)
        if new.infer:
            _require_quota(actor, _stored_by(actor, operation_id).exclude(role__in=SYSTEM_ROLES).count())
        else:
            charges.spend(actor, {Meter.WRITES: appended.stored})
        summary = asdict(appended) | {"known": len(new.messages) - appended.stored}
        return control.start(
            actor,
            operation_id=operation_id,
            kind=KIND,
            scope=scope,
            payload={"summary": summary, "infer": new.infer} | {name: term for name, term in terms.items() if term},
            redactions=redactor.found,
        )


def process(job: Job) -> Commit:
    stored = _stored_by(job.actor, job.operation_id)
    messages = list(stored.order_by("position"))
    summary = job.payload["summary"]
    # What a workspace shares belongs to no project, so no project's setting removes it.
    kept = settings_of(job.actor).transcript_days != 0 or any(message.shared == "workspace" for message in messages)
    said = [message for message in messages if message.role not in SYSTEM_ROLES]
    in_context = hearing.with_context(said)
    heard = None
    try:
        # What is private is hidden before anything becomes searchable.
        heard = hearing.hear(job, in_context, said) if job.payload["infer"] else None
    finally:
        if heard is None:
            hearing.hide_tagged(job, in_context, said)
        if kept:
            _index(job, stored, messages)  # searchable now, even if extraction fails
    store_memories = _extract(job, heard) if heard else lambda: {"outcome": "not_inferred"}

    def commit() -> JsonObject:
        if summary["stored"] and not (stored.exclude(role__in=SYSTEM_ROLES).exists() if said else messages):
            return {**summary, "outcome": "messages_removed"}
        result = {**summary, **store_memories()}
        if messages and not kept:
            removal.forget(messages[0].scope_digest, stored)
        return result

    return commit


def wait_for_earlier_messages(job: Job, scope: Scope) -> None:
    """Postpones the job until the messages that the same user sent before it have been read."""
    started = Operation.objects.filter(id=job.operation_id).values("created_at")
    realm_id = job.actor.realm_of(scope)
    owner = Q(user_id=scope.user_id) if scope.user_id else Q(scope_digest=scope.digest(realm_id))
    unfinished = Operation.objects.filter(owner, realm_id__in=job.actor.realms, kind=KIND, resend_at__isnull=False)
    if unfinished.filter(created_at__lt=started).exists():
        raise Postponed


def _stored_by(actor: Actor, operation_id: UUID) -> QuerySet[Message]:
    return Message.objects.filter(realm_id__in=actor.realms, operation_id=operation_id)


def _require_quota(actor: Actor, messages: int) -> None:
    """Checks the plan's limits. The number of memories and tokens is not known yet, so one of each must fit."""
    if messages:
        tokens = int(uses_servers_llm(actor))
        charges.require(actor, {Meter.EXTRACTED_MESSAGES: messages, Meter.STORED_MEMORIES: 1, Meter.LLM_TOKENS: tokens})


def _index(job: Job, stored: QuerySet[Message], messages: Sequence[Message]) -> None:
    passages = index.embed(map(transcript.searchable, messages), checkpoint=job.checkpoint)
    with_text = transcript.dated(messages)
    if not with_text:
        return
    with job.step():
        # Some may have been deleted while they were being embedded.
        transcript.lock_scope(with_text[0].scope_digest)
        left = set(stored.values_list("passage_key", flat=True))
        index.store([passage for passage in passages if passage.key in left])
        transcript.mark_indexed(with_text)


def _extract(job: Job, heard: Heard) -> Commit:
    messages = heard.fresh
    _require_quota(job.actor, len(messages))  # again, since the jobs ahead of this one may have used up the quota
    if heard.reading.forgets or heard.taken_back:
        wait_for_earlier_messages(job, messages[0].scope)
    requests = forgetting.prepare(heard)
    llm = llm_for(job.actor)
    extractor = _extractor(llm, job.payload.get("instructions", ""))
    found = extractor.extract(heard.reading.turns, checkpoint=job.checkpoint) if messages else Extraction()
    relays = Relays(heard.messages)
    sourced = []
    for number, (fact, news, wanted) in enumerate(found.with_news()):
        one = _sourced(relays.with_true_origin(fact), heard.messages, number, job.payload.get("expires_at"))
        sourced.append(replace(one, news=news, wanted=wanted))
    scope = hearing.owner(job.actor, messages[0].scope) if messages else Scope()
    rejected = [*heard.reading.rejected, *found.rejected]
    proposals = facts.propose(job.actor, scope, sourced, rejected, checkpoint=job.checkpoint)

    def commit() -> JsonObject:
        # Some may have been deleted while they were being read.
        left = set(_stored_by(job.actor, job.operation_id).values_list("id", flat=True))
        report = proposals.without({message.id for message in messages} - left).commit()
        new = len(report["added"]) + len(report["held"])
        charges.spend(job.actor, {Meter.EXTRACTED_MESSAGES: len(messages), Meter.STORED_MEMORIES: new})
        charges.charge(job.actor, {Meter.LLM_TOKENS: found.usage.total if llm and llm.metered else 0})
        report = forgetting.carry_out(job.actor, requests, heard.taken_back, report)
        return {"extractor": extractor.name, "tokens": found.usage.as_json()} | report

    return commit


def _extractor(llm: ProjectLlm | None, instructions: str) -> Extractor:
    return LlmExtractor(llm.chat, f"{llm.instructions}\n{instructions}".strip()) if llm else get_extractor()


def _sourced(fact: Fact, messages: Sequence[Message], number: int, expires_at: str | None) -> facts.SourcedFact:
    cited = [messages[turn] for turn in fact.turns]
    last = cited[-1]
    sources = [
        source_of(message) | ({"run_id": message.run_id} if message.run_id else {}) for message in reversed(cited)
    ]
    fields = {"timestamp": transcript.local_time(last), "namespace": last.namespace, "metadata": last.metadata}
    fields |= {"expires_at": expires_at}
    return facts.SourcedFact(fact, sources, fields, order=hearing.order_of(last, number))
