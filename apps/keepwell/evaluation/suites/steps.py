"""The steps of a case: what it writes, and what it then asks."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from keepwell.core import limits
from keepwell.core.actor import Origin, Role
from keepwell.core.shapes import Instant, JsonObject, Name, Scoped, Shape
from keepwell.evaluation.suites.phrases import Pattern, Several
from keepwell.recall.search.query import Strategy
from keepwell.store.memories.kinds import Kind, Prose

Rate = Annotated[float, Field(ge=0, le=1)]


class Binding(Shape):
    user_id: Name | None = None
    agent_id: Name | None = None
    run_id: Name | None = None


class Step(Scoped):
    """The base of all steps. `verb` is the name of the field that identifies the step's type in a suite."""

    verb: ClassVar[str]
    role: Role = Role.AGENT
    bound_to: Binding = Binding()
    project: Name | None = None
    """With any name here, the step runs in another project of the same workspace."""
    at: Instant | None = None
    refused: bool = False
    """The step must be refused, as forbidden or not found."""

    @property
    def expects(self) -> bool:
        return self.refused

    @property
    def texts(self) -> list[str]:
        """Returns the texts that the step sends to be stored."""
        return []


class Turn(Shape):
    """One message of a conversation. A bare text is the user's message."""

    user: Prose | None = None
    assistant: Prose | None = None
    tool: Prose | None = None
    system: Prose | None = None
    name: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_text(cls, data: object) -> object:
        return {"user": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _has_one_speaker(self) -> Self:
        if len(self.model_dump(exclude={"name"}, exclude_none=True)) != 1:
            raise ValueError("needs exactly one of user, assistant, tool and system")
        return self

    @property
    def message(self) -> JsonObject:
        [(role, content)] = self.model_dump(exclude={"name"}, exclude_none=True).items()
        return {"role": role, "content": content} | ({"name": self.name} if self.name else {})


class Say(Step):
    verb = "say"
    say: Several[Turn]
    conversation_id: Name | None = None
    namespace: Name | None = None
    infer: bool = True
    all_new: bool = True
    """If this is false, turns that were sent before are recognised, as in a resent transcript."""

    @property
    def texts(self) -> list[str]:
        return [turn.message["content"] for turn in self.say]


class Remember(Step):
    verb = "remember"
    remember: Several[Prose]
    origin: Origin | None = None
    kind: Kind | None = None
    namespace: Name | None = None
    key: Name | None = None
    confidence: Rate | None = None
    expires_at: Instant | None = None
    metadata: JsonObject | None = None

    @property
    def texts(self) -> list[str]:
        return self.remember


class Upload(Step):
    verb = "upload"
    upload: Prose
    id: Name = "document"
    title: Name | None = None
    namespace: Name | None = None
    propose: bool = False
    """Also propose its sentences as memories."""

    @property
    def texts(self) -> list[str]:
        return [self.upload]


class Correct(Step):
    verb = "correct"
    correct: Pattern
    to: Prose
    origin: Origin | None = None

    @property
    def texts(self) -> list[str]:
        return [self.to]


class Delete(Step):
    verb = "delete"
    delete: Pattern


class DeleteDocument(Step):
    verb = "delete_document"
    delete_document: Name


class DeleteConversation(Step):
    verb = "delete_conversation"
    delete_conversation: Name


class Erase(Step):
    verb = "erase"
    erase: Name
    role: Role = Role.ADMIN


class Approve(Step):
    verb = "approve"
    approve: Pattern
    role: Role = Role.ADMIN


class Check(Step):
    must: Several[Pattern] = []
    must_not: Several[Pattern] = []
    at_most: Annotated[int, Field(ge=0, lt=limits.PAGE)] | None = None

    @property
    def expects(self) -> bool:
        return bool(self.refused or self.must or self.must_not or self.at_most is not None)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.expects:
            raise ValueError("expects nothing; give it must, must_not or at_most")
        if self.refused and (self.must or self.must_not or self.at_most is not None):
            raise ValueError("is to be refused, so nothing comes back to check")
        return self


class Ask(Check):
    """A read with a query. Options that are left out have the API's defaults."""

    limit: Annotated[int, Field(ge=1, le=limits.PAGE)] | None = None
    include: Several[Literal["memories", "messages", "documents"]] | None = None
    min_score: Rate | None = None
    all_runs: bool | None = None
    rerank: bool | None = None
    strategies: Several[Strategy] | None = None
    filters: JsonObject | None = None
    as_of: Instant | None = None
    known_at: Instant | None = None


class Search(Ask):
    verb = "search"
    search: Prose


class Context(Ask):
    verb = "context"
    context: Prose
    max_tokens: Annotated[int, Field(ge=1, le=limits.CONTEXT_TOKENS)] | None = None
    conversation_id: Name | None = None
    whole_profile: bool | None = None
    open_tasks: bool | None = None


class EveryRead(Ask):
    verb = "every_read"
    every_read: Prose


class Stored(Check):
    verb = "stored"
    stored: None
    as_of: Instant | None = None


class Held(Check):
    verb = "held"
    held: None


class Retired(Check):
    verb = "retired"
    retired: None


_WRITES = (Say, Remember, Upload, Correct, Delete, DeleteDocument, DeleteConversation, Erase, Approve)
VERBS: dict[str, type[Step]] = {one.verb: one for one in (*_WRITES, Search, Context, EveryRead, Stored, Held, Retired)}


def _by_verb(data: object) -> Step:
    verbs = [name for name in data if name in VERBS] if isinstance(data, dict) else []
    if len(verbs) != 1:
        raise ValueError(f"needs exactly one of {', '.join(VERBS)}; begin each step with a dash")
    return VERBS[verbs[0]].model_validate(data)


AnyStep = Annotated[Step, BeforeValidator(_by_verb)]
