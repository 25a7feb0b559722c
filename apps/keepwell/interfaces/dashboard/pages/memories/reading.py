"""One memory: why it is believed, when it was true, and how it has changed."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any
from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import NotFound
from keepwell.core.scope import ID_NAMES
from keepwell.core.shapes import Instant, Paged
from keepwell.interfaces.dashboard.key_names import key_names
from keepwell.interfaces.dashboard.pages.memories import history
from keepwell.interfaces.dashboard.pages.memories.quotes import Quote, quotes
from keepwell.interfaces.dashboard.pages.memories.timeline import timeline
from keepwell.interfaces.dashboard.replies import Render
from keepwell.interfaces.dashboard.routing import page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.recall.search.provenance import Provenance, why
from keepwell.store.memories import selectors
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Status, clocks_for
from keepwell.store.memories.models import CURRENT
from keepwell.store.memories.relations import USER
from keepwell.store.memories.shown import Memory
from keepwell.store.memories.state import State, entity_id, text_with_fields
from keepwell.store.policy.models import Review
from keepwell.store.review.approval import reviews
from keepwell.writing.conversations.selectors import ShownMessage
from keepwell.writing.feedback.weighing import worth_in_project

_TIMELINE_ROWS_PER_KIND = 4
_HEADLINE_CHARACTERS = 160


class MemoryQuery(Paged):
    as_of: Instant | None = None


@page("memories/<uuid:memory_id>", Role.READER)
def memory(visit: Visit, memory_id: UUID, query: MemoryQuery) -> Render:
    actor = visit.actor
    clocks = clocks_for(visit.actor)
    row = selectors.readable(actor).filter(CURRENT, id=memory_id).first()
    if row is None:
        raise NotFound("There is no such memory.")
    state = State.model_validate(row)
    shown = Memory.of(state, clocks)
    found, steps = history.steps(actor, shown, query)
    names = key_names(actor, [shown.created_by.key_id, *(step.entry.actor.key_id for step in steps)])
    waiting = reviews(actor).filter(memory_id=memory_id, status=Review.Status.OPEN) if actor.has(Role.ADMIN) else None
    full_text = text_with_fields(state.text, None, state.episode or state.procedure)
    headline = state.text if len(state.text) <= _HEADLINE_CHARACTERS and "\n" not in state.text else None
    context = {
        "memory": shown,
        "headline": headline,
        "body": full_text if full_text != headline else None,
        "in_force": shown.status in IN_FORCE,
        "value": history.format_value(shown.value),
        "worth": worth_in_project(actor, memory_id, clocks) if state.kind == "procedural" else None,
        "author": names.name(shown.created_by.key_id),
        "page": found,
        "steps": [(step, names.name(step.entry.actor.key_id)) for step in steps],
        "review": waiting.order_by("created_at").first() if waiting is not None else None,
        "as_of": query.as_of,
    }
    if shown.status != Status.DELETED:
        # Like the API, the page shows only the last state and the history of a deleted memory.
        context |= _provenance_context(visit, state, replace(clocks, as_of=query.as_of))
    return Render("memories/one.html", context)


def _provenance_context(visit: Visit, state: State, clocks: Clocks) -> dict[str, Any]:
    provenance = why(visit.actor, state.id)
    quoted, gone = quotes(provenance)
    rows = _timeline_rows(visit.actor, provenance, replace(clocks, as_of=None))
    return {
        "why": provenance,
        "quotes": [(quote, _source_urls(visit, quote)) for quote in quoted],
        "gone": gone,
        "unquoted": sum(source["type"] != "memory" for source in state.sources) - len(quoted) - gone,
        "timeline": timeline(rows, now=clocks.now, as_of=clocks.as_of),
        "undrawn": sum(len(some[_TIMELINE_ROWS_PER_KIND:]) for some in (provenance.supersedes, provenance.conflicts)),
        "held_then": state.valid_from <= clocks.moment and clocks.status(state) in IN_FORCE,
        "entities": _entity_urls(visit, state, clocks.as_of),
    }


def _timeline_rows(
    actor: Actor, provenance: Provenance, clocks: Clocks
) -> list[tuple[str, Memory, Sequence[datetime]]]:
    this = provenance.memory
    later = selectors.readable(actor).filter(CURRENT, id=this.superseded_by, hidden=False) if this.superseded_by else ()
    return [
        *(("before", one, ()) for one in reversed(provenance.supersedes[:_TIMELINE_ROWS_PER_KIND])),
        ("this", this, [sighting.at for sighting in provenance.sightings]),
        *(("rival", one, ()) for one in provenance.conflicts[:_TIMELINE_ROWS_PER_KIND]),
        *(("after", Memory.of(State.model_validate(row), clocks), ()) for row in later),
    ]


def _source_urls(visit: Visit, quote: Quote) -> dict[str, str]:
    """Returns the addresses for undoing the quote's source and, if it is a document, for reading it."""
    source = quote.source
    scope = source.model_dump(include={*ID_NAMES, "shared"})
    if isinstance(source, ShownMessage):
        return {"undo": visit.url("undo", conversation_id=source.conversation_id, **scope)}
    return {
        "undo": visit.url("undo", document_id=source.document_id, **scope),
        "read": visit.url("document", id=source.document_id, version=quote.cited["version"], **scope),
    }


def _entity_urls(visit: Visit, state: State, as_of: datetime | None) -> dict[str, str]:
    """Maps the name of each entity that the memory mentions to its address in the graph."""
    realm_id = visit.actor.realm_of(state.scope)
    named = {entity_id(realm_id, state.scope, one.key): one.known_as or one.name for one in state.mentions}
    return {name: visit.url("graph", entity=id_, as_of=as_of) for id_, name in named.items() if name != USER}
