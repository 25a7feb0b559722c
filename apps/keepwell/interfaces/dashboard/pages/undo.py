"""Undo: choose a source, see what taking it back would do, and do it."""

from collections.abc import Callable
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid, NotFound
from keepwell.core.paging import Page, paginate
from keepwell.core.scope import Scope
from keepwell.core.shapes import Paged
from keepwell.interfaces.dashboard import forms
from keepwell.interfaces.dashboard.key_names import key_names
from keepwell.interfaces.dashboard.replies import Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.lifecycle.maintenance import compaction, embedder_move, probe, reindex
from keepwell.lifecycle.transfer import branches, exports, snapshots
from keepwell.lifecycle.undo import undoing
from keepwell.lifecycle.undo.requests import NewUndo, Source
from keepwell.operations import control
from keepwell.operations.models import ERASURE
from keepwell.store.memories.clocks import clocks_for
from keepwell.workspaces.projects import granting
from keepwell.writing.conversations.selectors import Address, conversations
from keepwell.writing.documents import selectors as documents
from keepwell.writing.ingestion import compaction as conversation_compaction
from keepwell.writing.work import runs
from keepwell.writing.work.progress import WorkStatus
from keepwell.writing.work.requests import RunListing

SourceType = Literal["operation", "conversation", "document", "key", "run"]

# These kinds of operation write no memories in this project.
_NOTHING_TO_UNDO = (
    ERASURE,
    exports.KIND,
    snapshots.KIND,
    branches.KIND,
    conversation_compaction.KIND,
    compaction.KIND,
    reindex.KIND,
    embedder_move.KIND,
    probe.KIND,
)


def _newest(rows: QuerySet[Any], paged: Paged) -> Page[Any]:
    return paginate(rows, ("-created_at", "-pk"), paged)


# The first type whose id is given is the source. "run" comes last, since the others may have a `run_id` in their scope.
_CANDIDATES: dict[SourceType, Callable[[Actor, Paged], Page[Any]]] = {
    "operation": lambda actor, paged: _newest(
        control.reachable(actor).exclude(kind__in=_NOTHING_TO_UNDO).defer("payload", "result"), paged
    ),
    "conversation": lambda actor, paged: _newest(conversations(actor, Address()), paged),
    "document": lambda actor, paged: _newest(documents.listed(actor, Scope(), None), paged),
    "key": lambda actor, paged: _newest(granting.listing(actor, granting.KeyListing()), paged),
    "run": lambda actor, paged: runs.list_runs(actor, RunListing(status=frozenset(WorkStatus), **dict(paged))),
}
_COUNTS = {
    "removed": "Memories removed",
    "restored": "Memories restored",
    "changed": "Memories changed",
    "merged": "Memories merged",
    "withdrawn": "Observations withdrawn",
    "kept": "Memories left as they are",
    "reviews": "Held changes withdrawn",
    "operations": "Operations cancelled",
    "messages": "Messages deleted",
    "document_versions": "Document versions deleted",
    "working_states": "Runs and tasks reverted",
    "feedback": "Pieces of feedback deleted",
    "handoffs": "Hand-offs deleted",
    "entries": "Ledger entries undone",
}


class UndoQuery(Paged, extra="ignore", frozen=True):
    """The page's own parameters. The source's are parsed separately, so that the form can show a mistake in them."""

    among: SourceType = "operation"
    offset: Annotated[int, Field(ge=0, le=undoing.PREVIEWED)] = 0


@page("undo", Role.ADMIN)
def undo(visit: Visit, query: UndoQuery) -> Render:
    given = visit.request.GET.copy()
    for name in UndoQuery.model_fields:
        given.pop(name, None)
    source_type = next((source_type for source_type in _CANDIDATES if given.get(f"{source_type}_id")), None)
    problem = None
    if source_type:
        try:
            return _preview(visit, source_type, forms.read(Source, given), query)
        except (Invalid, NotFound) as error:
            problem = error.detail
    source_type = source_type or query.among
    found = _CANDIDATES[source_type](visit.actor, Paged(limit=query.limit, cursor=query.cursor))
    context = {"sort": source_type, "sorts": list(_CANDIDATES), "page": found, "problem": problem}
    return Render("undo/choose.html", context | {"given": given, "named": given.get(f"{source_type}_id", "")})


@action("undo/start", Role.ADMIN)
def start_undo(visit: Visit, form: NewUndo) -> Done:
    bounds = [f"{name} {moment:%-d %b %Y, %H:%M %Z}" for name in ("since", "until") if (moment := getattr(form, name))]
    detail = f"What it wrote {' and '.join(bounds) or 'at any time'} is taken back. " + (
        "Its messages, document versions and hand-offs are deleted for good."
        if form.evidence == "remove"
        else "Only memories change."
    )
    visit.confirm("Undo this source?", detail, button="Undo it")
    return Done(to=visit.url("undo_outcome", undoing.start(visit.actor, form).id))


@page("undo/<uuid:operation_id>", Role.ADMIN)
def undo_outcome(visit: Visit, operation_id: UUID) -> Render:
    operation = control.get(visit.actor, operation_id)
    if operation.kind != undoing.KIND:
        raise NotFound("There is no such undo.")
    counts = (operation.result or operation.progress or {}).get("counts", {})
    return Render("undo/outcome.html", {"operation": operation, "counts": _labelled(counts)})


def _preview(visit: Visit, source_type: SourceType, source: Source, query: UndoQuery) -> Render:
    found = undoing.preview(visit.actor, source, offset=query.offset, limit=query.limit + 1)
    clocks = clocks_for(visit.actor)
    named = source.key_id and key_names(visit.actor, [source.key_id]).name(source.key_id)
    context = {
        "sort": source_type,
        "source": source,
        "named": named or getattr(source, f"{source_type}_id"),
        "fields": source.model_dump(mode="json", exclude_none=True),
        "preview": found,
        "counts": _labelled(found.counts),
        "rows": [
            (one, one.before and clocks.status(one.before), clocks.status(one.after))
            for one in found.listed[: query.limit]
        ],
        "next_offset": len(found.listed) > query.limit and query.offset + query.limit,
        "previewed": undoing.PREVIEWED,
    }
    return Render("undo/preview.html", context)


def _labelled(counts: dict[str, int]) -> dict[str, int]:
    return {label: counts[name] for name, label in _COUNTS.items() if counts.get(name)}
