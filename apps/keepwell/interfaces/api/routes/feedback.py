"""Routes for feedback, and for the procedures that learn from it."""

from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, Scoped
from keepwell.interfaces.api.routes.memories import Deleted
from keepwell.interfaces.api.routing import EXAMPLE_ID, Listed, listed, route
from keepwell.recall.search import feedback
from keepwell.recall.search.procedures import Guidance, Situation, guidance
from keepwell.writing.feedback import records
from keepwell.writing.feedback.shapes import NewFeedback, Reset, ShownFeedback

_EXAMPLE = {"recall_id": EXAMPLE_ID, "signal": "outcome", "reward": 1.0}
_SITUATION = {"situation": "A customer has missed a connecting flight.", "agent_id": "support"}


class FeedbackListing(Scoped, Paged):
    memory_id: UUID | None = None


@route("POST /feedback", Role.AGENT, {201: ShownFeedback}, example=_EXAMPLE)
def give_feedback(actor: Actor, body: NewFeedback) -> ShownFeedback:
    """Say how a recall or a memory served.

    It replaces what this key said of the same before. `wrong` sends the memory to review.
    """
    return feedback.give(actor, body)


@route("GET /feedback", Role.READER, {200: Listed[ShownFeedback]})
def list_feedback(actor: Actor, query: FeedbackListing) -> Listed[ShownFeedback]:
    """List feedback, newest first."""
    rows = records.reachable(actor, query.scope)
    rows = rows.filter(subjects__memory_id=query.memory_id) if query.memory_id else rows
    return listed(paginate(rows, NEWEST_FIRST, query), ShownFeedback.of)


@route("POST /feedback/reset", Role.ADMIN, {200: Deleted}, example={"user_id": "u1"})
def reset_feedback(actor: Actor, body: Reset) -> Deleted:
    """Delete a scope's feedback, or what was said of one memory, and so all that was learnt from it."""
    return Deleted(deleted=records.reset(actor, body))


@route("DELETE /feedback/{feedback_id}", Role.AGENT, {200: Deleted})
def delete_feedback(actor: Actor, feedback_id: UUID) -> Deleted:
    """Take back feedback: this key's own or, for an admin, anyone's."""
    records.remove(actor, feedback_id)
    return Deleted(deleted=1)


@route("POST /procedures/search", Role.READER, {200: Guidance}, example=_SITUATION, reads=True)
def find_procedures(actor: Actor, body: Situation) -> Guidance:
    """Get the procedures whose triggers match a situation, best first, and the lessons of like episodes."""
    return guidance(actor, body)
