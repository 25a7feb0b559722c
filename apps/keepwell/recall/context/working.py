"""Formats working state and the project record as items for a prompt.

An item's note holds only Keepwell's own words, never a caller's, so that a reader can trust it.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.recall.context.layout import Item
from keepwell.store.memories.clocks import Clocks
from keepwell.writing.work import board, journal, runs
from keepwell.writing.work.handoffs import Handoff
from keepwell.writing.work.models import Work
from keepwell.writing.work.record import Ruling

MOST_TASKS = 100
_RECENT_STEPS = 5


@dataclass(frozen=True)
class WorkingState:
    runs: list[Work]
    tasks: list[Work]
    """The tasks that the runs work on."""

    @property
    def essentials(self) -> list[Item]:
        return [*(item for run in self.runs for item in _of_run(run)), *map(of_task, self.tasks)]

    @property
    def extras(self) -> list[Item]:
        """The runs' data and older steps. These can be long, so they get only the room that other items leave."""
        found = []
        for run in self.runs:
            progress = run.progress
            if progress.data:
                found.append(_run_detail(run, "data", json.dumps(progress.data, ensure_ascii=False)))
            if earlier := progress.completed[:-_RECENT_STEPS]:
                found.append(_run_detail(run, "completed earlier", "; ".join(earlier)))
        return found


def read_working_state(actor: Actor, scope: Scope, clocks: Clocks) -> WorkingState:
    """Returns the scope's runs and their tasks.

    Working state is true from the moment that it is written, so `as_of` and `known_at` mean the same for it.
    """
    moment = min(filter(None, (clocks.as_of, clocks.known_at)), default=None)
    states = journal.as_at(runs.recallable(actor, scope), moment)
    task_ids = {task_id for run in states for task_id in run.progress.task_ids}
    return WorkingState(states, journal.as_at(board.named(actor, task_ids), moment) if task_ids else [])


def of_task(task: Work) -> Item:
    progress = task.progress
    percent = [] if progress.percent is None else [f"{progress.percent}%"]
    details = {
        "Assignee": progress.assignee,
        "Blocked by": "; ".join(progress.blocked_by),
        "Next": progress.next_step,
        "Last completed": "; ".join(progress.completed[-2:]),
    }
    text = " | ".join([progress.goal, *(f"{label}: {words}" for label, words in details.items() if words)])
    return Item("tasks", "task", task.task_id, text, ", ".join([progress.status, *percent, f"version {task.version}"]))


def of_ruling(ruling: Ruling) -> Item:
    text = with_reason(ruling.text, ruling.reason)
    if ruling.review_id:
        note = f"proposed {ruling.type}, not signed off, does not apply"
        return Item("awaiting_sign_off", "memory", str(ruling.id), text, note)
    if ruling.type == "rule":
        return Item("rules", "memory", str(ruling.id), ruling.text)
    return Item("decisions", "memory", str(ruling.id), text, f"{ruling.signed_off_at or ruling.proposed_at:%Y-%m-%d}")


def with_reason(text: str, reason: str | None) -> str:
    return f"{text} | Reason: {reason}" if reason else text


def of_handoff(handoff: Handoff) -> tuple[list[Item], list[Item]]:
    """Returns the items that the next agent needs first, starting with the author, and then the other items."""

    def lines(note: str, texts: Sequence[str]) -> list[Item]:
        return [Item("handoff", "handoff", str(handoff.id), text, note, cited=False) for text in texts]

    first = lines(f"handed off {handoff.created_at:%Y-%m-%d %H:%M} UTC", [f"From: {_author(handoff)}"])
    first += lines("summary", [handoff.summary] if handoff.summary else [])
    remaining = lines("remaining", handoff.remaining)
    completed = lines("completed", handoff.completed)
    shown_first = 2 * _RECENT_STEPS
    return [*first, *remaining[:shown_first], *completed[:_RECENT_STEPS]], [
        *remaining[shown_first:],
        *completed[_RECENT_STEPS:],
    ]


def _author(handoff: Handoff) -> str:
    """Names who wrote the hand-off. The agent comes last, since a caller may claim any agent id."""
    names = {"user": handoff.user_id, "key": handoff.key_name, "agent": handoff.agent_id}
    named = [f"{label} {json.dumps(name, ensure_ascii=False)}" for label, name in names.items() if name]
    return ", ".join(named) or "an unknown key"


def _of_run(run: Work) -> list[Item]:
    progress = run.progress
    details = {
        "next step": progress.next_step,
        "blocked by": "; ".join(progress.blocked_by),
        "completed": "; ".join(progress.completed[-_RECENT_STEPS:]),
    }
    goal = Item("state", "run", run.run_id, progress.goal, f"goal, {progress.status}, version {run.version}")
    return [goal, *(_run_detail(run, note, words) for note, words in details.items() if words)]


def _run_detail(run: Work, note: str, text: str) -> Item:
    return Item("state", "run", run.run_id, text, note, cited=False)
