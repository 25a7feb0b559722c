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
from keepwell.interfaces.dashboard.pages.playground.form import PlaygroundForm, PlaygroundQuery
from keepwell.interfaces.dashboard.replies import Fragment, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.recall.context.assembly import ContextRequest, assemble
from keepwell.recall.search.explain import why_not
from keepwell.recall.search.pipeline import Timings, search
from keepwell.recall.search.query import STRATEGIES, Search
from keepwell.store.memories import selectors, visibility
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.workspaces.projects.settings import settings_of

_MATCHES_SHOWN = 8


class WhyNotForm(PlaygroundForm):
    memory: Annotated[str, Field(max_length=200)] = ""
    """The memory's id, or some of its words."""


@page("playground", Role.READER)
def playground(visit: Visit, query: PlaygroundQuery) -> Render:
    return Render("playground/page.html", {"query": query, "strategies": STRATEGIES})


@action("playground/run", Role.READER)
def run_playground(visit: Visit, form: PlaygroundForm) -> Fragment:
    request = form.to_search()
    context = {"trial": form, "logged": bool(settings_of(visit.actor).recall_log_days)}
    if isinstance(request, ContextRequest):
        assembled = assemble(visit.actor, request)
        return Fragment(
            "playground/context.html",
            context | {"recall": assembled, "asked": request} | _timing_context(assembled.explain),
        )
    recall = search(visit.actor, request)
    results = [(one, shares.contributions(one.explain)) for one in recall.results if one.explain]
    found = {"recall": recall, "results": results, "full": shares.largest(*(parts for _, parts in results))}
    return Fragment("playground/results.html", context | found | _timing_context(recall.explain))


@action("playground/why-not", Role.READER)
def why_not_in_playground(visit: Visit, form: WhyNotForm) -> Fragment:
    request = form.to_search()
    matches = _matching(visit.actor, request, form.memory.strip())
    if len(matches) != 1:
        return Fragment(
            "playground/matches.html", {"trial": form, "matches": matches, "more": len(matches) == _MATCHES_SHOWN}
        )
    verdict = why_not(visit.actor, request, matches[0].id)
    parts = shares.contributions(verdict.explain) if verdict.explain else []
    found = {"memory": matches[0], "verdict": verdict, "parts": parts, "full": shares.largest(parts)}
    return Fragment("playground/verdict.html", {"trial": form, **found})


def _timing_context(timings: Timings | None) -> dict[str, Any]:
    assert timings
    stages = shares.stages(timings.milliseconds)
    return {"stages": stages, "longest": shares.largest(stages), "took": sum(timings.milliseconds.values())}


def _matching(actor: Actor, request: Search, wanted: str) -> list[Memory]:
    """Finds memories by id or by words.

    Those in the search's scope come first. The others follow, since a wrong scope may be why the memory is missing.
    """
    if not wanted:
        raise Invalid("Give the memory's id, or some of its words.")
    rows = selectors.readable(actor).filter(CURRENT, hidden=False)
    with suppress(ValueError):
        return list(rows.filter(id=UUID(wanted)))
    rows = rows.filter(*(Q(text__icontains=word) for word in wanted.split()))
    inside = visibility.recallable(actor, request.scope, all_runs=True).condition
    in_scope = list(rows.filter(inside).order_by("-created_at")[:_MATCHES_SHOWN])
    return in_scope + list(rows.exclude(inside)[: _MATCHES_SHOWN - len(in_scope)])
