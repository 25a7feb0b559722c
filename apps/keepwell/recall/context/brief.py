"""The brief that an agent loads at its start: the project record, as data and as text for a prompt."""

from itertools import chain, zip_longest
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.paging import NEWEST_FIRST
from keepwell.core.text import count_tokens
from keepwell.recall.context import layout
from keepwell.recall.context.rules import standing_rules
from keepwell.recall.context.working import MOST_TASKS, of_handoff, of_ruling, of_task, working
from keepwell.store.memories.clocks import Clocks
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
    """The unfinished ones, the latest to change first."""
    handoff: Handoff | None
    """The last one."""
    awaiting_sign_off: list[Ruling]
    runs: list[Run]
    """The working state of the named run."""
    truncated: list[Literal["decisions", "tasks", "awaiting_sign_off"]]
    """The lists that have more than is here."""
    closed_namespaces: list[str]
    """The parts of the record that this key cannot read."""


def brief(actor: Actor, asked: BriefRequest) -> Brief:
    clocks = Clocks()
    closed = [name for name in _NAMESPACES if not _is_open(actor, name)]
    rules = record.shown(actor, standing_rules(actor, asked.scope, clocks))
    signed, pending = (
        [State.model_validate(row) for row in rows.order_by(*NEWEST_FIRST)[: _MOST_RULINGS + 1]]
        for rows in (record.in_force(actor, "decision"), record.awaiting(actor))
    )
    decisions, awaiting = (record.shown(actor, states[:_MOST_RULINGS]) for states in (signed, pending))
    unfinished = list(board.open_tasks(actor)[: MOST_TASKS + 1])
    tasks = unfinished[:MOST_TASKS]
    last = None if board.NAMESPACE in closed else handoffs.handoffs(actor).order_by(*NEWEST_FIRST).first()
    handoff = Handoff.of(last) if last else None
    own = working(actor, asked.scope, clocks)

    opening, rest = of_handoff(handoff) if handoff else ([], [])
    # In turns, so that a long list of one does not crowd out the other.
    turns = zip_longest(map(of_ruling, decisions), (of_task(task) for task in tasks if task not in own.tasks))
    offered = [
        *map(of_ruling, rules),
        *own.essentials,
        *opening,
        *filter(None, chain.from_iterable(turns)),
        *rest,
        *map(of_ruling, awaiting),
        *own.extras,
    ]
    block = layout.fit(offered, asked.max_tokens)
    if opening and opening[0] not in block.items:
        # No line of a hand-off is shown without its author.
        block = layout.fit([item for item in offered if item.section != "handoff"], asked.max_tokens)
    cut = {"decisions": len(signed) > len(decisions), "tasks": len(unfinished) > len(tasks)}
    cut["awaiting_sign_off"] = len(pending) > len(awaiting)
    return Brief(
        text=block.text,
        tokens=count_tokens(block.text),
        omitted=len(offered) - len(block.items),
        rules=rules,
        decisions=decisions,
        tasks=[Task.of(task) for task in tasks],
        handoff=handoff,
        awaiting_sign_off=awaiting,
        runs=[Run.of(run) for run in own.runs],
        truncated=[name for name, more in cut.items() if more],
        closed_namespaces=closed,
    )


def _is_open(actor: Actor, namespace: str) -> bool:
    if actor.namespaces and namespace not in actor.namespaces:
        return False
    return actor.has_record or namespace == record.NAMESPACES["rule"]
