"""The parameters of a search request."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, InstanceOf, model_validator

from keepwell.core import limits
from keepwell.core.scope import Scope
from keepwell.core.shapes import Count, Flag, Instant, JsonObject, Scoped, Share, stated
from keepwell.core.sql import Sql
from keepwell.store.memories.clocks import Status, Timed
from keepwell.store.memories.kinds import Prose

Strategy = Literal["semantic", "lexical", "graph", "temporal"]
STRATEGIES: list[Strategy] = list(get_args(Strategy))


class Search(Scoped, Timed):
    query: Annotated[Prose, stated(maxLength=limits.QUERY_CHARACTERS)]
    limit: Annotated[Count, Field(ge=1, le=limits.PAGE)] = 10
    include: Annotated[list[Literal["memories", "messages", "documents"]], Field(min_length=1)] = ["memories"]
    filters: JsonObject | None = None
    """Fields with a value or an operator, such as `{"metadata.level": {"gte": 9}}`, and `and`, `or` and `not`."""
    all_runs: Flag = False
    """Also see the named user's, or agent's, other runs."""
    min_score: Share = 0
    """Below 0.1, a result is most likely unrelated."""
    strategies: Annotated[list[Strategy], Field(min_length=1)] = STRATEGIES
    rerank: Flag = True
    asked_at: Instant | None = None
    """Anchors the query's "yesterday". It filters nothing."""
    explain: Flag = False

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        limits.require_within(len(self.query), limits.QUERY_CHARACTERS, field="query", unit="characters")
        return self

    @property
    def depth(self) -> int:
        """The least number of candidates that this search needs. With 0, the usual number is enough."""
        return 0


@dataclass(frozen=True)
class MemorySelection:
    """The memories that an interface has selected with its own filter syntax. The key's limits apply on top."""

    owners: Sql
    """A condition on ids alone, which every wanted memory meets. The others that meet it supply the statistics."""
    evidence: Sql
    """The same condition for messages, which serve as context for ranking."""
    wanted: Sql
    statuses: frozenset[Status]
    scopes: tuple[Scope, ...]
    """The scopes that the filter names. The query's entities are looked up in their graphs."""


class ManagedSearch(Search):
    """A search that selects as listing and deleting do: an id that is not named matches any value.

    The request's own ids decide only under which scope the recall is logged.
    """

    limit: Annotated[Count, Field(ge=1, le=limits.MEM0_RESULTS)] = 10
    among: InstanceOf[MemorySelection]

    @property
    def depth(self) -> int:
        return 3 * self.limit  # messages take places in each strategy's ranking too
