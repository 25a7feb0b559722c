"""A project's first page: how it is used, what went wrong, and what waits for someone."""

from typing import Any, Literal
from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.shapes import Shape
from keepwell.interfaces.dashboard import charts
from keepwell.interfaces.dashboard.pages.overview.figures import Step, figures, stored_memories
from keepwell.interfaces.dashboard.replies import Render
from keepwell.interfaces.dashboard.routing import page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.operations import control
from keepwell.recall.search.latency import Histogram
from keepwell.store.memories import selectors
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.policy.models import Review
from keepwell.store.review.approval import reviews
from keepwell.workspaces.projects.settings import settings_of

_PERIODS: dict[str, tuple[int, Step]] = {"24h": (24, "hour"), "7d": (7, "day"), "30d": (30, "day"), "90d": (90, "day")}
_ENTRIES_SHOWN = 8
_REVIEWS_SHOWN = 4


class Period(Shape):
    period: Literal["24h", "7d", "30d", "90d"] = "7d"


@page("", Role.READER)
def overview(visit: Visit, query: Period) -> Render:
    actor = visit.actor
    entries = list(
        Entry.objects.filter(realm_id=actor.project_id).defer("payload").order_by("-number")[:_ENTRIES_SHOWN]
    )
    waiting = reviews(actor).filter(status=Review.Status.OPEN) if actor.has(Role.ADMIN) else Review.objects.none()
    oldest = list(waiting.defer("change").order_by("created_at")[:_REVIEWS_SHOWN])
    memories = _undeleted(actor, [one.memory_id for one in entries] + [one.memory_id for one in oldest])
    return Render(
        "overview/page.html",
        {
            "query": query,
            "periods": {name: f"{count} {step}s" for name, (count, step) in _PERIODS.items()},
            "new": not entries and not control.reachable(actor).exists(),
            "stored": stored_memories(actor),
            "logging": bool(settings_of(actor).recall_log_days),
            "activity": [(entry, memories.get(entry.memory_id)) for entry in entries],
            "waiting": waiting.count(),
            "oldest": [(review, memories.get(review.memory_id)) for review in oldest],
            **_chart_context(actor, *_PERIODS[query.period]),
        },
    )


def _chart_context(actor: Actor, count: int, step: Step) -> dict[str, Any]:
    found = figures(actor, step, count)
    steps = [start if step == "hour" else start.date() for start in found.starts]
    writes = "New memories" if step == "hour" else "Writes"
    overall = sum(found.spreads, Histogram())
    times = {
        name: [spread.percentile(percent) for spread in found.spreads]
        for name, percent in (("Median", 50), ("95th percentile", 95))
    }
    failures = {
        "Failed operations": found.failed,
        "Searches that lost a stage": [spread.degraded for spread in found.spreads],
    }
    return {
        "totals": {
            "writes": sum(found.writes),
            "searches": sum(found.searches),
            "median": overall.percentile(50),
            "slow": overall.percentile(95),
            "failures": sum(found.failed) + overall.degraded,
        },
        "writes": charts.bars(writes, steps, {writes: found.writes}),
        "searches": charts.bars("Searches", steps, {"Searches and contexts": found.searches}),
        "latency": charts.lines("Search latency", steps, times, unit="ms"),
        "failures": charts.bars("Failures", steps, failures),
    }


def _undeleted(actor: Actor, ids: list[UUID]) -> dict[UUID, Memory]:
    return {row.id: row for row in selectors.readable(actor).filter(CURRENT, id__in=ids, hidden=False)}
