"""Writes a document: the request stores the file, and a worker converts, embeds and publishes it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated
from uuid import uuid4

from django.db import transaction
from pydantic import Field

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core import limits
from keepwell.core.actor import Actor, Origin
from keepwell.core.decoding import Unreadable, sample_of
from keepwell.core.errors import Conflict, Invalid
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import DEFAULT_NAMESPACE, Count, JsonObject, Scoped
from keepwell.operations import control
from keepwell.operations.long_job_lock import long_job
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job
from keepwell.operations.webhook_outbox import Event, EventType, emit
from keepwell.store.policy import evidence
from keepwell.writing.documents import chunking, conversion, lifecycle, originals, projection, selectors
from keepwell.writing.documents.formats.base import PAGE_BREAK, Hints
from keepwell.writing.documents.models import CURRENT, Document, Version
from keepwell.writing.documents.statements import most_useful, statements
from keepwell.writing.documents.uploads import NewDocument, Upload
from keepwell.writing.extraction.facts import Fact
from keepwell.writing.ingestion import facts

PROPOSALS = "document_proposals"
# A file under SMALL_BYTES may run for GRACE_SECONDS beside a long job, before it has to wait for the long job lock.
SMALL_BYTES = 100_000
GRACE_SECONDS = 5


class Proposing(Scoped):
    limit: Annotated[Count, Field(ge=1, le=limits.BATCH)] = 20
    """The most memories to propose."""
    start: Annotated[Count, Field(ge=0)] = 0
    end: Annotated[Count, Field(ge=1)] | None = None
    """With `start`, the part of the text to propose from, as a search result's source gives it."""


def put_document(actor: Actor, name: str, new: NewDocument, file: Upload | None) -> Operation:
    namespace = new.namespace or _namespace_of(actor, new.scope, name)
    scope = evidence.scope_for_evidence(actor, new.scope, namespace)
    redactor = evidence.redactor_for(actor, scope, namespace)
    if file is not None and new.text is None:
        hints = Hints(redactor.text(file.filename), file.media_type, new.format, new.encoding)
    elif file is None and new.text is not None:
        file = Upload(new.text.encode())
        hints = Hints(format=new.format or "markdown", encoding="utf_8")
    else:
        raise Invalid.field("text", "send either this or a multipart `file`")
    version = Version(
        **scope_columns(actor.realm_of(scope), scope),
        operation_id=uuid4(),
        document_name=name,
        namespace=namespace,
        title=redactor.text(new.title or ""),
        metadata=redactor.json(new.metadata or {}),
        hints=vars(hints),
        size=len(file.data),
        sha256=file.sha256,
        redactions=dict(redactor.found),
    )
    path = originals.path_of(actor.workspace_id, version)
    kept = None
    try:
        originals.save(path, file.data)
        with transaction.atomic():
            received = lifecycle.receive(version)
            charges.require(actor, {Meter.DOCUMENT_PAGES: int(received is version)})
            operation = control.start(
                actor,
                operation_id=version.operation_id,
                kind=lifecycle.KIND,
                scope=scope,
                payload={"version_id": str(received.version_id), "personal": redactor.personal},
                redactions=received.redactions,
            )
        kept = received
    finally:
        if kept is not version:
            originals.remove([path])
    return operation


def process(job: Job) -> Commit:
    version = _version_of(job)
    if version.published_at:
        return lambda: _summary(version) | {"outcome": "unchanged", "embedded": 0, "retired": [], "sample": None}
    is_small = version.size < SMALL_BYTES and job.progress is None
    try:
        with long_job(job, grace=GRACE_SECONDS if is_small else 0) as checkpoint:
            if not version.format:
                _convert(job, version, checkpoint)
            cost = {Meter.DOCUMENT_PAGES: charges.pages_in(version.content, version.pages)}
            charges.require(job.actor, cost)
            _embed(job, version, checkpoint)
    except Unreadable:
        with _step(job, version):
            lifecycle.remove(job.actor.workspace_id, [version])
        raise

    def commit() -> JsonObject:
        _lock(version)
        retired = [str(memory_id) for memory_id in lifecycle.publish(job.actor, version)]
        charges.spend(job.actor, cost)
        if not version.retired_at:
            data = {"version_id": str(version.version_id), "operation_id": str(job.operation_id)}
            emit(version.realm_id, Event(EventType.DOCUMENT_INDEXED, data, version.scope))
        outcome = "superseded" if version.retired_at else "stored"
        sample = sample_of(version.content) if version.encoding else None
        return _summary(version) | {"outcome": outcome, "retired": retired, "sample": sample}

    return commit


def propose_memories(actor: Actor, name: str, asked: Proposing) -> Operation:
    version = selectors.get_version(actor, asked.scope, name)
    evidence.scope_for_evidence(actor, asked.scope, version.namespace)
    actor.require_own(version.scope)
    if not version.published_at:
        raise Conflict("This document is still being read; wait for its operation.", code="document_pending")
    charges.require(actor, {Meter.WRITES: 1, Meter.STORED_MEMORIES: 1})
    payload = {"version_id": str(version.version_id), **asked.model_dump(include={"limit", "start", "end"})}
    return control.start(actor, kind=PROPOSALS, scope=version.scope, payload=payload)


def propose(job: Job) -> Commit:
    version = _version_of(job)
    start = job.payload["start"]
    end = job.payload["end"] or len(version.content)
    within = (
        statement for statement in statements(version.content, version.format) if start <= statement.span.start < end
    )
    found = list({statement.text: statement for statement in within}.values())
    fields = {"timestamp": version.created_at, "namespace": version.namespace, "metadata": version.metadata}
    sourced = []
    for statement in most_useful(found, job.payload["limit"]):
        fact = Fact(statement.text, (), origin=Origin.EXTERNAL)
        sourced.append(facts.SourcedFact(fact, [selectors.source_of(version, statement.span)], fields))
    proposals = facts.propose(job.actor, version.scope, sourced, [], checkpoint=job.checkpoint)

    def commit() -> JsonObject:
        _lock(version)
        if not Version.objects.filter(CURRENT, version_id=version.version_id).exists():
            raise Conflict("The document was replaced meanwhile; ask again.", code="document_replaced")
        summary = {"document_id": version.document_name, "version": version.number}
        report = proposals.commit()
        new = len(report["added"]) + len(report["held"])
        charges.spend(job.actor, {Meter.WRITES: new + len(report["merged"]), Meter.STORED_MEMORIES: new})
        return summary | {"omitted": len(found) - len(sourced)} | report

    return commit


def _namespace_of(actor: Actor, named: Scope, name: str) -> str:
    scope = actor.scope_to_write(named)
    document = Document.objects.filter(scope_digest=scope.digest(actor.realm_of(scope)), name=name).first()
    return document.namespace if document else DEFAULT_NAMESPACE


def _convert(job: Job, version: Version, checkpoint: Callable[[], None]) -> None:
    job.report("converting", 0, 1)
    data = originals.read(originals.path_of(job.actor.workspace_id, version))
    hints = Hints(**version.hints)
    personal = job.payload["personal"]
    converted, found = conversion.convert(data, hints, personal=personal, checkpoint=checkpoint)
    version.format = converted.format
    version.encoding = converted.encoding or ""
    version.content = converted.text
    version.pages = converted.text.count(PAGE_BREAK) + 1 if converted.format == "pdf" else None
    version.redactions = dict(Counter(version.redactions) + Counter(found))
    with _step(job, version):
        version.save(update_fields=["format", "encoding", "content", "pages", "redactions"])
        job.claim.update(redactions=version.redactions)


def _embed(job: Job, version: Version, checkpoint: Callable[[], None]) -> None:
    """Embeds the chunks that are not stored yet. No search sees them until the version is published."""
    spans = chunking.chunks(version.content, version.format)
    job.report("embedding", version.chunk_count, len(spans))
    for batch in projection.batches(version, spans[version.chunk_count :], checkpoint=checkpoint):
        with _step(job, version):
            batch.store()
            version.chunk_count += len(batch.chunks)
            version.embedded += batch.embedded
            version.save(update_fields=["chunk_count", "embedded"])
            job.report("embedding", version.chunk_count, len(spans))


def _summary(version: Version) -> JsonObject:
    summary = {"document_id": version.document_name, "version": version.number, "format": version.format}
    summary |= {"encoding": version.encoding or None, "chunks": version.chunk_count, "embedded": version.embedded}
    if version.pages:
        blank = [number for number, page in enumerate(version.content.split(PAGE_BREAK), 1) if not page]
        return summary | {"pages": version.pages, "pages_without_text": blank}
    return summary


def _version_of(job: Job) -> Version:
    version = Version.objects.filter(realm_id__in=job.actor.realms, version_id=job.payload["version_id"]).first()
    if version is None:
        raise _document_gone()
    return version


@contextmanager
def _step(job: Job, version: Version) -> Iterator[None]:
    with job.step():
        _lock(version)
        yield


def _lock(version: Version) -> None:
    if not projection.lock(version):
        raise _document_gone()


def _document_gone() -> Conflict:
    return Conflict("This upload is no longer kept: it was deleted, or could not be read.", code="document_gone")
