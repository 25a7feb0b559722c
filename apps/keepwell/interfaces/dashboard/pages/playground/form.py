"""The playground's form, and the search or context that it stands for."""

from typing import Annotated, Any, Literal

from pydantic import Field

from keepwell.core import limits
from keepwell.core.errors import Invalid
from keepwell.core.shapes import Scoped, parse
from keepwell.core.storable import read_json
from keepwell.recall.context.assembly import ContextRequest
from keepwell.recall.search.query import Search


class PlaygroundQuery(Scoped):
    """The fields that a link to the playground may fill in."""

    query: Annotated[str, Field(max_length=limits.QUERY_CHARACTERS)] = ""
    mode: Literal["search", "context"] = "search"


class PlaygroundForm(PlaygroundQuery):
    """Converts the browser's text to values. `Search` then validates them, as it does for the API."""

    limit: int | None = None
    min_score: float | None = None
    include: list[str] = []
    strategies: list[str] = []
    rerank: bool = False
    all_runs: bool = False
    as_of: str | None = None
    known_at: str | None = None
    asked_at: str | None = None
    filters: str | None = None
    max_tokens: int | None = None
    conversation_id: str | None = None
    whole_profile: bool = False
    open_tasks: bool = False

    def to_search(self) -> Search:
        if not self.include:
            raise Invalid("Under “Look in”, tick at least one.")
        if not self.strategies:
            raise Invalid("Under “Strategies”, tick at least one.")
        shape = ContextRequest if self.mode == "context" else Search
        fields: dict[str, Any] = self.model_dump(include=set(shape.model_fields), exclude_none=True)
        if self.filters:
            fields["filters"] = read_json(self.filters, field="filters")
        return parse(shape, fields | {"explain": True})

    def hidden_fields(self) -> list[tuple[str, object]]:
        """Returns the form as (name, value) pairs, for another form that repeats the same query."""
        given = self.model_dump(include=set(PlaygroundForm.model_fields), exclude_none=True)
        return [(name, one) for name, value in given.items() for one in (value if isinstance(value, list) else [value])]
