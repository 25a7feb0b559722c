"""Replies about memories, search, conversations, documents and the graph.

Words such as `status` are plain strings, since a newer server may know more of them.
"""

from datetime import date, datetime
from typing import Any

from keepwell.client.reply import Reply

Json = dict[str, Any]


class Scoped(Reply):
    user_id: str | None
    agent_id: str | None
    run_id: str | None
    shared: str | None


class Signature(Reply):
    """Who acted."""

    role: str
    key_id: str | None
    operation_id: str | None


class Mention(Reply):
    name: str
    type: str
    known_as: str | None


class Relation(Reply):
    subject: Mention
    predicate: str
    object: Mention
    negated: bool
    exclusive: bool | None
    unsure: bool


class Episode(Reply):
    situation: str
    action: str | None
    evidence: str | list[str] | None
    outcome: str | None
    lesson: str | None


class Procedure(Reply):
    triggers: list[str]
    steps: list[str]


class Memory(Scoped):
    id: str
    text: str
    kind: str
    sort: str | None
    namespace: str
    key: str | None
    value: Any
    episode: Episode | None
    procedure: Procedure | None
    relations: list[Relation]
    entities: list[Mention]
    status: str
    origin: str
    confidence: float
    sources: list[Json]
    evidence_count: int
    metadata: Json
    occurred_start: date | None
    occurred_end: date | None
    valid_from: datetime
    valid_to: datetime | None
    expires_at: datetime | None
    superseded_by: str | None
    conflicts_with: list[str]
    version: int
    created_by: Signature
    created_at: datetime
    updated_at: datetime
    last_verified_at: datetime


class WrittenMemory(Memory):
    """The memory after a write. `outcome` is `held` if the write awaits review."""

    outcome: str
    rule: str
    review_id: str | None
    superseded: list[str]
    redactions: dict[str, int]


class WrittenBatch(Reply):
    results: list[WrittenMemory]


class Deleted(Reply):
    """`held` and `refused` count what policy kept."""

    deleted: int
    held: int
    refused: int
    redactions: dict[str, int]


class LedgerEntry(Reply):
    number: int
    action: str
    memory_id: str
    recorded_at: datetime
    observed_at: datetime | None
    actor: Signature
    imported_by: Signature | None
    reason: str | None
    rule: str | None
    changed: list[str]
    memory: Memory
    link: str


class Chunk(Scoped):
    id: str
    text: str
    document_id: str
    title: str | None
    heading: str | None
    namespace: str
    origin: str
    metadata: Json
    timestamp: datetime
    sources: list[Json]


class Message(Scoped):
    id: str
    conversation_id: str
    role: str
    name: str | None
    origin: str
    text: str
    timestamp: datetime
    metadata: Json
    message: Json
    hidden: bool


class Provenance(Reply):
    memory: Memory
    sightings: list[Json]
    messages: list[Json]
    chunks: list[Chunk]
    evidence: list[Memory]
    supersedes: list[Memory]
    conflicts: list[Memory]
    approvals: list[Json]
    history: list[LedgerEntry]


class Skipped(Reply):
    stage: str
    detail: str


class SearchResult(Scoped):
    """A `memory`, a `message` or a `chunk`, as `type` says. The fields of the other types are None."""

    type: str
    id: str
    text: str
    score: float
    origin: str
    sources: list[Json]
    metadata: Json
    explain: Json | None
    namespace: str | None
    timestamp: datetime | None
    conversation_id: str | None
    role: str | None
    name: str | None
    document_id: str | None
    title: str | None
    heading: str | None

    @property
    def memory(self) -> Memory | None:
        return Memory(self.raw) if self.type == "memory" else None


class SearchResults(Reply):
    recall_id: str
    results: list[SearchResult]
    skipped: list[Skipped]
    explain: Json | None


class Offer(Reply):
    memory: Memory
    match: float
    value: float
    outcomes: int


class Lesson(Reply):
    memory: Memory
    score: float


class Guidance(Reply):
    recall_id: str
    procedures: list[Offer]
    lessons: list[Lesson]
    skipped: list[Skipped]


class SectionItem(Reply):
    type: str
    id: str
    text: str
    score: float | None
    origin: str | None
    label: str
    note: str


class Section(Reply):
    name: str
    items: list[SectionItem]


class Context(Reply):
    """`text` is ready for a prompt."""

    recall_id: str
    text: str
    tokens: int
    sections: list[Section]
    omitted: int
    skipped: list[Skipped]
    explain: Json | None


class Progress(Reply):
    stage: str
    done: int
    total: int


class Failure(Reply):
    code: str
    detail: str


class Operation(Reply):
    id: str
    kind: str
    status: str
    progress: Progress | None
    result: Json | None
    error: Failure | None
    attempts: int
    redactions: dict[str, int]
    created_at: datetime
    finished_at: datetime | None


class ConversationSummary(Reply):
    done: list[str]
    decided: list[str]
    remaining: list[str]


class Conversation(Scoped):
    id: str
    namespace: str
    messages: int
    summary: ConversationSummary | None
    created_at: datetime
    updated_at: datetime


class Window(Reply):
    """`messages` are ready for a chat model."""

    messages: list[Json]
    tokens: int
    has_summary: bool
    omitted: int


class DeletedConversation(Reply):
    id: str
    deleted: bool
    messages: int


class DeletedMessage(Reply):
    id: str
    conversation_id: str
    deleted: bool


class Document(Scoped):
    id: str
    version: int
    status: str
    title: str | None
    namespace: str
    metadata: Json
    filename: str | None
    format: str | None
    encoding: str | None
    size: int
    sha256: str
    pages: int | None
    chunks: int
    redactions: dict[str, int]
    operation_id: str
    created_at: datetime
    published_at: datetime | None
    retired_at: datetime | None


class DocumentText(Reply):
    id: str
    version: int
    text: str


class DeletedDocument(Reply):
    id: str
    deleted: bool
    retired: list[str]


class ProfileItem(Reply):
    id: str
    text: str
    origin: str
    valid_from: datetime
    stale: bool
    conflicted: bool


class Profile(Reply):
    user_id: str
    identity: list[ProfileItem]
    preferences: list[ProfileItem]
    people: list[ProfileItem]
    instructions: list[ProfileItem]
    observations: list[ProfileItem]


class Entity(Scoped):
    id: str
    name: str
    type: str
    aliases: list[str]
    memories: int


class Node(Reply):
    id: str
    name: str
    type: str


class Edge(Reply):
    subject: Node
    predicate: str
    object: Node
    negated: bool
    memory_id: str
    text: str
    status: str
    valid_from: datetime
    valid_to: datetime | None


class Neighbourhood(Reply):
    entity: Entity
    entities: list[Entity]
    relations: list[Edge]
    truncated: bool


class Paths(Reply):
    paths: list[list[Edge]]
    truncated: bool
