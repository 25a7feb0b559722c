"""Routes for recall."""

from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, Scoped
from keepwell.interfaces.api.routing import EXAMPLE_ID, Listed, listed, route
from keepwell.recall.search import log
from keepwell.recall.search import pipeline as recall
from keepwell.recall.search.explain import Whereabouts, why_not
from keepwell.recall.search.query import Search
from keepwell.recall.search.replay import Replay, replay

_EXAMPLE = {"query": "How should we reach them?", "user_id": "u1", "include": ["memories", "messages"]}


class Missed(Search):
    memory_id: UUID


class RecallListing(Scoped, Paged):
    pass


@route("POST /search", Role.READER, {200: recall.Recall}, example=_EXAMPLE, reads=True)
def search(actor: Actor, body: Search) -> recall.Recall:
    """Find what bears on a query, best first."""
    return recall.search(actor, body)


@route(
    "POST /search/why-not", Role.READER, {200: Whereabouts}, example=_EXAMPLE | {"memory_id": EXAMPLE_ID}, reads=True
)
def why_not_recalled(actor: Actor, body: Missed) -> Whereabouts:
    """Name the stage of a search that drops a memory."""
    return why_not(actor, body, body.memory_id)


@route("GET /recalls", Role.READER, {200: Listed[log.RecallSummary]})
def list_recalls(actor: Actor, query: RecallListing) -> Listed[log.RecallSummary]:
    """List logged recalls, newest first."""
    return listed(paginate(log.recalls(actor, query.scope).defer("results"), NEWEST_FIRST, query), log.summary)


@route("GET /recalls/{recall_id}", Role.READER, {200: Replay})
def replay_recall(actor: Actor, recall_id: UUID) -> Replay:
    """Show what a recall gave the agent, and what has changed since."""
    return replay(actor, recall_id)
