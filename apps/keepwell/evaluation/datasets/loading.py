"""Writes a history into a project as a client would, but runs the operations in this process."""

import hashlib
import json

from django.db import transaction

from keepwell.core.actor import Actor
from keepwell.core.errors import Unavailable
from keepwell.core.shapes import parse
from keepwell.evaluation.datasets.histories import History
from keepwell.operations import control, runner
from keepwell.operations.models import Operation
from keepwell.writing.conversations.chat import NewMessages
from keepwell.writing.ingestion.messages import add_messages


def user_of(history: History) -> str:
    """Derives the user's id from the history, so that a stopped run resumes with the same user."""
    return hashlib.sha256(json.dumps(history.conversations, default=str).encode()).hexdigest()[:24]


def load_history(actor: Actor, history: History) -> str:
    """Stores the conversations that are not stored yet, and returns the user's id."""
    user_id = user_of(history)
    started = Operation.objects.filter(realm_id=actor.project_id, user_id=user_id, kind="messages")
    earlier = {operation.payload["summary"]["conversation_id"]: operation for operation in started}
    for conversation in history.conversations:
        operation = earlier.get(conversation["conversation_id"])
        if operation and operation.status == Operation.Status.SUCCEEDED:
            continue
        with transaction.atomic():
            operation = operation or add_messages(actor, parse(NewMessages, conversation | {"user_id": user_id}))
            claimed = runner.claim(operation.id)  # Claiming before the commit keeps workers from taking it.
        if claimed:
            runner.carry_out(claimed)
        ended = control.get(actor, operation.id)
        if ended.status != Operation.Status.SUCCEEDED:
            raise Unavailable(
                f"A conversation could not be stored: {ended.error['detail'] if ended.error else ended.status}"
            )
    return user_id
