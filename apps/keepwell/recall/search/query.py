"""What a search asks."""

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
        """How many candidates it needs, where the usual number may be too few."""
        return 0


@dataclass(frozen=True)
class Among:
    """Memories that an interface has chosen by its own grammar. The key's limits are applied outside these."""

    owners: Sql
    """A condition on ids alone, which all the wanted meet. The rest of what meets it gives them their statistics."""
    evidence: Sql
    """The same for messages, which lend context."""
    wanted: Sql
    statuses: frozenset[Status]
    scopes: tuple[Scope, ...]
    """Those that it names, where the query's entities are looked for."""


class ManagedSearch(Search):
    """By the rule of list and delete: ids that are not named are free. Its own ids only file it in the log."""

    limit: Annotated[Count, Field(ge=1, le=limits.MEM0_RESULTS)] = 10
    among: InstanceOf[Among]

    @property
    def depth(self) -> int:
        return 3 * self.limit  # messages take places in each strategy's ranking too
