"""Assembles the context for a query: one block of text for a prompt, within a token budget."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from keepwell.billing.metering import charges
from keepwell.core import limits
from keepwell.core.actor import Actor, Origin
from keepwell.core.shapes import Count, Flag, Name, Share
from keepwell.core.text import count_tokens
from keepwell.recall.context import items, layout
from keepwell.recall.context.conversation import of_conversation
from keepwell.recall.context.layout import SECTIONS, Item, SectionName
from keepwell.recall.context.rules import standing_rules
from keepwell.recall.context.working import MOST_TASKS, of_task, read_working_state
from keepwell.recall.profile import profile_of
from keepwell.recall.search import log, procedures
from keepwell.recall.search.bounds import RELEVANT_SCORE
from keepwell.recall.search.pipeline import Timings, best_results, timings
from keepwell.recall.search.query import Search
from keepwell.recall.search.ranking import Ranking, Skipped, rank
from keepwell.recall.search.results import ChunkResult, MemoryResult, MessageResult, Result, quotations
from keepwell.recall.search.visible_records import REF_TYPES
from keepwell.store.memories import selectors, shown
from keepwell.store.memories.clocks import IN_FORCE, Clocks
from keepwell.store.memories.state import State
from keepwell.workspaces.projects.settings import settings_of
from keepwell.writing.conversations import reading
from keepwell.writing.conversations.chat import Voice
from keepwell.writing.work import board


class ContextRequest(Search):
    max_tokens: Annotated[Count, Field(ge=1, le=limits.CONTEXT_TOKENS)] = 2000
    limit: Annotated[Count, Field(ge=1, le=limits.PAGE)] = 30
    min_score: Share = RELEVANT_SCORE
    whole_profile: Flag = False
    """Add the user's profile whether or not it bears on the query."""
    conversation_id: Name | None = None
    """Add this conversation's summary and latest turns."""
    open_tasks: Flag = False
    """Add the project's unfinished tasks as they are now. Any agent can write those, without review."""


class Entry(BaseModel):
    type: str
    id: str
    text: str
    score: float | None
    origin: Origin | None
    """The origin of a memory, a message or a chunk."""
    label: str
    """A memory's key, or a speaker's name."""
    note: str
    """What `text` has in brackets before it: its dates, who it is from, and any doubt about it."""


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


def assemble(actor: Actor, request: ContextRequest) -> Context:
    with charges.one_search(actor):
        return _assemble(actor, request)


def _assemble(actor: Actor, request: ContextRequest) -> Context:
    settings = settings_of(actor)
    clocks = Clocks(request.as_of, request.known_at, settings.stale_after)
    ranking = rank(actor, request, clocks)
    results = best_results(actor, request, clocks, ranking)
    ranking.stopwatch.report()
    offers = procedures.offers(actor, ranking, clocks)[: procedures.DEFAULT_LIMIT]
    lessons = procedures.lessons(actor, ranking, clocks, procedures.DEFAULT_LIMIT) if offers else []
    rules = [
        shown.Memory.of(one, clocks) for one in standing_rules(actor, request.scope, clocks, all_runs=request.all_runs)
    ]
    profile = _profile_memories(actor, request, clocks) if request.whole_profile else []
    working_state = read_working_state(actor, request.scope, clocks)
    tasks = board.open_tasks(actor)[:MOST_TASKS] if request.open_tasks else []
    remembered = _without_duplicates(
        [
            *(items.of_memory(memory, section="rules") for memory in rules),
            *map(items.of_offer, offers),
            *map(items.of_lesson, lessons),
            *(items.of_memory(memory, section="profile") for memory in profile),
            *_result_items(ranking, results),
        ]
    )
    latest: list[Item] = []
    earlier: list[Item] = []
    if request.conversation_id:
        budget = request.max_tokens // 3
        latest, earlier = of_conversation(
            actor, request.scope, request.conversation_id, clocks, all_runs=request.all_runs, budget=budget
        )
    quoted = {(item.id, item.text) for item in latest}
    remembered = [item for item in remembered if (item.id, item.text) not in quoted]
    by_importance = [
        *(item for item in remembered if item.section == "rules"),
        *working_state.essentials,
        *latest,
        *(item for item in remembered if item.section != "rules"),
        *(of_task(task) for task in tasks if task not in working_state.tasks),
        *working_state.extras,
        *earlier,
    ]
    block = layout.fit(by_importance, request.max_tokens)
    # Feedback on a whole recall counts most for the records that are logged first, so these come before the results.
    unranked = [
        *((one.memory, one.match) for one in offers),
        *((one.memory, one.score) for one in lessons),
        *((memory, 1) for memory in (*rules, *profile)),
    ]
    logged = _results_to_log(block, unranked, results)
    sections = [
        Section(name=name, items=[Entry(**vars(item)) for item in block.items if item.section == name])
        for name in SECTIONS
    ]
    return Context(
        recall_id=log.record(
            actor, request, clocks, logged, settings, "context", degraded=bool(ranking.skipped), query=ranking.sketch
        ),
        text=block.text,
        tokens=count_tokens(block.text),
        sections=[section for section in sections if section.items],
        omitted=len(by_importance) - len(block.items),
        skipped=ranking.skipped,
        explain=timings(ranking) if request.explain else None,
    )


def _results_to_log(
    block: layout.Block, unranked: Sequence[tuple[shown.Memory, float]], results: Mapping[int, Result]
) -> list[log.LoggedResult]:
    """Returns a log entry for each record that is in the block, once, with the unranked memories first."""
    entries = {("memory", str(memory.id)): log.of_memory(memory, score) for memory, score in unranked}
    in_block = {(item.type, item.id) for item in block.items}
    logged = [entry for key, entry in entries.items() if key in in_block]
    remaining = in_block - entries.keys()
    return logged + [log.of_result(ref, one) for ref, one in results.items() if (one.type, str(one.id)) in remaining]


def _profile_memories(actor: Actor, request: Search, clocks: Clocks) -> list[shown.Memory]:
    profile = profile_of(actor, request.scope, clocks, all_runs=request.all_runs)
    ids = [item.id for name, section in profile if name != "user_id" for item in section]
    rows = selectors.readable(actor).filter(clocks.condition(IN_FORCE).condition, id__in=ids)
    return [
        shown.Memory.of(State.model_validate(row), clocks) for row in sorted(rows, key=lambda row: ids.index(row.id))
    ]


def _result_items(ranking: Ranking, results: Mapping[int, Result]) -> Iterator[Item]:
    """Yields the results as items, best first. A message is left out if its memories say nearly all that it does."""
    memories = [result for result in results.values() if isinstance(result, MemoryResult)]
    messages = [ref for ref, result in results.items() if isinstance(result, MessageResult)]
    quoted = quotations(ranking, messages)
    voices = reading.voices_by_row([ref // REF_TYPES for ref in messages])
    for ref, result in results.items():
        if isinstance(result, MemoryResult):
            yield items.of_memory(result, score=result.score)
            continue
        if isinstance(result, ChunkResult):
            yield items.of_chunk(result)
            continue
        extracted = [
            one.text for one in memories if any(result.sources[0].items() <= source.items() for source in one.sources)
        ]
        if sum(map(len, extracted)) < 0.8 * len(result.text):
            quotation = quoted.get(ref, result.text).removeprefix(f"{result.name}: ")
            yield from _message_items(result, voices.get(ref // REF_TYPES, []), quotation)


def _message_items(message: MessageResult, voices: Sequence[Voice], quotation: str) -> Iterator[Item]:
    """Yields the quotation as one item, or as two if it runs from the speaker's own words into a tool's result."""
    parts = [quotation]
    if len(voices) == 2:
        start = message.text.rfind(quotation)
        own_length = max(len(voices[0].text) - start, 0) if start >= 0 else 0
        parts = [quotation[:own_length], quotation[own_length:]]
    for voice, part in zip(voices, parts, strict=False):
        if part.strip():
            yield items.of_message(message, voice, part.strip())


def _without_duplicates(offered: Sequence[Item]) -> list[Item]:
    """Keeps the first of the items that have the same words, unless their labels or their events differ."""
    first: dict[tuple[str, ...], Item] = {}
    for item in offered:
        words = unicodedata.normalize("NFC", item.text).strip('"').casefold().rstrip(".")
        first.setdefault((words, item.label, item.event), item)
    return list(first.values())
