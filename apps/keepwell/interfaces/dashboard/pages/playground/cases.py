"""Saves a query from the playground as an evaluation case."""

import hashlib
from typing import Annotated

from pydantic import Field

from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict
from keepwell.core.scope import Scope
from keepwell.core.shapes import Name
from keepwell.evaluation.suites import saved
from keepwell.evaluation.suites.saved import Quote
from keepwell.interfaces.dashboard.pages.playground.form import PlaygroundForm
from keepwell.interfaces.dashboard.replies import Dialog, Done
from keepwell.interfaces.dashboard.routing import action
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.recall.context.assembly import ContextRequest, assemble
from keepwell.recall.search.pipeline import search
from keepwell.recall.search.query import Search
from keepwell.recall.search.results import MemoryResult, MessageResult, Result
from keepwell.store.memories import selectors
from keepwell.store.memories.clocks import clocks_for
from keepwell.writing.conversations.models import Message
from keepwell.writing.documents.models import Chunk

Lines = Annotated[str, Field(max_length=limits.QUERY_CHARACTERS)]


class NewCase(PlaygroundForm):
    name: Name
    chosen: list[Annotated[str, Field(pattern=r"^(must|must_not):")]] = []
    """Each entry names a result by its digest, so that the result's text and owner never come from the browser."""
    must: Lines = ""
    must_not: Lines = ""


@action("playground/case", Role.ADMIN)
def new_case(visit: Visit, form: PlaygroundForm) -> Dialog:
    request = form.to_search()
    saved.require_scope(request)
    name = " ".join(form.query.split())[: limits.ID_CHARACTERS]
    return Dialog(
        "evaluations/new_case.html", {"trial": form, "name": name, "offered": _quotable_results(visit.actor, request)}
    )


@action("playground/case/save", Role.ADMIN)
def save_case(visit: Visit, form: NewCase) -> Done:
    request = form.to_search()
    offered = _quotable_results(visit.actor, request) if form.chosen else {}
    quotes = {
        side: [Quote(line.strip(), request.scope) for line in lines.splitlines() if line.strip()]
        for side, lines in (("must", form.must), ("must_not", form.must_not))
    }
    for choice in form.chosen:
        side, _, digest = choice.partition(":")
        if digest not in offered:
            raise Conflict("A result that you chose has changed or gone. Run the query again.")
        quotes[side].append(offered[digest])
    saved.save(visit.actor, form.name, request, **quotes)
    return Done("The case is saved.", visit.url("saved_cases"))


def _quotable_results(actor: Actor, request: Search) -> dict[str, Quote]:
    """Returns the quotable results by their digests. A context offers only its memories, since it shortens the rest."""
    if isinstance(request, ContextRequest):
        ids = [item.id for part in assemble(actor, request).sections for item in part.items if item.type == "memory"]
        seen = clocks_for(actor, request).condition(selectors.UNDELETED)
        rows = {str(row.id): row for row in selectors.readable(actor).filter(seen.condition, id__in=ids)}
        quotes = [Quote(row.text, row.scope, row.id) for id_ in ids if (row := rows.get(id_))]
    else:
        quotes = [_quote(actor, result) for result in search(actor, request).results]
    return {hashlib.sha256(repr(quote).encode()).hexdigest(): quote for quote in quotes}


def _quote(actor: Actor, result: Result) -> Quote:
    scope = Scope(result.user_id or "", result.agent_id or "", result.run_id or "", result.shared or "")
    if isinstance(result, MemoryResult):
        return Quote(result.text, scope, memory_id=result.id)
    if isinstance(result, MessageResult):
        digest = scope.digest(actor.realm_of(scope))
        messages = Message.objects.filter(scope_digest=digest, conversation_id=result.conversation_id, id=result.id)
        return Quote(result.text, scope, message_id=messages.values_list("row", flat=True).first())
    chunks = Chunk.objects.filter(id=result.id)
    return Quote(result.text, scope, version_id=chunks.values_list("version_id", flat=True).first())
