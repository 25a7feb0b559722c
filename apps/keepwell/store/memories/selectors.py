"""Reads memories and their history, as an actor may see them."""

from typing import Annotated, Any
from uuid import UUID

from django.db.models import QuerySet
from pydantic import BeforeValidator, Field

from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid, NotFound
from keepwell.core.paging import NEWEST_FIRST, Page, paginate
from keepwell.core.shapes import Name, Paged, Scoped, with_commas
from keepwell.core.sql import Sql, all_of
from keepwell.core.storable import read_json
from keepwell.store.memories import filters, visibility
from keepwell.store.memories.clocks import Clocks, Status, Timed
from keepwell.store.memories.kinds import Kind
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.state import State

COLUMNS = filters.columns(
    "text",
    "kind",
    "sort",
    "namespace",
    "origin",
    "confidence",
    "metadata",
    "value",
    "episode",
    "procedure",
    "valid_from",
    "valid_to",
    "expires_at",
    "created_at",
    "updated_at",
    "occurred_start",
    "occurred_end",
    optional=("key",),
    id="id::text",
    type="'memory'",
    timestamp="valid_from",
)
UNDELETED = frozenset(Status) - {Status.DELETED}


def _statuses(text: object) -> object:
    if text == "all":
        return UNDELETED
    return text.split(",") if isinstance(text, str) else text


class Selection(Scoped):
    """Which memories, as a URL's query names them."""

    kind: Kind | None = None
    namespace: Name | None = None
    key: Name | None = None
    filters: str | None = None
    """The filters of search, as JSON."""

    def condition(self, actor: Actor) -> Sql:
        if self.namespace:
            actor.require_namespace(self.namespace)
        given = None if self.filters is None else read_json(self.filters, field="filters")
        if self.filters is not None and not isinstance(given, dict):
            raise Invalid.field("filters", "must be an object")
        named: dict[str, Any] = self.model_dump(include={"kind", "namespace", "key"}, exclude_none=True)
        narrowed = [filters.condition(part, COLUMNS) for part in (named, given)]
        return all_of([visibility.managed(actor, self.scope), visibility.without_proposals(actor), *narrowed])


class Listing(Selection, Timed, Paged):
    status: Annotated[frozenset[Status], BeforeValidator(_statuses), with_commas(Status, "all")] = Field(
        default_factory=lambda: frozenset({Status.ACTIVE})
    )
    """`active` unless given. Takes several with commas between, or `all` for every one but `deleted`."""
    conflicted: bool | None = None
    """Only those that are, or are not, flagged as being in conflict."""


def list_memories(actor: Actor, listing: Listing, clocks: Clocks) -> Page[Memory]:
    rows = Memory.objects.filter(all_of([listing.condition(actor), clocks.condition(listing.status)]).condition)
    if listing.conflicted is not None:
        rows = rows.exclude(conflicts_with=[]) if listing.conflicted else rows.filter(conflicts_with=[])
    return paginate(rows, NEWEST_FIRST, listing)


def readable(actor: Actor) -> QuerySet[Memory]:
    return Memory.objects.filter(all_of([visibility.readable(actor), visibility.without_proposals(actor)]).condition)


def get_memory(actor: Actor, memory_id: UUID, clocks: Clocks | None = None) -> State:
    seen = (clocks or Clocks()).condition(UNDELETED)
    return _one(readable(actor).filter(seen.condition, id=memory_id))


def get_version(actor: Actor, memory_id: UUID, version: int) -> State:
    return _one(readable(actor).filter(id=memory_id, version=version, hidden=False).order_by("-row"))


def history(actor: Actor, memory_id: UUID) -> QuerySet[Entry]:
    """Returns a memory's ledger entries. A deleted memory has them too, and they show its deletion."""
    state = _one(readable(actor).filter(CURRENT, id=memory_id))
    entries = Entry.objects.filter(realm_id=actor.realm_of(state.scope), memory_id=memory_id, payload__isnull=False)
    if state.kind == "observation" and (withdrawal := entries.filter(action="withdrawn").order_by("number").last()):
        # Its earlier entries quote its evidence, which may have been deleted.
        entries = entries.filter(number__gte=withdrawal.number)
    if actor.namespaces or (state.scope.shared and not actor.has_record):
        # It may have been a proposal, or have been moved here from a namespace that is closed to this key.
        entries = entries.filter(recorded_at__in=readable(actor).filter(id=memory_id).values("known_from"))
    return entries


def _one(rows: QuerySet[Memory]) -> State:
    for row in rows[:1]:
        return State.model_validate(row)
    raise NotFound("There is no such memory.")
