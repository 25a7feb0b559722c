"""The tools that write memory, and what the model is told of each write."""

from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field, Strict

from keepwell.core.actor import Actor
from keepwell.core.shapes import Flag, Instant, Name, Reason, Shape, Share, parse
from keepwell.interfaces.mcp.tools import Output, passed_on, tool
from keepwell.recall.search.feedback import give
from keepwell.store.actions import correcting, creating, deleting
from keepwell.store.actions.ledger_writes import Outcome, Result
from keepwell.store.actions.proposals import Correction, NewMemory, Version
from keepwell.store.memories.clocks import Status, clocks_for
from keepwell.store.memories.kinds import Prose
from keepwell.writing.feedback.shapes import NewFeedback, Signal

HELD_NOTE = "It has no effect until an admin approves it. Do not send it again; tell the user that it awaits review."


class RememberArguments(Shape):
    text: Prose
    """One fact, complete in itself: name who and what, and give dates."""
    kind: Literal["semantic", "episodic", "procedural"] = "semantic"
    """A fact or a preference; something that happened; or how to do something."""
    key: Name | None = None
    """For a fact that has one value at a time, such as `home_city`. It succeeds the last memory with that key."""
    expires_at: Instant | None = None
    """When it stops being true (ISO 8601), if that is known."""
    confidence: Share | None = None
    """Below 1 if you inferred it."""
    namespace: Name | None = None
    """Leave it out unless you were told one."""


class Addressed(Shape):
    memory_id: UUID
    reason: Reason | None = None
    """Kept in the history."""
    version: Version | None = None
    """Refuse unless the memory is still at this version."""


class CorrectArguments(Addressed):
    text: Prose
    """The whole memory, as it should read."""
    value: Any = None
    """If the memory has a value, the new one."""
    was_true: Flag = False
    """True if the old text was right until now, and things have changed. A successor with a new id then takes over."""


class FeedbackArguments(Shape):
    signal: Signal
    memory_id: UUID | None = None
    recall_id: UUID | None = None
    """From recall or context. Alone, it stands for all the memories that were returned."""
    reward: Annotated[float, Strict(), Field(ge=-1, le=1)] | None = None
    """Only with `outcome`: from -1, a failure, to 1, a success."""
    reason: Reason | None = None


class Written(Output):
    outcome: Result
    id: UUID
    status: Status
    version: int
    note: str | None = None
    """What you should know or do about this write."""
    review_id: UUID | None = None
    superseded: list[UUID] = []
    """The memories that this write ended."""
    redactions: dict[str, int] = {}
    """How many secrets of each kind were taken out."""

    @classmethod
    def after(cls, actor: Actor, outcome: Outcome) -> Self:
        memory = outcome.memory
        status = clocks_for(actor).status(memory)
        return cls(
            outcome=outcome.result,
            id=memory.id,
            status=status,
            version=memory.version,
            note=_note(outcome, status),
            review_id=outcome.review_id,
            superseded=[old.id for old in outcome.superseded],
            redactions=dict(outcome.redactions),
        )


class Noted(Output):
    id: UUID
    memory_ids: list[UUID]
    review_id: UUID | None = None
    """An admin will decide whether the memory goes. It stays until then."""


@tool("Remember", "adds", idempotent=False)
def remember(actor: Actor, arguments: RememberArguments) -> Written:
    """Store one fact about the user or their work, word for word, for later sessions.

    Use it for what will still matter: preferences, constraints, lessons. Not for secrets, which are taken out, nor for
    progress on a job (save_working_state) or the team's decisions (hand_off). Returns the memory's id and an outcome:
    `created`, `repeated` if it was known already, or `held` for review. Read `note` if there is one.
    """
    return Written.after(actor, creating.remember(actor, [parse(NewMemory, passed_on(arguments))])[0])


@tool("Correct a memory", "changes")
def correct(actor: Actor, arguments: CorrectArguments) -> Written:
    """Rewrite a memory that is wrong or out of date, by the id that recall gave.

    The old text stays in its history. Returns the id that now holds and an outcome, which is `held` if the change
    awaits review. Read `note` if there is one.
    """
    correction = parse(Correction, passed_on(arguments, "memory_id", "was_true"))
    if arguments.was_true:
        return Written.after(actor, creating.supersede(actor, arguments.memory_id, correction))
    return Written.after(actor, correcting.correct(actor, [(arguments.memory_id, correction)])[0])


@tool("Forget a memory", "changes")
def forget(actor: Actor, arguments: Addressed) -> Written:
    """Delete one memory, by the id that recall gave, so that no search finds it.

    Use it when the user asks, or when the memory should never have been stored. Its history stays, and an admin can
    restore it. Returns the outcome `deleted`, or `held` if the deletion awaits review.
    """
    [outcome] = deleting.delete(actor, [arguments.memory_id], reason=arguments.reason, version=arguments.version)
    return Written.after(actor, outcome)


@tool("Give feedback", "adds")
def feedback(actor: Actor, arguments: FeedbackArguments) -> Noted:
    """Say how recalled memories served you, which improves later recall.

    Name a memory_id, a recall_id or both. Send `helpful` or `unhelpful`; `outcome` with a reward for how the job went;
    or `wrong` to have an admin review a memory that you cannot correct. Returns the memories that it counts for.
    """
    return Noted.model_validate(give(actor, parse(NewFeedback, passed_on(arguments))))


def _note(outcome: Outcome, status: Status) -> str | None:
    memory = outcome.memory
    if outcome.result == "held":
        return f"Policy holds this for review ({outcome.verdict.rule}). {outcome.verdict.why} {HELD_NOTE}"
    if status == Status.SUPERSEDED:
        return (
            f"It is kept as history only, and will not be recalled: {memory.superseded_by} is newer or of higher "
            "origin, and says otherwise. If that memory is wrong or out of date, correct it."
        )
    if status == Status.EXPIRED:
        return "It has expired already, and will not be recalled."
    if memory.conflicts_with:
        return f"It may contradict {', '.join(map(str, memory.conflicts_with))}. Correct or forget the wrong one."
    return None
