"""From a query to a block of text for a prompt."""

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
from keepwell.recall.context.working import MOST_TASKS, of_task, working
from keepwell.recall.profile import profile_of
from keepwell.recall.search import log, procedures
from keepwell.recall.search.bounds import RELEVANT
from keepwell.recall.search.pipeline import Timings, best_results, timings
from keepwell.recall.search.pool import REF_TYPES
from keepwell.recall.search.query import Search
from keepwell.recall.search.ranking import Ranking, Skipped, rank
from keepwell.recall.search.results import ChunkResult, MemoryResult, MessageResult, Result, quotations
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
    min_score: Share = RELEVANT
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
    """Of a memory, a message or a chunk."""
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


def assemble(actor: Actor, asked: ContextRequest) -> Context:
    with charges.one_search(actor):
        return _assembled(actor, asked)


def _assembled(actor: Actor, asked: ContextRequest) -> Context:
    settings = settings_of(actor)
    clocks = Clocks(asked.as_of, asked.known_at, settings.stale_after)
    ranking = rank(actor, asked, clocks)
    results = best_results(actor, asked, clocks, ranking)
    ranking.watch.report()
    offers = procedures.offers(actor, ranking, clocks)[: procedures.USUAL]
    lessons = procedures.lessons(actor, ranking, clocks, procedures.USUAL) if offers else []
    rules = [
        shown.Memory.of(one, clocks) for one in standing_rules(actor, asked.scope, clocks, all_runs=asked.all_runs)
    ]
    profile = _profile(actor, asked, clocks) if asked.whole_profile else []
    own = working(actor, asked.scope, clocks)
    tasks = board.open_tasks(actor)[:MOST_TASKS] if asked.open_tasks else []
    remembered = _distinct(
        [
            *(items.of_memory(memory, section="rules") for memory in rules),
            *map(items.of_offer, offers),
            *map(items.of_lesson, lessons),
            *(items.of_memory(memory, section="profile") for memory in profile),
            *_recalled(ranking, results),
        ]
    )
    latest, earlier = (
        of_conversation(
            actor, asked.scope, asked.conversation_id, clocks, all_runs=asked.all_runs, budget=asked.max_tokens // 3
        )
        if asked.conversation_id
        else ([], [])
    )
    quoted = {(item.id, item.text) for item in latest}
    remembered = [item for item in remembered if (item.id, item.text) not in quoted]
    offered = [
        *(item for item in remembered if item.section == "rules"),
        *own.essentials,
        *latest,
        *(item for item in remembered if item.section != "rules"),
        *(of_task(task) for task in tasks if task not in own.tasks),
        *own.extras,
        *earlier,
    ]
    block = layout.fit(offered, asked.max_tokens)
    used = {(item.type, item.id) for item in block.items}
    # Feedback on a whole recall is mostly about what is logged first.
    noted = [
        *((one.memory, one.match) for one in offers),
        *((one.memory, one.score) for one in lessons),
        *((memory, 1) for memory in (*rules, *profile)),
    ]
    unranked = {("memory", str(memory.id)): log.of_memory(memory, score) for memory, score in noted}
    seen = [one for name, one in unranked.items() if name in used]
    used -= unranked.keys()
    seen += [log.of_result(ref, one) for ref, one in results.items() if (one.type, str(one.id)) in used]
    sections = [
        Section(name=name, items=[Entry(**vars(item)) for item in block.items if item.section == name])
        for name in SECTIONS
    ]
    return Context(
        recall_id=log.record(
            actor, asked, clocks, seen, settings, "context", degraded=bool(ranking.skipped), query=ranking.sketch
        ),
        text=block.text,
        tokens=count_tokens(block.text),
        sections=[section for section in sections if section.items],
        omitted=len(offered) - len(block.items),
        skipped=ranking.skipped,
        explain=timings(ranking) if asked.explain else None,
    )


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
        drawn = [
            one.text for one in memories if any(result.sources[0].items() <= source.items() for source in one.sources)
        ]
        if sum(map(len, drawn)) < 0.8 * len(result.text):
            quotation = quoted.get(ref, result.text).removeprefix(f"{result.name}: ")
            yield from _by_voice(result, voices.get(ref // REF_TYPES, []), quotation)


def _by_voice(message: MessageResult, voices: Sequence[Voice], quotation: str) -> Iterator[Item]:
    """A quotation that runs from the speaker's own words into a tool's result is two items."""
    parts = [quotation]
    if len(voices) == 2:
        start = message.text.rfind(quotation)
        own = max(len(voices[0].text) - start, 0) if start >= 0 else 0
        parts = [quotation[:own], quotation[own:]]
    for voice, part in zip(voices, parts, strict=False):
        if part.strip():
            yield items.of_message(message, voice, part.strip())


def _distinct(offered: Sequence[Item]) -> list[Item]:
    """The same words are one line, unless they are under different keys or tell of different events."""
    first: dict[tuple[str, ...], Item] = {}
    for item in offered:
        words = unicodedata.normalize("NFC", item.text).strip('"').casefold().rstrip(".")
        first.setdefault((words, item.label, item.occasion), item)
    return list(first.values())
