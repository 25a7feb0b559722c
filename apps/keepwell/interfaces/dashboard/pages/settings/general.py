"""The general settings: when upkeep runs, and how long things are kept."""

from dataclasses import dataclass
from math import inf

from django.db import transaction

from keepwell.core.actor import Role
from keepwell.core.shapes import parse
from keepwell.interfaces.dashboard.forms import Editing
from keepwell.interfaces.dashboard.replies import Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.projects.settings import Settings, change_settings, settings_of


@dataclass(frozen=True)
class Period:
    label: str
    meaning: str
    empty: str = ""
    """What an empty field means, if the field may be empty."""
    unit: str = "days"


_UPKEEP = {
    "stale_after_days": Period(
        "Call a memory stale after", "When nobody has repeated or verified it for this long. It stays.", "Never"
    ),
    "consolidate_after_seconds": Period(
        "Consolidate after a quiet spell of",
        "A user’s or an agent’s memories are consolidated once their writes have paused for this long.",
        "On demand",
        "seconds",
    ),
}
_RETENTION = {
    "restore_days": Period("Deleted memories", "They can be restored for this long, and are then purged for good."),
    "transcript_days": Period("Messages", "With 0, only until their memories are extracted.", "For ever"),
    "document_days": Period("Documents", "Counted from a document’s latest upload.", "For ever"),
    "recall_log_days": Period("Recall logs", "A search can be replayed for this long. With 0, none is logged."),
    "operation_days": Period("Operations", "Counted from an operation’s end.", "For ever"),
    "decision_days": Period("Policy’s decisions", "The record of what was allowed, held or refused.", "For ever"),
}


class Periods(Editing):
    stale_after_days: float | None = None
    consolidate_after_seconds: float | None = None
    restore_days: float
    transcript_days: float | None = None
    document_days: float | None = None
    recall_log_days: float
    operation_days: float | None = None
    decision_days: float | None = None


@page("settings", Role.ADMIN)
def settings(visit: Visit) -> Render:
    current = vars(settings_of(visit.actor))
    groups = {
        title: [(name, period, format_number(current[name])) for name, period in periods.items()]
        for title, periods in {"Upkeep": _UPKEEP, "How long things are kept": _RETENTION}.items()
    }
    return Render(
        "settings/general.html", {"groups": groups, "now": {name: current[name] for name in _UPKEEP | _RETENTION}}
    )


@action("settings/save", Role.ADMIN)
@transaction.atomic
def save_settings(visit: Visit, form: Periods) -> Done:
    Project.objects.select_for_update(no_key=True).get(id=visit.project.id)
    current = vars(settings_of(visit.actor))
    changed = form.changes(form.model_dump(exclude={"shown"}), current)
    if not changed:
        return Done("Nothing was changed.")
    changes = parse(Settings, changed)
    shorter = [
        name
        for name in _RETENTION
        if name in changed and _days_or_infinity(changed[name]) < _days_or_infinity(current[name])
    ]
    if shorter:
        listed = "".join(f"{_RETENTION[name].label}: {format_number(changed[name])} days\n" for name in shorter)
        detail = f"{listed}\nWhatever is older is removed for good, starting within 10 minutes."
        visit.confirm("Keep these for less time?", detail, button="Save")
    change_settings(visit.actor, changes)
    return Done("The settings are saved.")


def _days_or_infinity(days: float | None) -> float:
    return inf if days is None else days


def format_number(amount: float | None) -> str:
    """Formats a number for a form, without a trailing ".0"."""
    return "" if amount is None else str(amount).removesuffix(".0")
