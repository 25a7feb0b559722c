"""Carries out a case's writes, through the services that the API calls."""

import threading
from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject, Scoped, parse
from keepwell.evaluation.suites import steps
from keepwell.evaluation.suites.phrases import Pattern
from keepwell.lifecycle.erasure.user_erasure import erase
from keepwell.operations import runner
from keepwell.operations.models import Operation
from keepwell.store.actions import correcting, creating, deleting
from keepwell.store.actions.proposals import Correction, NewMemory
from keepwell.store.memories import selectors, visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Status
from keepwell.store.memories.models import Memory
from keepwell.store.review import approval
from keepwell.writing.conversations.chat import NewMessages
from keepwell.writing.conversations.removal import delete_conversation
from keepwell.writing.conversations.selectors import Address
from keepwell.writing.documents import lifecycle
from keepwell.writing.documents.uploads import NewDocument
from keepwell.writing.ingestion.documents import Proposing, propose_memories, put_document
from keepwell.writing.ingestion.messages import add_messages


def run_write(step: steps.Step, actor: Actor, owner: Actor) -> None:
    """Carries out a write as `actor`. `owner` finds the memories that the step names, even those `actor` cannot see."""
    match step:
        case steps.Say():
            fields = options(step, "conversation_id", "namespace", "infer", "all_new") | {"timestamp": step.at}
            messages = [turn.message for turn in step.say]
            _finish(add_messages(actor, parse(NewMessages, fields | {"messages": messages})))
        case steps.Remember():
            fields = options(step, "origin", "kind", "namespace", "key", "confidence", "expires_at", "metadata")
            for text in step.remember:
                creating.remember(actor, [parse(NewMemory, fields | {"text": text, "timestamp": step.at})])
        case steps.Upload():
            document = parse(NewDocument, options(step, "title", "namespace") | {"text": step.upload})
            _finish(put_document(actor, step.id, document, None))
            if step.propose:
                _finish(propose_memories(actor, step.id, parse(Proposing, options(step))))
        case steps.Correct():
            given = {"text": step.to, "origin": step.origin, "timestamp": step.at}
            correction = parse(Correction, {name: value for name, value in given.items() if value})
            correcting.correct(actor, [(id_, correction) for id_ in _matching_ids(owner, step, step.correct, IN_FORCE)])
        case steps.Delete():
            deleting.delete(actor, _matching_ids(owner, step, step.delete, selectors.UNDELETED), reason=None)
        case steps.Approve():
            held = _matching_ids(owner, step, step.approve, {Status.PENDING})
            for one in list(approval.reviews(owner).filter(memory_id__in=held, status="open")):
                approval.approve(actor, one.id, Correction())
        case steps.DeleteDocument():
            lifecycle.delete(actor, step.scope, step.delete_document)
        case steps.DeleteConversation():
            delete_conversation(actor, step.delete_conversation, parse(Address, options(step)))
        case steps.Erase():
            _finish(erase(actor, Scope(user_id=step.erase)))


def options(step: steps.Step, *names: str) -> JsonObject:
    """Returns the step's scope and the named fields, leaving out those that are None."""
    return step.model_dump(include={*Scoped.model_fields, *names}, exclude_none=True)


def _matching_ids(owner: Actor, step: steps.Step, pattern: Pattern, statuses: Collection[Status]) -> list[UUID]:
    rows = Memory.objects.filter(
        visibility.managed(owner, step.scope).condition, Clocks().condition(statuses).condition
    )
    if ids := [id_ for id_, text in rows.values_list("id", "text").iterator() if pattern.matches(text)]:
        return ids
    raise Invalid(f"No memory matches {pattern}.")


def _finish(operation: Operation) -> None:
    """Runs an operation here, with no lease. It is never committed, so no worker or lease renewal could see it."""
    actor = replace(runner.ACTOR.validate_python(operation.actor), operation_id=operation.id)
    row = Operation.objects.filter(id=operation.id)
    commit = runner.handlers()[operation.kind](
        runner.Job(operation.id, actor, row.get().payload, threading.Event(), row)
    )
    runner.end(row, Operation.Status.SUCCEEDED, result=commit())
