"""Removes the messages, document versions and feedback that a source wrote, and sets its working state back."""

import json
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import pairwise
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.lifecycle.undo.source_records import SourceRecords
from keepwell.writing.conversations import removal
from keepwell.writing.conversations.models import Message
from keepwell.writing.documents import lifecycle, selectors
from keepwell.writing.documents.models import Document
from keepwell.writing.feedback.models import Feedback
from keepwell.writing.work import journal, replaying
from keepwell.writing.work.models import Revision, Work
from keepwell.writing.work.progress import Progress, changed

_MESSAGES_AT_ONCE = 2000

Removal = Callable[[], dict[str, int]]
"""One step of an undo, which is called inside a transaction and returns the counts of what it did."""


def counted(written: SourceRecords) -> dict[str, int]:
    works = Work.objects.filter(id__in=written.revisions.values("work_id"))
    return {
        "messages": written.messages.count(),
        "document_versions": written.versions.count(),
        "working_states": sum(_differs(work, _progress_without(written, work)) for work in works),
        "handoffs": written.handoffs.count(),
        "feedback": written.feedback.count(),
    }


def removals(actor: Actor, written: SourceRecords, *, reason: str | None) -> Iterator[Removal]:
    """Yields the steps that remove the source's evidence. Run each before asking for the next."""
    for digest in list(written.messages.values_list("scope_digest", flat=True).distinct()):
        while rows := list(
            written.messages.filter(scope_digest=digest).values_list("row", flat=True)[:_MESSAGES_AT_ONCE]
        ):
            yield partial(_remove_messages, digest, rows)
    for document_id in list(written.versions.values_list("document_id", flat=True).distinct()):
        yield partial(_remove_versions, actor, written, document_id)
    for work in Work.objects.filter(id__in=written.revisions.values("work_id")).defer("state"):
        yield partial(_revert_work, actor, written, work, reason)
    yield lambda: {"handoffs": written.handoffs.delete()[0]}
    yield lambda: {"feedback": written.feedback.only("id").delete()[1].get(Feedback._meta.label, 0)}


def _remove_messages(scope_digest: UUID, rows: Collection[int]) -> dict[str, int]:
    removal.forget(scope_digest, Message.objects.filter(row__in=rows))
    return {"messages": len(rows)}


def _remove_versions(actor: Actor, written: SourceRecords, document_id: int) -> dict[str, int]:
    """Removes the source's versions of a document.

    Each remaining version then lasts until the next one, and the latest is searched again.
    """
    document = Document.objects.select_for_update().filter(id=document_id).first()
    if document is None:
        return {}
    versions = list(written.versions.filter(document=document).defer("content"))
    lifecycle.remove(actor.workspace_id, versions)
    remaining = list(selectors.versions(document).filter(published_at__isnull=False).order_by("number"))
    for version, following in zip(remaining, [*remaining[1:], None], strict=False):
        if following is None or version.retired_at != version.published_at:
            version.retired_at = following.published_at if following else None
            version.save(update_fields=["retired_at"])
    return {"document_versions": len(versions)}


def _revert_work(actor: Actor, written: SourceRecords, seen: Work, reason: str | None) -> dict[str, int]:
    work = journal.locked(actor, seen.scope, seen.task_id)
    if work is None:
        return {}
    progress = _progress_without(written, work)
    if not _differs(work, progress):
        return {}
    if progress is None:
        work.delete()
    else:
        journal.put_back(actor, work, progress, reason=reason or "")
    return {"working_states": 1}


def _differs(work: Work, progress: Progress | None) -> bool:
    return progress is None or bool(changed(work.progress, progress))


def _progress_without(written: SourceRecords, work: Work) -> Progress | None:
    """Returns the state that the other sources' revisions add up to, or None if there are none.

    Work that the source began and others took up keeps its goal.
    """
    by_source = set(written.revisions.filter(work=work).values_list("version", flat=True))
    revisions = list(Revision.objects.filter(work=work).order_by("version"))
    if len(by_source) == len(revisions):
        return None
    kept = revisions[0].state
    if revisions[0].version in by_source:
        kept = Progress(goal=kept["goal"], status=kept["status"]).model_dump(mode="json")
    kept_at = {_state_key(revisions[0]): kept}
    for before, revision in pairwise(revisions):
        if revision.version not in by_source:
            # A restore brings back an earlier state, and what the source had put into that is still the source's.
            earlier = kept_at.get(_state_key(revision)) if revision.actor.get("operation_id") else None
            kept = earlier or replaying.with_change(kept, before, revision)
        kept_at[_state_key(revision)] = kept
    return Progress.model_validate(kept)


def _state_key(revision: Revision) -> str:
    return json.dumps(revision.state, sort_keys=True)
