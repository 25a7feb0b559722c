"""From a query to a block of text for a prompt."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from keepwell.consolidation.profile import profile_of
from keepwell.context import items, layout
from keepwell.context.layout import SECTIONS, Item, SectionName
from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.errors import Unprocessable
from keepwell.core.shapes import Count, Flag, Share
from keepwell.core.sql import all_of, sql
from keepwell.core.tokens import count_tokens
from keepwell.memories import selectors, shown, visibility
from keepwell.memories.clocks import IN_FORCE, Clocks
from keepwell.memories.models import Memory
from keepwell.memories.state import State
from keepwell.projects.settings import settings_of
from keepwell.recall import log
from keepwell.recall.query import Search
from keepwell.recall.ranking import Ranking, Skipped, rank
from keepwell.recall.results import MemoryResult, Result, quotations
from keepwell.recall.search import Timings, best_results, timings

RELEVANT = 0.1
MOST_RULES = 1000


class ContextRequest(Search):
    max_tokens: Annotated[Count, Field(ge=1, le=limits.CONTEXT_TOKENS)] = 2000
    limit: Annotated[Count, Field(ge=1, le=limits.PAGE)] = 30
    min_score: Share = RELEVANT
    whole_profile: Flag = False
    """Add the user's profile whether or not it bears on the query."""


class Entry(BaseModel):
    type: str
    id: str
    text: str
    score: float | None


class Section(BaseModel):
    name: SectionName
    items: list[Entry]


class Context(BaseModel):
    recall_id: UUID
    text: str
    tokens: int
    sections: list[Section]
    omitted: int
    """How many relevant items did not fit."""
    skipped: list[Skipped] = Field([], exclude_if=lambda skipped: not skipped)
    explain: Timings | None = Field(None, exclude_if=lambda timed: timed is None)


def assemble(actor: Actor, asked: ContextRequest) -> Context:
    settings = settings_of(actor)
    clocks = Clocks(asked.as_of, asked.known_at, settings.stale_after)
    ranking = rank(actor, asked, clocks)
    results = best_results(actor, asked, clocks, ranking)
    rules, profile = (
        _standing_rules(actor, asked, clocks),
        _profile(actor, asked, clocks) if asked.whole_profile else [],
    )
    offered = _distinct(
        [
            *(items.of_memory(memory, section="rules") for memory in rules),
            *(items.of_memory(memory, section="profile") for memory in profile),
            *_recalled(ranking, results),
        ]
    )
    block = layout.fit(offered, asked.max_tokens)
    used = {(item.type, item.id) for item in block.items}
    seen = [log.of_memory(memory, 1) for memory in (*rules, *profile) if ("memory", str(memory.id)) in used]
    used -= {("memory", str(memory.id)) for memory in (*rules, *profile)}
    seen += [log.of_result(ref, one) for ref, one in results.items() if (one.type, str(one.id)) in used]
    sections = [
        Section(name=name, items=[Entry(**vars(item)) for item in block.items if item.section == name])
        for name in SECTIONS
    ]
    return Context(
        recall_id=log.record(actor, asked, clocks, seen, settings, "context"),
        text=block.text,
        tokens=count_tokens(block.text),
        sections=[section for section in sections if section.items],
        omitted=len(offered) - len(block.items),
        skipped=ranking.skipped,
        explain=timings(ranking) if asked.explain else None,
    )


def _standing_rules(actor: Actor, asked: Search, clocks: Clocks) -> list[shown.Memory]:
    """Neither the query nor its filters narrow these."""
    scope = visibility.recallable(actor, asked.scope, all_runs=asked.all_runs)
    ruling = all_of(
        [
            scope,
            clocks.condition(IN_FORCE),
            visibility.not_overruled(actor, clocks),
            sql("namespace = 'policy' AND origin = 'admin'"),
        ]
    )
    rows = list(Memory.objects.filter(ruling.condition).order_by("-shared", "created_at", "id")[: MOST_RULES + 1])
    if len(rows) > MOST_RULES:
        raise Unprocessable(f"This scope has more than {MOST_RULES:,} standing rules.", code="rules_exceed_budget")
    return [shown.Memory.of(State.model_validate(row), clocks) for row in rows]


def _profile(actor: Actor, asked: Search, clocks: Clocks) -> list[shown.Memory]:
    profile = profile_of(actor, asked.scope, clocks, all_runs=asked.all_runs)
    ids = [item.id for name, section in profile if name != "user_id" for item in section]
    rows = selectors.readable(actor).filter(clocks.condition(IN_FORCE).condition, id__in=ids)
    return [
        shown.Memory.of(State.model_validate(row), clocks) for row in sorted(rows, key=lambda row: ids.index(row.id))
    ]


def _recalled(ranking: Ranking, results: Mapping[int, Result]) -> Iterator[Item]:
    """Best first. A message is left out if the memories drawn from it say nearly all that it does."""
    memories = [result for result in results.values() if isinstance(result, MemoryResult)]
    quoted = quotations(ranking, [ref for ref, result in results.items() if not isinstance(result, MemoryResult)])
    for ref, result in results.items():
        if isinstance(result, MemoryResult):
            yield items.of_memory(result, score=result.score)
            continue
        drawn = [
            one.text for one in memories if any(result.sources[0].items() <= source.items() for source in one.sources)
        ]
        if sum(map(len, drawn)) < 0.8 * len(result.text):
            yield items.of_message(result, quoted.get(ref, result.text).removeprefix(f"{result.name}: "))


def _distinct(offered: Sequence[Item]) -> list[Item]:
    first: dict[tuple[str, ...], Item] = {}
    for item in offered:
        dates = item.note.partition("about ")[2][:10]
        first.setdefault((item.text.strip('"').casefold().rstrip("."), dates), item)
    return list(first.values())
