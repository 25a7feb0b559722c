"""The records of format 1, which docs/reference/archive.md describes. Every later release must still read them."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Generic, Literal, Self, TypeVar
from uuid import UUID

from django.utils import timezone
from pydantic import AfterValidator, Field, field_validator, model_validator

from keepwell.core import limits
from keepwell.core.actor import Origin, Signature
from keepwell.core.scope import Scope
from keepwell.core.shapes import Count, Flag, Instant, JsonObject, Name, Scoped, Shape, Share, parse
from keepwell.core.storable import as_stored, size_of
from keepwell.language.marking.marks import Sort
from keepwell.store.actions.proposals import Correction
from keepwell.store.memories.chain import REMOVALS
from keepwell.store.memories.kinds import Episode, Kind, Procedure
from keepwell.store.memories.relations import Mention, Relation
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.models import Review
from keepwell.store.policy.rules import Action, RuleSet
from keepwell.store.redaction.labels import Label
from keepwell.workspaces.projects.llm import INSTRUCTION_CHARACTERS
from keepwell.workspaces.projects.settings import Settings
from keepwell.writing.conversations.chat import ChatMessage
from keepwell.writing.conversations.summary import Summary
from keepwell.writing.documents.formats import base
from keepwell.writing.feedback import sketches
from keepwell.writing.feedback.shapes import Signal
from keepwell.writing.work.progress import Progress

CLOCK_SKEW = timedelta(minutes=5)
# A redaction's marker can be longer than its secret, so what is stored may exceed what a caller can send.
_GROWTH = 4


def _not_in_future(moment: datetime) -> datetime:
    if moment > timezone.now() + CLOCK_SKEW:
        raise ValueError("is in the future; check the clocks of both servers")
    return moment


def _not_a_removal(action: str) -> str:
    if action in REMOVALS:
        raise ValueError("is an action that only this server's own ledger can record")
    return action


def _small(value: object) -> object:
    limits.require_within(size_of(value), _GROWTH * limits.METADATA_BYTES, field="a value", unit="bytes")
    return value


T = TypeVar("T")
Small = Annotated[T, AfterValidator(_small)]
Past = Annotated[Instant, AfterValidator(_not_in_future)]
Number = Annotated[Count, Field(ge=0, le=10**9)]
Position = Annotated[Count, Field(ge=-(10**9), le=10**9)]
Word = Annotated[str, Field(pattern=r"^[a-z_]{1,40}$")]
Note = Annotated[str, Field(max_length=_GROWTH * limits.REASON_CHARACTERS)]
Offset = Annotated[Count, Field(gt=-16 * 3600, lt=16 * 3600)]


class Record(Shape):
    @property
    def owner(self) -> Scope:
        """The ids by which erasure finds it."""
        return Scope()


class Owned(Scoped, Record):
    @property
    def owner(self) -> Scope:
        return self.scope

    @model_validator(mode="after")
    def _has_a_scope(self) -> Self:
        self.scope.require_writable()
        return self


class MessageSource(Shape):
    type: Literal["message"]
    id: Name
    conversation_id: Name
    run_id: Name | None = None


class DocumentSource(Shape):
    type: Literal["document"]
    id: Name
    version: Number
    page: Number | None = None
    start: Number
    end: Number


class MemorySource(Shape):
    type: Literal["memory"]
    id: UUID


Source = Annotated[MessageSource | DocumentSource | MemorySource, Field(discriminator="type")]


class Said(Shape):
    """One occasion on which a memory was stated."""

    at: Instant
    origin: Origin
    confidence: Share
    expires_at: Instant | None = None
    turn: Annotated[Count, Field(ge=0, lt=2**63)] = 0


class MemoryRecord(Owned):
    id: UUID
    text: Annotated[str, Field(min_length=1, max_length=_GROWTH * limits.MEMORY_CHARACTERS)]
    kind: Kind
    sort: Sort | None = None
    namespace: Label
    key: Label | None = None
    value: Small[Any] = None
    episode: Episode | None = None
    procedure: Procedure | None = None
    metadata: Small[JsonObject]
    relations: Annotated[tuple[Relation, ...], Field(max_length=limits.RELATIONS)]
    entities: Annotated[tuple[Mention, ...], Field(max_length=_GROWTH * limits.RELATIONS)]
    occurred_start: date | None = None
    occurred_end: date | None = None
    offset_seconds: Offset
    standing: Standing
    origin: Origin
    confidence: Share
    sources: Annotated[tuple[Source, ...], Field(max_length=limits.MESSAGES)]
    sightings: Annotated[tuple[Said, ...], Field(min_length=1, max_length=1000)]
    evidence_count: Number
    valid_from: Instant
    valid_to: Instant | None = None
    expires_at: Instant | None = None
    superseded_by: UUID | None = None
    closed: Flag
    conflicts_with: Annotated[tuple[UUID, ...], Field(max_length=1000)]
    version: Number
    created_by: Signature
    created_at: Past
    updated_at: Past
    last_verified_at: Instant

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.occurred_start is None) != (self.occurred_end is None):
            raise ValueError("occurred_start and occurred_end go together")
        times = [said.at for said in self.sightings]
        if times != sorted(times):
            raise ValueError("sightings must be in order of time")
        if structure := self.episode or self.procedure:
            _small(structure.model_dump())
        return self

    def state(self) -> State:
        sources = [source.model_dump(mode="json", exclude_none=True) for source in self.sources]
        derived = {"scope": self.scope, "key": self.key or "", "sources": sources, "value": as_stored(self.value)}
        return State.model_validate(vars(self) | derived, from_attributes=True)


class EntryRecord(Record):
    recorded_at: Past
    action: Annotated[Word, AfterValidator(_not_a_removal)]
    actor: Signature
    changed: Annotated[list[Word], Field(max_length=100)]
    observed_at: Instant | None = None
    reason: Note | None = None
    rule: Note | None = None
    memory: MemoryRecord

    @property
    def owner(self) -> Scope:
        return self.memory.scope


class Supersession(Shape):
    supersedes: Annotated[list[UUID], Field(max_length=limits.BATCH)]
    sign_off: Literal[True] | None = None


class ReviewRecord(Owned):
    id: UUID
    status: Review.Status
    action: Action
    memory_id: UUID
    memory_version: Number
    namespace: Label
    origin: Origin
    change: JsonObject
    rule: Note
    requested_by: Signature
    author: Name | None = None
    created_at: Past
    decided_by: Signature | None = None
    decided_at: Past | None = None
    decided_reason: Note

    @model_validator(mode="after")
    def _can_be_decided(self) -> Self:
        parse(Supersession if self.action == "create" else Correction, self.change)
        if self.status != Review.Status.OPEN and not (self.decided_by and self.decided_at):
            raise ValueError("a review that is not open needs decided_by and decided_at")
        return self


class ThemeRecord(Owned):
    namespace: Label
    stem: Annotated[str, Field(max_length=limits.MEMORY_CHARACTERS)] | None = None
    members: list[UUID]
    occasions: Number
    observation_id: UUID | None = None
    up_to_date: Flag


class ConversationRecord(Owned):
    id: Name
    namespace: Label
    named: Flag
    length: Number
    opening: Number
    piecemeal: Flag
    summary: Summary | None = None
    summed_up_to: Number
    summary_omits: list[Number] = []
    created_at: Past
    updated_at: Past


class KeptText(Shape):
    """What is known of a message whose text is still kept."""

    said_at: Instant
    received_at: Past
    operation_id: UUID
    metadata: Small[JsonObject]
    hidden_by: list[UUID] = []


class MessageRecord(Owned):
    conversation_id: Name
    namespace: Label
    id: Name
    position: Position
    follows: Position | None = None
    turn: Flag
    message: ChatMessage | None = None
    receipt: KeptText | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.message is None) != (self.receipt is None):
            raise ValueError("message and receipt go together")
        size = len(self.message.text) if self.message else 0
        limits.require_within(size, _GROWTH * limits.MESSAGE_CHARACTERS, field="message", unit="characters")
        return self


class SentAs(Shape):
    filename: Note
    media_type: Note
    format: base.Format | None = None
    encoding: Name | None = None


class DocumentRecord(Owned):
    id: Name
    version: Annotated[Number, Field(ge=1)]
    version_id: UUID
    namespace: Label
    title: Note
    metadata: Small[JsonObject]
    sent_as: SentAs
    size: Annotated[Count, Field(ge=0, le=limits.REQUEST_BYTES)]
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    format: base.Format
    encoding: Name | None = None
    pages: Number | None = None
    redactions: Annotated[dict[Word, Number], Field(max_length=100)]
    operation_id: UUID
    created_at: Past
    published_at: Past
    retired_at: Past | None = None
    text: Annotated[str, Field(max_length=_GROWTH * base.CHARACTERS)]


class WorkRecord(Owned):
    task_id: Name | None = None
    namespace: Label
    episode_id: UUID | None = None
    version: Number
    state: Progress
    changed: Annotated[list[Word], Field(max_length=100)]
    reason: Note
    actor: Signature
    author: Name | None = None
    created_at: Past

    @model_validator(mode="after")
    def _is_a_task_or_a_run(self) -> Self:
        if not (self.shared == "project" if self.task_id else self.run_id):
            raise ValueError('needs either a run_id, or a task_id and shared "project"')
        size = len(self.state.model_dump_json().encode())
        limits.require_within(size, limits.STATE_BYTES, field="state", unit="bytes")
        return self


class HandoffRecord(Scoped, Record):
    id: UUID
    shared: None = None
    summary: str
    completed: Annotated[list[Note], Field(max_length=limits.STEPS)]
    remaining: Annotated[list[Note], Field(max_length=limits.STEPS)]
    task_ids: Annotated[list[Name], Field(max_length=limits.STEPS)]
    proposal_ids: Annotated[list[UUID], Field(max_length=limits.STEPS)]
    created_by: Signature
    created_at: Past

    @property
    def owner(self) -> Scope:
        return self.scope


class Judged(Shape):
    """A memory that feedback is about, and its rank in the recall."""

    id: UUID
    place: Number


class SketchedQuery(Shape):
    embedder: Note
    sketch: Annotated[str, Field(pattern=rf"^[0-9a-f]{{{sketches.BITS // 4}}}$")]


class FeedbackRecord(Scoped, Record):
    id: UUID
    signal: Signal
    reward: Annotated[float, Field(ge=-1, le=1)] | None = None
    reason: Note
    recall_id: UUID | None = None
    whole_recall: Flag
    memories: list[Judged]
    query: SketchedQuery | None = None
    review_id: UUID | None = None
    key_id: UUID | None = None
    created_at: Past

    @property
    def owner(self) -> Scope:
        """It is the project's even if its recall was of what the workspace shares."""
        return Scope(**self.scope.ids)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.reward is None) == (self.signal == "outcome"):
            raise ValueError("reward goes with the signal `outcome`, and with no other")
        if not (self.recall_id if self.whole_recall else len(self.memories) <= 1):
            raise ValueError("is either of a whole recall, with its recall_id, or of one memory")
        return self


class RulesRecord(RuleSet, Record):
    version: Annotated[Number, Field(ge=1)]
    created_by: Signature
    created_at: Past

    @property
    def stored(self) -> list[JsonObject]:
        return [rule.model_dump(mode="json", exclude_none=True) for rule in self.rules]


class LlmRecord(Shape):
    enabled: Flag
    instructions: Annotated[str, Field(max_length=INSTRUCTION_CHARACTERS)]


class SettingsRecord(Record):
    settings: JsonObject
    llm: LlmRecord | None = None

    @field_validator("settings")
    @classmethod
    def _are_known(cls, settings: JsonObject) -> JsonObject:
        parse(Settings, settings)
        return settings


R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Part(Generic[R]):
    """One JSON Lines file of an archive."""

    name: str
    shape: type[R]
    line_bytes: int = 4 * 2**20

    @property
    def filename(self) -> str:
        return f"{self.name}.jsonl"


SETTINGS = Part("settings", SettingsRecord)
RULES = Part("rules", RulesRecord, 16 * 2**20)
MEMORIES = Part("memories", MemoryRecord)
LEDGER = Part("ledger", EntryRecord)
REVIEWS = Part("reviews", ReviewRecord)
THEMES = Part("themes", ThemeRecord)
FEEDBACK = Part("feedback", FeedbackRecord)
CONVERSATIONS = Part("conversations", ConversationRecord)
MESSAGES = Part("messages", MessageRecord, 32 * 2**20)
DOCUMENTS = Part("documents", DocumentRecord, 32 * 2**20)
WORK = Part("work", WorkRecord)
HANDOFFS = Part("handoffs", HandoffRecord, 16 * 2**20)

PARTS: tuple[Part[Any], ...] = (
    SETTINGS,
    RULES,
    MEMORIES,
    LEDGER,
    REVIEWS,
    THEMES,
    FEEDBACK,
    CONVERSATIONS,
    MESSAGES,
    DOCUMENTS,
    WORK,
    HANDOFFS,
)
