"""The records that one search may see, as SQL that every strategy starts from."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from keepwell.conversations import selectors as messages
from keepwell.core.actor import Actor
from keepwell.core.sql import Sql, all_of, joined, sql
from keepwell.memories import filters, visibility
from keepwell.memories import selectors as memories
from keepwell.memories.clocks import IN_FORCE, Clocks
from keepwell.passages.space import current_space
from keepwell.recall.query import Search

RecordType = Literal["memory", "message"]


class Ref(NamedTuple):
    type: RecordType
    row: int


class Hit(NamedTuple):
    ref: Ref
    passage_id: int
    """The window of its text that matched best."""
    score: float


@dataclass(frozen=True)
class Pool:
    passages: Sql
    """A FROM clause: the visible records as `r`, joined to their passages as `p`."""


def pool_for(actor: Actor, search: Search, clocks: Clocks) -> Pool:
    seen = visibility.recallable(actor, search.scope, all_runs=search.all_runs)
    of_memories = [clocks.condition(IN_FORCE), visibility.not_overruled(actor, clocks)]
    tables = {
        "memories": ("memory", "memories_memory", all_of(of_memories), memories.COLUMNS),
        "messages": ("message", "conversations_message", messages.existing(clocks), messages.COLUMNS),
    }
    parts = [
        sql(
            f"SELECT '{type_}' AS type, row, passage_key FROM {table} WHERE %s",
            all_of(
                [seen, timely if name in search.include else Sql("FALSE"), filters.condition(search.filters, columns)]
            ),
        )
        for name, (type_, table, timely, columns) in tables.items()
    ]
    records = joined(" UNION ALL ", parts)
    return Pool(
        sql("(%s) r JOIN passages_passage p ON p.key = r.passage_key AND p.space_id = %s", records, current_space().id)
    )
