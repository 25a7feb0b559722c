"""Removes the messages, document versions and feedback that a source wrote, and sets its working state back."""

import json
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import pairwise
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.lifecycle.undo.traces import Traces
from keepwell.writing.conversations import removal
from keepwell.writing.conversations.models import Message
from keepwell.writing.documents import lifecycle, selectors
from keepwell.writing.documents.models import Document
from keepwell.writing.feedback.models import Feedback
from keepwell.writing.work import journal, replaying
from keepwell.writing.work.models import Revision, Work
from keepwell.writing.work.progress import Progress, changed

_MESSAGES = 2000

Removal = Callable[[], dict[str, int]]
"""Call inside a transaction. Counts what it did."""


def counted(traces: Traces) -> dict[str, int]:
    works = Work.objects.filter(id__in=traces.revisions.values("work_id"))
    return {
        "messages": traces.messages.count(),
        "document_versions": traces.versions.count(),
        "working_states": sum(_differs(work, _without(traces, work)) for work in works),
        "handoffs": traces.handoffs.count(),
        "feedback": traces.feedback.count(),
    }


def removals(actor: Actor, traces: Traces, *, reason: str | None) -> Iterator[Removal]:
    """Each is short, and is made before the next is asked for."""
    for digest in list(traces.messages.values_list("scope_digest", flat=True).distinct()):
        while rows := list(traces.messages.filter(scope_digest=digest).values_list("row", flat=True)[:_MESSAGES]):
            yield partial(_forget, digest, rows)
    for document_id in list(traces.versions.values_list("document_id", flat=True).distinct()):
        yield partial(_unpublish, actor, traces, document_id)
    for work in Work.objects.filter(id__in=traces.revisions.values("work_id")).defer("state"):
        yield partial(_set_back, actor, traces, work, reason)
    yield lambda: {"handoffs": traces.handoffs.delete()[0]}
    yield lambda: {"feedback": traces.feedback.only("id").delete()[1].get(Feedback._meta.label, 0)}


def _forget(scope_digest: UUID, rows: Collection[int]) -> dict[str, int]:
    removal.forget(scope_digest, Message.objects.filter(row__in=rows))
    return {"messages": len(rows)}


def _unpublish(actor: Actor, traces: Traces, document_id: int) -> dict[str, int]:
    """The versions that are left each last until the next of them, and the latest is searched again."""
    document = Document.objects.select_for_update().filter(id=document_id).first()
    if document is None:
        return {}
    versions = list(traces.versions.filter(document=document).defer("content"))
    lifecycle.remove(actor.workspace_id, versions)
    left = list(selectors.versions(document).filter(published_at__isnull=False).order_by("number"))
    for version, following in zip(left, [*left[1:], None], strict=False):
        if following is None or version.retired_at != version.published_at:
            version.retired_at = following.published_at if following else None
            version.save(update_fields=["retired_at"])
    return {"document_versions": len(versions)}


def _set_back(actor: Actor, traces: Traces, seen: Work, reason: str | None) -> dict[str, int]:
    work = journal.locked(actor, seen.scope, seen.task_id)
    if work is None or not _differs(work, progress := _without(traces, work)):
        return {}
    if progress is None:
        work.delete()
    else:
        journal.put_back(actor, work, progress, reason=reason or "")
    return {"working_states": 1}


def _differs(work: Work, progress: Progress | None) -> bool:
    return progress is None or bool(changed(work.progress, progress))


def _without(traces: Traces, work: Work) -> Progress | None:
    """What the others' revisions come to, or None if there are none. Work that they took up keeps its goal."""
    theirs = set(traces.revisions.filter(work=work).values_list("version", flat=True))
    revisions = list(Revision.objects.filter(work=work).order_by("version"))
    if len(theirs) == len(revisions):
        return None
    kept = revisions[0].state
    if revisions[0].version in theirs:
        kept = Progress(goal=kept["goal"], status=kept["status"]).model_dump(mode="json")
    kept_at = {_spelt(revisions[0]): kept}
    for before, revision in pairwise(revisions):
        if revision.version not in theirs:
            # A restore brings back an earlier state, and what the source had put into that is still the source's.
            earlier = kept_at.get(_spelt(revision)) if revision.actor.get("operation_id") else None
            kept = earlier or replaying.with_change(kept, before, revision)
        kept_at[_spelt(revision)] = kept
    return Progress.model_validate(kept)


def _spelt(revision: Revision) -> str:
    return json.dumps(revision.state, sort_keys=True)
