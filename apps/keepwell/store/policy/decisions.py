"""Asks policy about a write, and keeps the record of what it decided."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from uuid import UUID

from django.db.models import QuerySet

from keepwell.core.actor import Actor, Origin, Role
from keepwell.core.errors import Forbidden
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.store.memories import visibility
from keepwell.store.memories.state import State
from keepwell.store.policy.models import Decision
from keepwell.store.policy.rules import Action, Effect
from keepwell.store.policy.verdicts import Rulebook, Verdict, Write, decide


class Refused(Forbidden):
    code = "policy_refused"

    def __init__(self, verdict: Verdict, decision: Decision) -> None:
        super().__init__(f"Policy refuses this write ({verdict.rule}). {verdict.why}")
        self.decision = decision


@contextmanager
def recording_refusals() -> Iterator[None]:
    """Saves the decision of a refusal. Put it outside the transaction, which the refusal rolls back."""
    try:
        yield
    except Refused as refusal:
        refusal.decision.save()
        raise


def write_on(actor: Actor, action: Action, target: State, *, origin: Origin | None = None) -> Write:
    """Describes, for policy to judge, a write that changes an existing memory."""
    if origin is None and target.origin == Origin.ADMIN and actor.may_claim(Origin.ADMIN):
        origin = Origin.ADMIN
    origin = actor.origin_in(target.scope, origin)
    return Write(action, actor.role, origin, target.scope, target.namespace, target.kind, target_origin=target.origin)


def record_of(actor: Actor, write: Write, verdict: Verdict, memory_id: UUID | None) -> Decision:
    """Returns the record of a verdict, unsaved."""
    return Decision(
        **scope_columns(actor.project_id, write.scope),
        action=write.action,
        effect=verdict.effect,
        rule=verdict.rule,
        memory_id=memory_id,
        namespace=write.namespace,
        kind=write.kind,
        origin=write.origin,
        actor=actor.signature.as_json(),
    )


def decisions_in(actor: Actor, scope: Scope) -> QuerySet[Decision]:
    actor.require(Role.ADMIN, "Reading policy's decisions")
    # They belong to the project whose key wrote, even if the memory is the workspace's.
    return Decision.objects.filter(visibility.managed(replace(actor, workspace_id=actor.project_id), scope).condition)


def judged(actor: Actor, rulebook: Rulebook, write: Write, memory_id: UUID | None = None) -> Verdict:
    """Returns the verdict if it is to allow or to hold the write, and raises `Refused` otherwise."""
    verdict = decide(rulebook, write)
    if verdict.effect == Effect.REFUSE:
        raise Refused(verdict, record_of(actor, write, verdict, memory_id))
    return verdict
