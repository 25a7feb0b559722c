"""The playground: try a search or a context as any scope, and ask why a memory is missing from it.

Queries are users' text, so they are posted, which keeps them out of addresses and logs.
"""

from contextlib import suppress
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Q
from pydantic import Field

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid
from keepwell.interfaces.dashboard.pages.playground import shares
from keepwell.interfaces.dashboard.pages.playground.form import Opening, Trial
from keepwell.interfaces.dashboard.replies import Part, View
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.recall.context.assembly import ContextRequest, assemble
from keepwell.recall.search.explain import why_not
from keepwell.recall.search.pipeline import Timings, search
from keepwell.recall.search.query import STRATEGIES, Search
from keepwell.store.memories import selectors, visibility
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.workspaces.projects.settings import settings_of

_OFFERED = 8


class Missing(Trial):
    memory: Annotated[str, Field(max_length=200)] = ""
    """Its id, or some of its words."""


@page("playground", Role.READER)
def playground(visit: Visit, query: Opening) -> View:
    return View("playground/page.html", {"query": query, "strategies": STRATEGIES})


@action("playground/run", Role.READER)
def run_playground(visit: Visit, form: Trial) -> Part:
    asked = form.asked()
    context = {"trial": form, "logged": bool(settings_of(visit.actor).recall_log_days)}
    if isinstance(asked, ContextRequest):
        block = assemble(visit.actor, asked)
        return Part("playground/context.html", context | {"recall": block, "asked": asked} | _timed(block.explain))
    recall = search(visit.actor, asked)
    results = [(one, shares.contributions(one.explain)) for one in recall.results if one.explain]
    found = {"recall": recall, "results": results, "full": shares.largest(*(parts for _, parts in results))}
    return Part("playground/results.html", context | found | _timed(recall.explain))


@action("playground/why-not", Role.READER)
def why_not_in_playground(visit: Visit, form: Missing) -> Part:
    asked = form.asked()
    matches = _matching(visit.actor, asked, form.memory.strip())
    if len(matches) != 1:
        return Part("playground/matches.html", {"trial": form, "matches": matches, "more": len(matches) == _OFFERED})
    verdict = why_not(visit.actor, asked, matches[0].id)
    parts = shares.contributions(verdict.explain) if verdict.explain else []
    found = {"memory": matches[0], "verdict": verdict, "parts": parts, "full": shares.largest(parts)}
    return Part("playground/verdict.html", {"trial": form, **found})


def _timed(timings: Timings | None) -> dict[str, Any]:
    assert timings
    stages = shares.stages(timings.milliseconds)
    return {"stages": stages, "longest": shares.largest(stages), "took": sum(timings.milliseconds.values())}


def _matching(actor: Actor, asked: Search, wanted: str) -> list[Memory]:
    """Those in the search's scope come first. Being outside it may be the very reason, so the others follow."""
    if not wanted:
        raise Invalid("Give the memory's id, or some of its words.")
    rows = selectors.readable(actor).filter(CURRENT, hidden=False)
    with suppress(ValueError):
        return list(rows.filter(id=UUID(wanted)))
    rows = rows.filter(*(Q(text__icontains=word) for word in wanted.split()))
    inside = visibility.recallable(actor, asked.scope, all_runs=True).condition
    near = list(rows.filter(inside).order_by("-created_at")[:_OFFERED])
    return near + list(rows.exclude(inside)[: _OFFERED - len(near)])
