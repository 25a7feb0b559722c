"""Writes the story of Fernway, a small travel agency, through the same services that the API calls."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Unavailable
from keepwell.core.shapes import JsonObject, parse
from keepwell.evaluation.demo import content
from keepwell.lifecycle.transfer import snapshots
from keepwell.operations import control, runner
from keepwell.operations.models import Operation
from keepwell.recall.search import feedback
from keepwell.recall.search.pipeline import search
from keepwell.recall.search.query import Search
from keepwell.store.actions import correcting, creating
from keepwell.store.actions.proposals import Correction, NewMemory
from keepwell.store.policy import rulebook
from keepwell.store.policy.rules import RuleSet
from keepwell.workspaces.projects import granting
from keepwell.workspaces.projects.authentication import authenticate
from keepwell.writing.conversations.chat import NewMessages
from keepwell.writing.documents.uploads import NewDocument
from keepwell.writing.feedback.shapes import NewFeedback
from keepwell.writing.ingestion import documents, messages
from keepwell.writing.work import board, handoffs, record
from keepwell.writing.work.requests import NewDecision, NewHandoff, NewStandingRule, NewTask

_EXPIRE_MODEL_GUESSES = {"name": "guesses-fade", "match": {"origin": ["model"]}, "default_expiry_days": 90}
_REVIEW_HEALTH = {"name": "review-health", "match": {"namespace": ["health"], "role": ["agent"]}, "effect": "hold"}


def fill(owner: Actor) -> None:
    """Fills the owner's project. Call it inside the owner's workspace, and outside any transaction."""
    agent = _new_agent(owner, "booking agent")
    importer = _new_agent(owner, "CRM sync")
    _set_up(owner)
    for chat in content.CHATS:
        _finish(agent, _send(agent, chat))
    _store_memories(agent, importer)
    _finish(owner, snapshots.start(owner, "before-health-rule"))
    rulebook.set_rules(owner, "project", parse(RuleSet, {"rules": [_REVIEW_HEALTH, _EXPIRE_MODEL_GUESSES]}))
    _leave_for_review(agent, importer)
    _plan_work(owner, agent)
    _answer_questions(agent)
    with transaction.atomic():  # One transaction, so that no worker takes the operation before it is cancelled.
        control.cancel(agent, _send(agent, content.CANCELLED_CHAT).id)


def _set_up(owner: Actor) -> None:
    rulebook.set_rules(owner, "project", parse(RuleSet, {"rules": [_EXPIRE_MODEL_GUESSES]}))
    for days in (14, 7):
        handbook = NewDocument(
            shared="project", title="Customer care handbook", text=content.HANDBOOK.format(days=days)
        )
        _finish(owner, documents.put_document(owner, "handbook.md", handbook, None))
    _remember(owner, shared="project", kind="procedural", key="rebooking", procedure=content.REBOOKING)


def _store_memories(agent: Actor, importer: Actor) -> None:
    """Stores memories of which one changes, one is corrected twice, and two contradict each other."""
    for days, channel in ((100, "email"), (20, "text message")):
        text = f"Wants to hear of delays by {channel}."
        _remember(agent, user_id="maya", text=text, key="contact", value=channel, timestamp=_ago(days))

    budget = _remember(agent, user_id="tomas", text="Has a hotel budget of 120 euros a night.", timestamp=_ago(30))
    for text, reason in (
        ("Has a hotel budget of 210 euros a night.", "Two digits were swapped."),
        ("Has a hotel budget of 210 euros a night, with breakfast included.", "Irena confirmed what it covers."),
    ):
        correcting.correct(agent, [(budget, Correction(text=text, reason=reason))])

    said_at = _ago(3)
    for source, airport in ((agent, "Manchester"), (importer, "Leeds Bradford")):
        text = f"Flies from {airport} Airport."
        _remember(source, user_id="priya", text=text, key="home_airport", value=airport, timestamp=said_at)

    company = {"name": "Halden Robotics", "type": "organisation"}
    account = {"subject": company, "predicate": "books_with", "object": {"name": "Tern Air", "type": "organisation"}}
    _remember(importer, user_id="maya", text="Halden Robotics books its flights with Tern Air.", relations=[account])
    episode = {
        "situation": "Tomas had 40 minutes to change planes in Frankfurt, and missed the flight.",
        "action": "Rebooked him on the next departure.",
        "lesson": "Leave two hours for a connection in Frankfurt.",
    }
    _remember(agent, agent_id="booking-agent", kind="episodic", episode=episode, timestamp=_ago(30))


def _leave_for_review(agent: Actor, importer: Actor) -> None:
    _remember(agent, user_id="tomas", namespace="health", text="Carries insulin, which must be kept cool.")
    _remember(importer, user_id="maya", origin="external", text="Is owed a free upgrade on every flight.")
    _remember(agent, shared="project", text="Tern Air now charges for cabin bags on saver fares.")


def _plan_work(owner: Actor, agent: Actor) -> None:
    for rule in ("Confirm the full price before you book.", "Never ask for a card number in the chat."):
        record.propose(owner, "rule", NewStandingRule(text=rule))
    trains = NewDecision(text="Offer the train first for trips under five hours.", reason="Fewer of them go wrong.")
    record.propose(owner, "decision", trains)
    for name, goal in (("conwy-trip", "Plan Priya's trip to Conwy."), ("pet-place", "Book a cabin place for Biscuit.")):
        board.add_task(owner, NewTask(id=name, goal=goal))
    handoff = {
        "agent_id": "booking-agent",
        "summary": "Priya's trains are booked. Biscuit's place must wait.",
        "completed": ["Booked the trains to Conwy, with station assistance."],
        "remaining": ["Confirm a step-free room in writing.", "Ask Maya for the pet passport."],
        "tasks": [
            {"id": "conwy-trip", "status": "active", "assignee": "booking-agent", "percent": 60},
            {"id": "pet-place", "status": "blocked", "blocked_by": ["Maya has not sent the pet passport."]},
        ],
        "decisions": [{"text": "Sell no connection under 90 minutes.", "reason": "Short ones get missed."}],
    }
    handoffs.hand_off(agent, parse(NewHandoff, handoff))


def _answer_questions(agent: Actor) -> None:
    for user_id, query in content.QUESTIONS:
        recall = search(
            agent, parse(Search, {"user_id": user_id, "query": query, "include": ["memories", "documents"]})
        )
    feedback.give(agent, NewFeedback(recall_id=recall.recall_id, signal="helpful", reason="Priya booked the hotel."))


def _new_agent(owner: Actor, name: str) -> Actor:
    return authenticate(granting.create(owner, granting.Grant(role=Role.AGENT, name=name))[1])


def _remember(actor: Actor, **fields: Any) -> UUID:
    return creating.remember(actor, [parse(NewMemory, fields)])[0].memory.id


def _send(agent: Actor, chat: content.Chat) -> Operation:
    turns = [{"role": "assistant" if index % 2 else "user", "content": text} for index, text in enumerate(chat.turns)]
    sent: JsonObject = {"user_id": chat.user_id, "conversation_id": chat.id, "timestamp": _ago(chat.days_ago)}
    return messages.add_messages(agent, parse(NewMessages, sent | {"messages": turns}))


def _finish(actor: Actor, operation: Operation) -> None:
    """Waits for an operation and runs it here unless a worker has taken it, so that the demo needs no worker."""
    while not operation.ended:
        runner.attempt(operation.id)
        operation = control.get(actor, operation.id, wait=0.25)
    if operation.result is None:
        raise Unavailable(f"The story stopped: {(operation.error or {}).get('detail', 'a step was cancelled.')}")


def _ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)
