"""Tells a person what came of their writes to memories."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.contrib import messages

from keepwell.core.errors import KeepwellError
from keepwell.interfaces.dashboard.replies import Dialog, Done
from keepwell.store.actions.ledger_writes import Outcome

T = TypeVar("T")

_OTHER_RESULTS = {"held": "held for review", "repeated": "known already", "unchanged": "unchanged"}


@dataclass(frozen=True)
class Refusal:
    text: str
    why: str


def report_outcome(outcome: Outcome, verb: str, *, to: str | None = None) -> Done:
    """Reports the outcome of one write. `verb` says what was asked for, such as "deleted"."""
    message = {
        "held": f"This awaits review, and takes effect once an admin approves it ({outcome.verdict.rule}).",
        "repeated": "This was known already, so no new memory was made.",
        "unchanged": "Nothing changed.",
    }.get(outcome.result, f"The memory is {verb}.")
    return Done(message + _side_effects([outcome]), to, _level([outcome]))


def write_each(items: Iterable[tuple[str, T]], write: Callable[[T], Outcome], verb: str) -> Done | Dialog:
    """Writes each (text, item) pair. A refused item does not stop the others, and is listed with its cause."""
    outcomes = []
    refusals = []
    for text, item in items:
        try:
            outcomes.append(write(item))
        except KeepwellError as error:
            refusals.append(Refusal(text, error.detail))
    counts = Counter(_OTHER_RESULTS.get(outcome.result, verb) for outcome in outcomes) + Counter(refused=len(refusals))
    summary = ", ".join(f"{count} {what}" for what, count in counts.items()) + "." + _side_effects(outcomes)
    if refusals:
        return Dialog("memories/refusals.html", {"summary": summary, "refusals": refusals, "verb": verb})
    return Done(summary, level=_level(outcomes))


def _side_effects(outcomes: Sequence[Outcome]) -> str:
    superseded = sum(len(outcome.superseded) for outcome in outcomes)
    redacted = sorted({kind.replace("_", " ") for outcome in outcomes for kind in outcome.redactions})
    message = f" That superseded {superseded} {'memory' if superseded == 1 else 'memories'}." if superseded else ""
    return message + (f" Redacted: {', '.join(redacted)}." if redacted else "")


def _level(outcomes: Sequence[Outcome]) -> int:
    return messages.WARNING if any(outcome.result == "held" for outcome in outcomes) else messages.SUCCESS
