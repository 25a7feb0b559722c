"""The brief that an agent loads at its start: the project record, as data and as text for a prompt."""

from itertools import chain, zip_longest
from typing import Annotated, Literal

from django.db.models import QuerySet
from pydantic import BaseModel, Field

from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.paging import NEWEST_FIRST
from keepwell.core.text import count_tokens
from keepwell.recall.context import layout
from keepwell.recall.context.rules import standing_rules
from keepwell.recall.context.working import MOST_TASKS, of_handoff, of_ruling, of_task, read_working_state
from keepwell.store.memories.clocks import Clocks
from keepwell.store.memories.models import Memory
from keepwell.store.memories.state import State
from keepwell.writing.work import board, handoffs, record
from keepwell.writing.work.handoffs import Handoff
from keepwell.writing.work.record import Ruling
from keepwell.writing.work.requests import RunIds
from keepwell.writing.work.shown import Run, Task

_MOST_RULINGS = 100
_NAMESPACES = [*record.NAMESPACES.values(), board.NAMESPACE]


class BriefRequest(RunIds):
    max_tokens: Annotated[int, Field(ge=1, le=limits.CONTEXT_TOKENS)] = 4000
    """Bounds `text` only."""


class Brief(BaseModel):
    text: str
    tokens: int
    omitted: int
    """How many lines did not fit in `text`."""
    rules: list[Ruling]
    decisions: list[Ruling]
    tasks: list[Task]
    """The unfinished tasks, the most recently changed first."""
    handoff: Handoff | None
    """The last hand-off."""
    awaiting_sign_off: list[Ruling]
    runs: list[Run]
    """The working state of the named run."""
    truncated: list[Literal["decisions", "tasks", "awaiting_sign_off"]]
    """The lists that have more than is here."""
    closed_namespaces: list[str]
    """The parts of the record that this key cannot read."""


def brief(actor: Actor, request: BriefRequest) -> Brief:
    clocks = Clocks()
    closed = [name for name in _NAMESPACES if not _can_read(actor, name)]
    rules = record.shown(actor, standing_rules(actor, request.scope, clocks))
    signed = _newest(record.in_force(actor, "decision"))
    pending = _newest(record.awaiting(actor))
    decisions = record.shown(actor, signed[:_MOST_RULINGS])
    awaiting = record.shown(actor, pending[:_MOST_RULINGS])
    unfinished = list(board.open_tasks(actor)[: MOST_TASKS + 1])
    tasks = unfinished[:MOST_TASKS]
    last_handoff = None if board.NAMESPACE in closed else handoffs.handoffs(actor).order_by(*NEWEST_FIRST).first()
    handoff = Handoff.of(last_handoff) if last_handoff else None
    working_state = read_working_state(actor, request.scope, clocks)

    handoff_opening, handoff_rest = of_handoff(handoff) if handoff else ([], [])
    # Decisions and tasks alternate, so that a long list of one does not crowd out the other.
    alternating = zip_longest(
        map(of_ruling, decisions), (of_task(task) for task in tasks if task not in working_state.tasks)
    )
    by_importance = [
        *map(of_ruling, rules),
        *working_state.essentials,
        *handoff_opening,
        *filter(None, chain.from_iterable(alternating)),
        *handoff_rest,
        *map(of_ruling, awaiting),
        *working_state.extras,
    ]
    block = layout.fit(by_importance, request.max_tokens)
    if handoff_opening and handoff_opening[0] not in block.items:
        # No line of a hand-off is shown without its author.
        block = layout.fit([item for item in by_importance if item.section != "handoff"], request.max_tokens)
    has_more = {
        "decisions": len(signed) > len(decisions),
        "tasks": len(unfinished) > len(tasks),
        "awaiting_sign_off": len(pending) > len(awaiting),
    }
    return Brief(
        text=block.text,
        tokens=count_tokens(block.text),
        omitted=len(by_importance) - len(block.items),
        rules=rules,
        decisions=decisions,
        tasks=[Task.of(task) for task in tasks],
        handoff=handoff,
        awaiting_sign_off=awaiting,
        runs=[Run.of(run) for run in working_state.runs],
        truncated=[name for name, more in has_more.items() if more],
        closed_namespaces=closed,
    )


def _newest(rows: QuerySet[Memory]) -> list[State]:
    """Returns one more than a brief shows, so that the caller can tell whether the list is cut short."""
    return [State.model_validate(row) for row in rows.order_by(*NEWEST_FIRST)[: _MOST_RULINGS + 1]]


def _can_read(actor: Actor, namespace: str) -> bool:
    if actor.namespaces and namespace not in actor.namespaces:
        return False
    return actor.has_record or namespace == record.NAMESPACES["rule"]
