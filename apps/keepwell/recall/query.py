"""What a search asks."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from keepwell.core import limits
from keepwell.core.shapes import Count, Flag, Instant, JsonObject, Scoped, Share
from keepwell.memories.clocks import Timed
from keepwell.memories.kinds import Prose

Strategy = Literal["semantic", "lexical", "graph", "temporal"]
STRATEGIES: list[Strategy] = list(get_args(Strategy))


class Search(Scoped, Timed):
    query: Prose
    limit: Annotated[Count, Field(ge=1, le=limits.PAGE)] = 10
    include: Annotated[list[Literal["memories", "messages", "documents"]], Field(min_length=1)] = ["memories"]
    filters: JsonObject | None = None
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
