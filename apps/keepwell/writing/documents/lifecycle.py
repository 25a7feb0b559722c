"""A version's life: received, published in place of the one before, and deleted."""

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
STRAY_AFTER = timedelta(hours=1)


def receive(version: Version) -> Version:
    """Numbers and saves it, inside a transaction. If it repeats the latest upload, that is returned instead."""
    document, _ = Document.objects.select_for_update().get_or_create(
        scope_digest=version.scope_digest,
        name=version.document_name,
        defaults={**scope_columns(version.realm_id, version.scope), "namespace": version.namespace},
    )
    if document.namespace != version.namespace:
        raise Conflict("This id belongs to a document in another namespace.", code="namespace_differs")
    latest = selectors.versions(document).order_by("number").last()
    if latest and latest.published_at and _as_sent(latest) == _as_sent(version):
        return latest
    document.uploads += 1
    document.save(update_fields=["uploads"])
    version.document = document
    version.number = document.uploads
    version.save(force_insert=True)
    return version


def publish(actor: Actor, version: Version) -> list[UUID]:
    """Needs the document's lock. Returns the memories that this retires."""
    now = timezone.now()
    before = selectors.versions(version.document).filter(CURRENT).first()
    overtaken = before is not None and before.number > version.number
    if before and not overtaken:
        before.retired_at = now
        before.save(update_fields=["retired_at"])
    version.published_at = now
    version.retired_at = now if overtaken else None
    version.save(update_fields=["published_at", "retired_at"])
    if before is None or overtaken:
        return []
    moved = _relocator(before, version)
    return document_sources.reconsider(
        actor, version.scope, version.document_name, moved, reason="Its source was replaced."
    )


@transaction.atomic
def delete(actor: Actor, named: Scope, name: str) -> list[UUID]:
    """Every version goes, with its file. Returns the memories that this retires."""
    document = selectors.get_document(actor, named, name)
    evidence.scope_for_evidence(actor, named, document.namespace)
    actor.require_own(document.scope)
    # Before the document's lock, since a worker takes its operation's first.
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
    """Needs their documents' locks. A document goes with its last version, and the files once this commits."""
    paths = [originals.path_of(workspace_id, version) for version in versions]
    projection.drop_chunks(versions)
    # The result of an upload quotes a line of it.
    quoting = Operation.objects.filter(id__in=[one.operation_id for one in versions], result__has_key="sample")
    quoting.update(result=RawSQL("jsonb_set(result, '{sample}', 'null')", []))
    Version.objects.filter(version_id__in=[one.version_id for one in versions]).only("version_id").delete()
    Document.objects.filter(id__in={one.document_id for one in versions}, version=None).delete()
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
    originals.remove(originals.strays(workspace_id, before=now - STRAY_AFTER))


def _as_sent(version: Version) -> str:
    return json.dumps([version.sha256, version.title, version.metadata, version.hints], sort_keys=True)


def _relocator(before: Version, after: Version) -> Callable[[JsonObject], JsonObject | None]:
    """Finds a cited sentence again in the new version. The texts are read only if some memory cites them."""

    @cache
    def places() -> dict[tuple[int, int], JsonObject]:
        spans = {one.text: one.span for one in statements(after.content, after.format)}
        kept = (one for one in statements(before.content, before.format) if one.text in spans)
        return {(before.number, one.span.start): selectors.source_of(after, spans[one.text]) for one in kept}

    return lambda source: places().get((source["version"], source["start"]))
