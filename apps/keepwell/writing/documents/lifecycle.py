"""Receives a version of a document, publishes it in place of the one before, and deletes it."""

import json
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache
from uuid import UUID

from django.db import transaction
from django.db.models.expressions import RawSQL
from django.utils import timezone

from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict, NotFound
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.operations import runner
from keepwell.operations.models import OPEN, Operation
from keepwell.store.actions import document_sources
from keepwell.store.policy import evidence
from keepwell.workspaces.audit import log
from keepwell.writing.documents import originals, projection, selectors
from keepwell.writing.documents.models import CURRENT, Document, Version
from keepwell.writing.documents.statements import statements

KIND = "document"
ABANDONED_AFTER = timedelta(hours=24)
ORPHANED_AFTER = timedelta(hours=1)


def receive(version: Version) -> Version:
    """Numbers and saves a version. If it repeats the latest upload, that one is returned. Call in a transaction."""
    document, _ = Document.objects.select_for_update().get_or_create(
        scope_digest=version.scope_digest,
        name=version.document_name,
        defaults={**scope_columns(version.realm_id, version.scope), "namespace": version.namespace},
    )
    if document.namespace != version.namespace:
        raise Conflict("This id belongs to a document in another namespace.", code="namespace_differs")
    latest = selectors.versions(document).order_by("number").last()
    if latest and latest.published_at and _upload_identity(latest) == _upload_identity(version):
        return latest
    document.uploads += 1
    document.save(update_fields=["uploads"])
    version.document = document
    version.number = document.uploads
    version.save(force_insert=True)
    return version


def publish(actor: Actor, version: Version) -> list[UUID]:
    """Makes a version the current one, unless a later one is, and returns the memories that this retires.

    The caller holds the document's lock.
    """
    now = timezone.now()
    before = selectors.versions(version.document).filter(CURRENT).first()
    outdated = before is not None and before.number > version.number
    if before and not outdated:
        before.retired_at = now
        before.save(update_fields=["retired_at"])
    version.published_at = now
    version.retired_at = now if outdated else None
    version.save(update_fields=["published_at", "retired_at"])
    if before is None or outdated:
        return []
    relocate = _relocator(before, version)
    return document_sources.reconsider(
        actor, version.scope, version.document_name, relocate, reason="Its source was replaced."
    )


@transaction.atomic
def delete(actor: Actor, named: Scope, name: str) -> list[UUID]:
    """Deletes every version of a document, with its file. Returns the memories that this retires."""
    document = selectors.get_document(actor, named, name)
    evidence.scope_for_evidence(actor, named, document.namespace)
    actor.require_own(document.scope)
    # The operations are locked before the document, since a worker takes the locks in that order.
    uploads = Operation.objects.filter(id__in=selectors.versions(document).values("operation_id"), status__in=OPEN)
    runner.end(uploads, Operation.Status.CANCELLED)
    if not Document.objects.filter(id=document.id).select_for_update().exists():
        raise NotFound("There is no such document in this scope.")
    remove(actor.workspace_id, list(selectors.versions(document)))
    log.record(actor, "document.deleted")
    return document_sources.reconsider(
        actor, document.scope, name, lambda _source: None, reason="Its source was deleted."
    )


def remove(workspace_id: UUID, versions: Sequence[Version]) -> None:
    """Deletes versions, and any document that is left with none.

    The files are deleted once the transaction commits. The caller holds the documents' locks.
    """
    paths = [originals.path_of(workspace_id, version) for version in versions]
    projection.drop_chunks(versions)
    # The result of an upload quotes a line of it.
    quoting = Operation.objects.filter(id__in=[version.operation_id for version in versions], result__has_key="sample")
    quoting.update(result=RawSQL("jsonb_set(result, '{sample}', 'null')", []))
    Version.objects.filter(version_id__in=[version.version_id for version in versions]).only("version_id").delete()
    Document.objects.filter(id__in={version.document_id for version in versions}, version=None).delete()
    transaction.on_commit(lambda: originals.remove(paths))


def tidy(workspace_id: UUID) -> None:
    """Removes uploads whose operation stopped and was not retried, and files that nothing owns."""
    now = timezone.now()
    alive = Operation.objects.exclude(finished_at__lt=now - ABANDONED_AFTER)
    unfinished = Version.objects.filter(published_at=None).defer("content")
    for version in list(unfinished.exclude(operation_id__in=alive.filter(kind=KIND).values("id"))):
        with transaction.atomic():
            if projection.lock(version) and not alive.filter(id=version.operation_id).exists():
                remove(workspace_id, [version])
    originals.remove(originals.orphans(workspace_id, before=now - ORPHANED_AFTER))


def _upload_identity(version: Version) -> str:
    return json.dumps([version.sha256, version.title, version.metadata, version.hints], sort_keys=True)


def _relocator(before: Version, after: Version) -> Callable[[JsonObject], JsonObject | None]:
    """Returns a function that finds a cited sentence in the new version. The texts are read only if it is called."""

    @cache
    def places() -> dict[tuple[int, int], JsonObject]:
        spans = {one.text: one.span for one in statements(after.content, after.format)}
        kept = (one for one in statements(before.content, before.format) if one.text in spans)
        return {(before.number, one.span.start): selectors.source_of(after, spans[one.text]) for one in kept}

    return lambda source: places().get((source["version"], source["start"]))
