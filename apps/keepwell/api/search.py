"""Routes for recall."""

from keepwell.api.routing import route
from keepwell.core.actor import Actor, Role
from keepwell.recall import search as recall
from keepwell.recall.query import Search

_EXAMPLE = {"query": "How should we reach them?", "user_id": "u1", "include": ["memories", "messages"]}


@route("POST /search", Role.READER, {200: recall.Recall}, example=_EXAMPLE, reads=True)
def search(actor: Actor, body: Search) -> recall.Recall:
    """Find what bears on a query, best first."""
    return recall.search(actor, body)
