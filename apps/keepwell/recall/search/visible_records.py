"""Says which records one search may see, as SQL conditions that all of the search's queries start from.

A record is a memory, a message or a document's chunk. It is visible if the caller may read it and it holds at the
search's clocks. It is wanted if it also passes `include` and `filters`, and so may be a result.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.core.sql import FALSE, Sql, all_of, joined, sql
from keepwell.recall.search.query import ManagedSearch, Search
from keepwell.store.memories import filters, visibility
from keepwell.store.memories import selectors as memories
from keepwell.store.memories.clocks import IN_FORCE, Clocks
from keepwell.store.memories.state import graph_digest
from keepwell.writing.conversations import selectors as messages
from keepwell.writing.documents import selectors as documents
from keepwell.writing.feedback import weighing

# A ref identifies a record of any type in one integer: its row number, times REF_TYPES, plus the number of its type.
REF_TYPES = 4
MEMORY = 0
MESSAGE = 1
CHUNK = 2
NO_ROWS = "{}"


@cache
def ref_sql(ref_type: int, *, column: str = "row") -> Sql:
    """Returns the SQL expression for the ref of a record whose row number is in `column`."""
    return Sql(f"({column} * {REF_TYPES} + {ref_type})")


def rows_of(ref_type: int, refs: NDArray[np.int64]) -> str:
    """Returns the row numbers of one type among `refs`, as an array literal. The driver is far slower with a list."""
    return "{" + ",".join(map(str, (refs[refs % REF_TYPES == ref_type] // REF_TYPES).tolist())) + "}"


@dataclass(frozen=True)
class Table:
    """The visible records of one type."""

    ref_type: int
    name: str
    visible: Sql
    wanted: Sql
    """Which of the visible records may be results. The others only serve as context for ranking."""

    @property
    def ref(self) -> Sql:
        return ref_sql(self.ref_type)

    def where(self, *conditions: Sql) -> Sql:
        """Returns what follows FROM in a query for the wanted records that meet the conditions."""
        return sql(f"{self.name} WHERE %s", all_of([self.visible, self.wanted, *conditions]))

    def select_refs(self, *conditions: Sql) -> Sql:
        """Selects the `ref` of each wanted record that meets the conditions."""
        return sql("SELECT %(ref)s AS ref FROM %(wanted)s", ref=self.ref, wanted=self.where(*conditions))

    def select_passage_keys(self, *conditions: Sql) -> Sql:
        """Selects the `ref` and the `passage_key` of each wanted record that meets the conditions."""
        return sql("SELECT %(ref)s AS ref, passage_key FROM %(wanted)s", ref=self.ref, wanted=self.where(*conditions))


@dataclass(frozen=True)
class VisibleRecords:
    """The records that one search may see."""

    memories: Table
    messages: Table
    chunks: Table | None
    """None unless the search asks for documents. Chunks are no context for other records, so it need not read them."""
    scope: Sql
    """The condition on whose records these are. It is also part of cache keys."""
    graphs: list[UUID]
    """The digests of the entity graphs in which the query's entities are looked up."""
    limit: int
    variant: str
    """A cache key that tells apart searches of one scope that want different records."""
    feedback: Sql
    """The condition on the feedback that counts for this search."""

    @property
    def tables(self) -> list[Table]:
        return [table for table in (self.memories, self.messages, self.chunks) if table]

    def union_of_wanted(self, select: Callable[[Table], Sql]) -> Sql:
        """Returns the union of `select` over the tables that may have wanted records."""
        parts = [sql("(%s)", select(table)) for table in self.tables if table.wanted is not FALSE]
        return joined(" UNION ALL ", parts or [sql("(%s)", select(self.memories))])


def records_visible_to(actor: Actor, search: Search, clocks: Clocks) -> VisibleRecords:
    if isinstance(search, ManagedSearch):
        return _for_managed_search(actor, search, clocks)
    scope = visibility.recallable(actor, search.scope, all_runs=search.all_runs)

    def wanted(name: str, columns: filters.Columns) -> Sql:
        narrowed = filters.condition(search.filters, columns)
        return narrowed if name in search.include else FALSE

    named = actor.scope_to_read(search.scope)
    visible_memories = all_of([scope, clocks.condition(IN_FORCE), visibility.not_overruled(actor, clocks)])
    visible_messages = all_of([scope, sql("indexed"), messages.recallable(clocks)])
    chunks = None
    if "documents" in search.include:
        visible_chunks = all_of([scope, documents.in_force(clocks)])
        chunks = Table(CHUNK, documents.CHUNKS, visible_chunks, wanted("documents", documents.CHUNK_COLUMNS))
    graph_scopes = (named, Scope(shared="project"), Scope(shared="workspace"))
    return VisibleRecords(
        memories=Table(MEMORY, "memories_memory", visible_memories, wanted("memories", memories.COLUMNS)),
        messages=Table(MESSAGE, "conversations_message", visible_messages, wanted("messages", messages.COLUMNS)),
        chunks=chunks,
        scope=scope,
        graphs=[graph_digest(actor.realm_of(one), one) for one in graph_scopes],
        limit=search.limit,
        variant=repr((search.include, search.filters, search.as_of, search.known_at)),
        feedback=weighing.counted_feedback(actor, search.scope, clocks),
    )


def _for_managed_search(actor: Actor, search: ManagedSearch, clocks: Clocks) -> VisibleRecords:
    among = search.among
    allowed = visibility.unshared(actor)
    scope = all_of([allowed, among.owners])
    visible_memories = all_of([scope, clocks.condition(among.statuses), visibility.not_overruled(actor, clocks)])
    visible_messages = all_of([allowed, among.evidence, sql("indexed"), messages.recallable(clocks)])
    return VisibleRecords(
        memories=Table(MEMORY, "memories_memory", visible_memories, among.wanted),
        messages=Table(MESSAGE, "conversations_message", visible_messages, FALSE),
        chunks=None,
        scope=scope,
        graphs=[graph_digest(actor.project_id, one) for one in (actor.stamp(search.scope), *among.scopes)],
        limit=search.limit,
        variant=repr((among.wanted, sorted(among.statuses), search.as_of, search.known_at)),
        feedback=weighing.counted_feedback(actor, search.scope, clocks),
    )
