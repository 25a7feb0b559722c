"""Collects the grounds for a memory: its sources, the memories related to it, its approvals and its history."""

from datetime import datetime
from uuid import UUID

from django.db.models import Q
from pydantic import BaseModel

from keepwell.core.actor import Actor, Signature
from keepwell.store.memories import selectors, shown, visibility
from keepwell.store.memories.clocks import clocks_for
from keepwell.store.memories.models import CURRENT
from keepwell.store.memories.state import Sighting, State
from keepwell.store.policy.models import Review
from keepwell.writing.conversations.models import UNHIDDEN, Message
from keepwell.writing.conversations.selectors import ShownMessage
from keepwell.writing.documents.selectors import ShownChunk, cited_chunks

MAX_LISTED = 50


class Approval(BaseModel):
    review_id: UUID
    by: Signature
    at: datetime | None


class Provenance(BaseModel):
    memory: shown.Memory
    sightings: list[Sighting]
    """The times that it was said."""
    messages: list[ShownMessage]
    """Its sources that still exist and are not hidden, quoted."""
    chunks: list[ShownChunk]
    """The parts of documents that it cites."""
    evidence: list[shown.Memory]
    """For an observation, the memories that it rests on."""
    supersedes: list[shown.Memory]
    conflicts: list[shown.Memory]
    approvals: list[Approval]
    history: list[shown.LedgerEntry]
    """Its first entry and its latest ones, each with its actor, reason and rule."""


def why(actor: Actor, memory_id: UUID) -> Provenance:
    clocks = clocks_for(actor)
    state = selectors.get_memory(actor, memory_id)
    others = selectors.readable(actor).filter(CURRENT, hidden=False).order_by("-valid_from")
    entries = selectors.history(actor, memory_id).order_by("number")
    first_and_latest = {entry.number: entry for entry in [*entries[:1], *entries.reverse()[:MAX_LISTED]]}
    approved = Review.objects.filter(realm_id__in=actor.realms, memory_id=memory_id, status=Review.Status.APPROVED)

    def related(link: Q) -> list[shown.Memory]:
        return [shown.Memory.of(State.model_validate(row), clocks) for row in others.filter(link)[:MAX_LISTED]]

    return Provenance(
        memory=shown.Memory.of(state, clocks),
        sightings=list(state.sightings),
        messages=[ShownMessage.of(message) for message in cited_messages(actor, state)],
        chunks=[ShownChunk.of(chunk) for chunk in cited_chunks(actor, state.scope, state.sources)],
        evidence=related(Q(id__in=[source["id"] for source in state.sources if source["type"] == "memory"])),
        supersedes=related(Q(superseded_by=memory_id)),
        conflicts=related(Q(id__in=state.conflicts_with)),
        approvals=[Approval(review_id=one.id, by=one.decided_by, at=one.decided_at) for one in approved[:MAX_LISTED]],
        history=[shown.LedgerEntry.of(first_and_latest[number]) for number in sorted(first_and_latest)],
    )


def cited_messages(actor: Actor, state: State) -> list[Message]:
    cited = Q(row=None)
    for source in state.sources:
        if source["type"] == "message":
            cited |= Q(id=source["id"], conversation_id=source["conversation_id"])
    rows = Message.objects.filter(cited, UNHIDDEN, visibility.readable(actor).condition, shared=state.scope.shared)
    ids = state.scope.ids | {"user_id": state.scope.user_id}  # a memory of no user cites no user's message
    return list(rows.filter(**ids).order_by("said_at", "position"))
