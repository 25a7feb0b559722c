"""Formats memories, procedures, messages and chunks as items for a prompt."""

from dataclasses import replace

from keepwell.core.actor import Origin
from keepwell.recall.context.layout import Item, SectionName
from keepwell.recall.context.working import with_reason
from keepwell.recall.search.procedures import Lesson, Offer
from keepwell.recall.search.results import ChunkResult, MessageResult
from keepwell.store.memories import shown
from keepwell.store.memories.clocks import Status
from keepwell.store.memories.relations import USER
from keepwell.store.memories.state import text_with_fields
from keepwell.writing.conversations.chat import Voice
from keepwell.writing.work import record

OUTSIDE = "outside source"
# What the user said needs no note.
_ORIGIN_NOTES = {Origin.ADMIN: "from an admin", Origin.MODEL: "inferred", Origin.EXTERNAL: OUTSIDE}


def of_memory(memory: shown.Memory, *, section: SectionName | None = None, score: float | None = None) -> Item:
    notes = [f"{memory.valid_from:%Y-%m-%d}"] if section != "rules" else []
    if memory.occurred_start:
        span = dict.fromkeys(map(str, (memory.occurred_start, memory.occurred_end)))
        notes.append(f"about {' to '.join(span)}")
    if memory.status == Status.STALE:
        notes.append("unverified lately")
    if memory.conflicts_with:
        notes.append("disputed")
    text = text_with_fields(memory.text, memory.value, memory.episode or memory.procedure)
    if record.is_decision(memory.namespace, memory.origin, memory.shared):
        section = "decisions"
        text = with_reason(text, record.reason_in(memory.metadata))
    section = section or ("profile" if _describes_user(memory) else "memories")
    if memory.origin in _ORIGIN_NOTES and section not in ("rules", "decisions"):
        notes.append(_ORIGIN_NOTES[memory.origin])
    return Item(
        section,
        "memory",
        str(memory.id),
        text,
        ", ".join(notes),
        score,
        origin=memory.origin,
        label=memory.key or "",
        event=str(memory.id if memory.kind == "episodic" else memory.occurred_start or ""),
    )


def of_offer(offer: Offer) -> Item:
    item = of_memory(offer.memory, section="procedures", score=offer.match)
    tried = f", value {offer.value:+.2f}, outcomes {offer.outcomes}" if offer.outcomes else ""
    return replace(item, note=item.note + tried)


def of_lesson(lesson: Lesson) -> Item:
    item = of_memory(lesson.memory, section="procedures", score=lesson.score)
    return replace(item, note=f"{item.note}, a like episode")


def of_message(message: MessageResult, voice: Voice, quotation: str) -> Item:
    text = quotation if quotation.strip() == voice.text.strip() else f"… {quotation} …"
    note = f"{message.timestamp:%Y-%m-%d}, {speaker_note(voice)}"
    return Item(
        "evidence", "message", message.id, f'"{text}"', note, message.score, origin=voice.origin, label=voice.name
    )


def speaker_note(voice: Voice) -> str:
    return f"tool, {OUTSIDE}" if voice.origin == Origin.EXTERNAL else voice.role


def of_chunk(chunk: ChunkResult) -> Item:
    [source] = chunk.sources
    notes = [OUTSIDE, f"document {chunk.document_id}", chunk.title, f"version {source['version']}", chunk.heading]
    if "page" in source:
        notes.append(f"page {source['page']}")
    # A title with a bracket in it must not end the note.
    note = ", ".join(filter(None, notes)).replace("(", "[").replace(")", "]")
    return Item("evidence", "chunk", str(chunk.id), f'"{chunk.text}"', note, chunk.score, origin=Origin.EXTERNAL)


def _describes_user(memory: shown.Memory) -> bool:
    """Whether the memory belongs in the profile: an observation, or a fact such as where the user lives."""
    defining = any(one.subject.key == USER and one.one_at_a_time for one in memory.relations[:1])
    return memory.kind == "observation" or (memory.kind == "semantic" and defining)
