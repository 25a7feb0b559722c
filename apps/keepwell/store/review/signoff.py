"""Decisions and rules that agents propose for the whole project. An admin's sign-off gives one origin `admin`."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core.actor import Actor, Origin, Role
from keepwell.core.errors import Forbidden, NotFound
from keepwell.core.scope import Scope
from keepwell.store.actions import creating, deleting
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.actions.placing import Draft
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories import visibility
from keepwell.store.memories.state import State
from keepwell.store.policy.decisions import judged, record_of, write_on
from keepwell.store.policy.models import Review
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Rulebook, Verdict

PROJECT = Scope(shared="project")
_WITHDRAWAL = Verdict(Effect.ALLOW, "built-in:withdraw-proposal")


def draft(actor: Actor, rulebook: Rulebook, memory: NewMemory, *, replaces: Sequence[UUID]) -> Draft:
    """Drafts a proposal. An admin's own needs no sign-off.

    A key that is bound to a teammate may propose too, since a proposal changes nothing by itself.
    """
    actor.require_record("Proposing")
    signed_off = _may_sign_off(actor)
    memory = memory.model_copy(update={"shared": PROJECT.shared, "origin": Origin.ADMIN if signed_off else Origin.USER})
    new = creating.draft(replace(actor, bound=Scope()), rulebook, memory)
    new = replace(new, write=replace(new.write, for_sign_off=not signed_off), supersedes=tuple(sorted(set(replaces))))
    judged(actor, rulebook, new.write)
    return new


def awaited(actor: Actor) -> QuerySet[Review]:
    """Returns the open reviews of proposals. Unlike other reviews, these may be seen by the whole team."""
    if not actor.has_record:
        return Review.objects.none()
    seen = visibility.managed(actor, PROJECT).condition
    return Review.objects.filter(seen, status=Review.Status.OPEN, action="create", change__sign_off=True)


@transaction.atomic
def withdraw(actor: Actor, memory_id: UUID) -> State:
    actor.require_record("Withdrawing a proposal")
    writer = LedgerWrite(actor, actor.project_id)
    review = awaited(actor).filter(memory_id=memory_id).first()
    if review is None:
        raise NotFound("No such proposal awaits sign-off.")
    [memory] = writer.current([memory_id])
    if memory.created_by.key_id != actor.key_id and not _may_sign_off(actor):
        raise Forbidden("Only the key that made a proposal, or an admin, can withdraw it.", code="not_proposer")
    record_of(actor, write_on(actor, "delete", memory), _WITHDRAWAL, memory_id).save()
    return deleting.remove(writer, [(memory, _WITHDRAWAL)], action="deleted", reason=None)[0]


def _may_sign_off(actor: Actor) -> bool:
    return actor.has(Role.ADMIN) and not actor.bound.ids
