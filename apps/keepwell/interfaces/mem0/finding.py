"""Mem0's reads: search, list, get and history."""

from typing import Annotated
from uuid import UUID

from django.http import HttpRequest
from pydantic import Field, model_validator

from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid
from keepwell.core.scope import Scope
from keepwell.core.shapes import Count, Flag, JsonObject, Share, parse
from keepwell.core.sql import all_of, sql
from keepwell.interfaces.mem0 import filters, owners, shown
from keepwell.interfaces.mem0.filters import AllOf, Filter
from keepwell.interfaces.mem0.options import LastMoment, Moment, Options, Paging, unknown_fields
from keepwell.interfaces.mem0.owners import HasId
from keepwell.interfaces.mem0.routing import route
from keepwell.recall.search import provenance
from keepwell.recall.search.pipeline import search as recall
from keepwell.recall.search.query import ManagedSearch, MemorySelection
from keepwell.recall.search.results import MemoryResult
from keepwell.store.memories import selectors, visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Status, Timed, clocks_for
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.shown import LedgerEntry
from keepwell.store.memories.state import APP, State
from keepwell.writing.conversations import reading

# Where there is too much to scan, the query's entities are looked up in at most this many of a filter's scopes.
_MOST_SCOPES = 20


class TimeOptions(Options):
    as_of: Moment | None = None
    known_at: Moment | None = None

    def clocks(self, actor: Actor) -> Clocks:
        return clocks_for(actor, Timed(as_of=self.as_of, known_at=self.known_at))


class ReadOptions(TimeOptions):
    """The options that search and list share."""

    unsupported = Options.unsupported | {
        "include_merged": "a merged memory counts as superseded; set latest_only to false",
        "keyword_search": "every search uses words as well as meaning",
        **dict.fromkeys(["filter_memories", "use_criteria"], "use threshold"),
    }

    filters: JsonObject = {}
    categories: list[str] = []
    metadata: JsonObject = {}
    fields: list[str] = []
    latest_only: Flag = True
    show_expired: Flag = False

    @model_validator(mode="before")
    @classmethod
    def _has_its_ids_in_filters(cls, data: object) -> object:
        for name in owners.NAMES:
            if isinstance(data, dict) and data.get(name) is not None:
                raise Invalid.field(name, "must be inside filters")
        return data

    @property
    def warnings(self) -> list[str]:
        return super().warnings + unknown_fields(self.fields, (*shown.FIELDS, "score"))

    def to_filter(self, actor: Actor, *more: Filter) -> Filter:
        """Returns all the request's conditions as one filter, and refuses ids that the key is not bound to."""
        given = filters.read(self.filters)
        if not actor.bound.ids and not any(filters.ids_in(given)):
            raise Invalid.field("filters", "must name a user_id, agent_id, app_id or run_id")
        actor.stamp(owners.scope_of(filters.fixed_ids(given)))
        shorthands: JsonObject = {"categories": {"in": self.categories}} if self.categories else {}
        shorthands |= {"metadata": self.metadata} if self.metadata else {}
        return AllOf((given, filters.read(shorthands, "body"), *more))

    @property
    def statuses(self) -> frozenset[Status]:
        superseded = set() if self.latest_only else {Status.SUPERSEDED}
        return IN_FORCE | superseded | ({Status.EXPIRED} if self.show_expired else set())

    def with_asked_fields(self, memory: JsonObject) -> JsonObject:
        return {name: value for name, value in memory.items() if not self.fields or name in ("id", *self.fields)}


class SearchOptions(ReadOptions):
    renamed = {"limit": "top_k"}

    query: str
    top_k: Annotated[Count, Field(ge=1, le=limits.MEM0_RESULTS)] = 10
    threshold: Share = shown.DEFAULT_THRESHOLD
    rerank: Flag = True
    reference_date: Moment | None = None


class ListOptions(ReadOptions, Paging):
    renamed = {"top_k": "page_size", "limit": "page_size"}

    start_date: Moment | None = None
    end_date: LastMoment | None = None
    keywords: str = ""


@route("POST /v3/memories/search/", Role.READER, reads=True)
def search(actor: Actor, body: SearchOptions) -> JsonObject:
    chosen = body.to_filter(actor)
    among = MemorySelection(
        owners=filters.by_ids_alone(chosen, HasId.in_memory),
        evidence=filters.by_ids_alone(chosen, HasId.in_message),
        wanted=filters.matching(chosen),
        statuses=body.statuses,
        scopes=_scopes(chosen),
    )
    asked = body.model_dump(include={"query", "rerank", "as_of", "known_at"})
    asked |= {"limit": body.top_k, "asked_at": body.reference_date, "among": among}
    found = recall(actor, parse(ManagedSearch, asked | owners.scope_of(filters.fixed_ids(chosen)).ids))
    runs = _runs(chosen)
    results = []
    for one in found.results:
        if not isinstance(one, MemoryResult):
            continue
        score = shown.score(one.score)
        if score >= body.threshold:
            results.append(body.with_asked_fields(shown.memory(one, runs=runs)) | {"score": score})
    return {"results": results, **found.model_dump(include={"recall_id", "skipped"})}


@route("POST /v3/memories/", Role.READER, reads=True)
def list_memories(actor: Actor, request: HttpRequest, query: Paging, body: ListOptions) -> JsonObject:
    bounds = [sql("valid_from >= %s", body.start_date)] if body.start_date else []
    bounds += [sql("valid_from <= %s", body.end_date)] if body.end_date else []
    chosen = body.to_filter(actor, *bounds, filters.read({"keywords": body.keywords} if body.keywords else {}, "body"))
    clocks = body.clocks(actor)
    runs = _runs(chosen)
    paging = body.model_copy(update=query.model_dump(exclude_unset=True))
    visible = all_of([visibility.unshared(actor), filters.matching(chosen), clocks.condition(body.statuses)])
    rows = Memory.objects.filter(visible.condition).order_by("-valid_from", "-created_at", "-id")
    page = [
        body.with_asked_fields(shown.state(State.model_validate(row), clocks, runs=runs)) for row in rows[paging.window]
    ]
    return paging.page_of(page, rows.count(), request)


@route("GET /v1/memories/{memory_id}/", Role.READER)
def get_memory(actor: Actor, memory_id: UUID, query: TimeOptions) -> JsonObject:
    clocks = query.clocks(actor)
    return shown.state(selectors.get_memory(actor, memory_id, clocks), clocks)


@route("GET /v1/memories/{memory_id}/history/", Role.READER)
def history(actor: Actor, memory_id: UUID) -> list[JsonObject]:
    entries = [LedgerEntry.of(entry) for entry in selectors.history(actor, memory_id).order_by("number")]
    state = State.model_validate(selectors.readable(actor).get(CURRENT, id=memory_id))
    voices = [voice for one in provenance.cited_messages(actor, state) for voice in reading.parsed(one.body).voices]
    said = [{"role": voice.role, "content": voice.text} for voice in voices]
    return shown.history(entries, said)


def _runs(chosen: Filter) -> set[str]:
    return {run for one in filters.ids_in(chosen) if one.name == "run_id" for run in one.values or ()}


def _scopes(chosen: Filter) -> tuple[Scope, ...]:
    named = [(one.name, value) for one in filters.ids_in(chosen) for value in (one.values or ())[:_MOST_SCOPES]]
    return tuple(
        Scope(agent_id=owners.APP_AGENT_PREFIX + value) if name == APP else Scope(**{name: value})
        for name, value in named[:_MOST_SCOPES]
    )
