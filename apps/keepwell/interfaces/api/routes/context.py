"""The route for prompt assembly."""

from keepwell.core.actor import Actor, Role
from keepwell.interfaces.api.routing import route
from keepwell.recall.context.assembly import Context, ContextRequest, assemble

_EXAMPLE = {"query": "Book me a flight to Lisbon.", "user_id": "u1", "max_tokens": 800}


@route("POST /context", Role.READER, {200: Context}, example=_EXAMPLE, reads=True)
def get_context(actor: Actor, body: ContextRequest) -> Context:
    """Get what bears on a query as text for a prompt, within a token budget.

    Standing rules come first. If they alone do not fit, the reply is a 422.
    """
    return assemble(actor, body)
