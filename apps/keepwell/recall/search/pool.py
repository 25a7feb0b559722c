"""The records that one search may see, as SQL that every way into the store starts from."""

from collections.abc import Callable
from dataclasses import dataclass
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

# A ref names a record of any type in one integer: its row, times this, plus its type's number.
REF_TYPES = 4
MEMORY = 0
MESSAGE = 1
CHUNK = 2
NO_ROWS = "{}"


def rows_of(number: int, refs: NDArray[np.int64]) -> str:
    """The rows of one type among `refs`, as an array literal, which the driver would take far longer to write."""
    return "{" + ",".join(map(str, (refs[refs % REF_TYPES == number] // REF_TYPES).tolist())) + "}"


@dataclass(frozen=True)
class Table:
    number: int
    name: str
    visible: Sql
    wanted: Sql
    """Of the visible ones, those that may be results. The others only lend them context."""

    @property
    def ref(self) -> Sql:
        return Sql(f"(row * {REF_TYPES} + {self.number})")

    def where(self, *conditions: Sql) -> Sql:
        """A FROM clause of the wanted records that meet the conditions."""
        return sql(f"{self.name} WHERE %s", all_of([self.visible, self.wanted, *conditions]))


@dataclass(frozen=True)
class Pool:
    memories: Table
    messages: Table
    chunks: Table | None
    """They lend other records no context, so a search that does not want them never looks at them."""
    scope: Sql
    """Stands for who asks about whom."""
    graphs: list[UUID]
    """Where the query's entities are looked for."""
    limit: int
    variant: str
    """Tells apart searches of one scope that want different records."""
    feedback: Sql
    """A condition on the feedback that counts."""

    @property
    def tables(self) -> list[Table]:
        return [self.memories, self.messages, *([self.chunks] if self.chunks else [])]

    def of_wanted(self, select: Callable[[Table], Sql]) -> Sql:
        parts = [sql("(%s)", select(table)) for table in self.tables if table.wanted is not FALSE]
        return joined(" UNION ALL ", parts or [sql("(%s)", select(self.memories))])


def pool_for(actor: Actor, search: Search, clocks: Clocks) -> Pool:
    if isinstance(search, ManagedSearch):
        return _managed_pool(actor, search, clocks)
    scope = visibility.recallable(actor, search.scope, all_runs=search.all_runs)

    def wanted(name: str, columns: filters.Columns) -> Sql:
        narrowed = filters.condition(search.filters, columns)
        return narrowed if name in search.include else FALSE

    named = actor.scope_to_read(search.scope)
    in_force = all_of([scope, clocks.condition(IN_FORCE), visibility.not_overruled(actor, clocks)])
    said = all_of([scope, sql("indexed"), messages.recallable(clocks)])
    chunks = None
    if "documents" in search.include:
        published = all_of([scope, documents.in_force(clocks)])
        chunks = Table(CHUNK, documents.CHUNKS, published, wanted("documents", documents.CHUNK_COLUMNS))
    return Pool(
        Table(MEMORY, "memories_memory", in_force, wanted("memories", memories.COLUMNS)),
        Table(MESSAGE, "conversations_message", said, wanted("messages", messages.COLUMNS)),
        chunks,
        scope,
        [graph_digest(actor.realm_of(one), one) for one in (named, Scope(shared="project"), Scope(shared="workspace"))],
        search.limit,
        repr((search.include, search.filters, search.as_of, search.known_at)),
        weighing.counting(actor, search.scope, clocks),
    )


def _managed_pool(actor: Actor, search: ManagedSearch, clocks: Clocks) -> Pool:
    among = search.among
    allowed = visibility.unshared(actor)
    scope = all_of([allowed, among.owners])
    seen = all_of([scope, clocks.condition(among.statuses), visibility.not_overruled(actor, clocks)])
    said = all_of([allowed, among.evidence, sql("indexed"), messages.recallable(clocks)])
    return Pool(
        Table(MEMORY, "memories_memory", seen, among.wanted),
        Table(MESSAGE, "conversations_message", said, FALSE),
        None,
        scope,
        [graph_digest(actor.project_id, one) for one in (actor.stamp(search.scope), *among.scopes)],
        search.limit,
        repr((among.wanted, sorted(among.statuses), search.as_of, search.known_at)),
        weighing.counting(actor, search.scope, clocks),
    )
