"""Methods for feedback."""

from typing import Literal, Unpack

from keepwell.client.encoding import segment
from keepwell.client.fields import Reasoned, Scope, ScopeListing, Write
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, checked_ids, listing, send
from keepwell.client.replies import Deleted, Feedback

Signal = Literal["helpful", "unhelpful", "wrong", "outcome"]


class NewFeedback(Scope, Reasoned, total=False):
    recall_id: str | None
    memory_id: str | None
    reward: float | None


class Reset(Scope, Write, total=False):
    memory_id: str | None


class Feedbacks(Group[D]):
    @Method
    def give(self, signal: Signal, **fields: Unpack[NewFeedback]) -> Plan[Feedback]:
        """Report how useful a recall or a memory was."""
        return send(Feedback, "POST", "/feedback", {"signal": signal, **fields})

    @Paged
    def list(self, *, memory_id: str | None = None, **fields: Unpack[ScopeListing]) -> Listing[Feedback]:
        return listing(Feedback, "/feedback", {"memory_id": memory_id, **fields})

    @Method
    def delete(self, feedback_id: str, **fields: Unpack[Write]) -> Plan[Deleted]:
        return ask(Deleted, "DELETE", f"/feedback/{segment(feedback_id)}", fields)

    @Method
    def reset(self, **fields: Unpack[Reset]) -> Plan[Deleted]:
        """Delete a scope's feedback, or what was said of one memory."""
        return send(Deleted, "POST", "/feedback/reset", checked_ids(fields))
