"""Deletes memories, by id or by scope."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from django.db import transaction

from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid, about_item
from keepwell.core.sql import Sql
from keepwell.store.actions import ledger_writes
from keepwell.store.actions.ledger_writes import LedgerWrite, Outcome, require_version
from keepwell.store.actions.withdrawal import withdraw_dependants
from keepwell.store.memories import selectors
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.selectors import Selection
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.decisions import judged, record_of, recording_refusals, write_on
from keepwell.store.policy.models import Decision, Review
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Rulebook, Verdict, decide
from keepwell.store.redaction import Redactor

_BATCH = 500
_WITHDRAWAL = Verdict(Effect.ALLOW, "built-in:withdraw-own-proposal")


def delete(
    actor: Actor,
    memory_ids: Sequence[UUID],
    *,
    reason: str | None = None,
    version: int | None = None,
    field: str | None = None,
) -> list[Outcome]:
    """Deletes all of the memories or none. In a batch, errors name their item under `field`."""
    rulebook = rulebook_of(actor)
    found = []
    outcomes = {}
    for position, memory_id in enumerate(memory_ids):
        with about_item(field, position):
            found.append(selectors.get_memory(actor, memory_id))
    # Observations go first, since deleting their evidence would withdraw them.
    realms = {one.id: actor.realm_of(one.scope) for one in sorted(found, key=lambda one: one.kind != "observation")}
    with recording_refusals(), ledger_writes.one_transaction(realms.values()):
        for memory_id, realm_id in realms.items():
            with about_item(field, memory_ids.index(memory_id)):
                writer = LedgerWrite(actor, realm_id)
                state = selectors.get_memory(actor, memory_id)
                actor.require_own(state.scope)
                require_version(state, version)
                judged(actor, rulebook, write_on(actor, "delete", state), memory_id)
                [outcomes[memory_id]] = _delete_allowed(writer, rulebook, [state], reason)
    return [outcomes[memory_id] for memory_id in memory_ids]


def forget(actor: Actor, memory_ids: Sequence[UUID]) -> list[Outcome]:
    """Deletes the memories that a user has asked to have forgotten, as far as policy allows.

    Whatever key carried the user's words, they have at most an agent's rights.
    """
    writer = LedgerWrite(actor.as_agent(), actor.project_id)
    return _delete_allowed(writer, rulebook_of(actor), writer.current(memory_ids), "The user asked to forget this.")


def delete_selection(actor: Actor, selection: Selection, *, reason: str | None = None) -> Counter[Effect]:
    if not selection.scope.ids:
        raise Invalid("Name at least one of user_id, agent_id and run_id to delete by.", code="scope_required")
    return delete_matching(actor, selection.condition(actor), reason=reason)


@transaction.atomic
def delete_matching(actor: Actor, matching: Sql, *, reason: str | None = None) -> Counter[Effect]:
    """Deletes the matching memories that policy allows, and counts the effects of its verdicts.

    `matching` must include the visibility rule.
    """
    rows = Memory.objects.filter(CURRENT, matching.condition, hidden=False)
    rulebook = rulebook_of(actor)
    writer = LedgerWrite(actor, actor.project_id)
    effects = Counter[Effect]()
    ids = [id_ for id_, _ in sorted(rows.values_list("id", "kind"), key=lambda row: row[1] != "observation")]
    for start in range(0, len(ids), _BATCH):
        outcomes = _delete_allowed(writer, rulebook, writer.current(ids[start : start + _BATCH]), reason)
        effects.update(outcome.verdict.effect for outcome in outcomes)
    _hide_taken_back(writer, rulebook, matching, reason)
    return effects


def remove(
    writer: LedgerWrite, verdicts: Sequence[tuple[State, Verdict]], *, action: str, reason: str | None
) -> list[State]:
    """Deletes memories that have been judged. What they had superseded stays superseded, since the fact did change."""
    changes = [
        Change(action, state, state.but(standing=Standing.DELETED, conflicts_with=()), verdict.rule)
        for state, verdict in verdicts
    ]
    if not changes:
        return []
    ids = [state.id for state, _ in verdicts]
    writer.withdraw(Review.objects.filter(realm_id=writer.realm_id, memory_id__in=ids))
    written = writer.append(changes, verdicts[0][1], reason=reason)
    withdraw_dependants(writer, [state for state, _ in verdicts])
    return [written[memory_id] for memory_id in ids]


def _hide_taken_back(writer: LedgerWrite, rulebook: Rulebook, matching: Sql, reason: str | None) -> None:
    """Hides the past of memories that an undo removed, which `known_at` could still read.

    Whoever deletes a scope means those too.
    """
    rows = Memory.objects.filter(CURRENT, matching.condition, hidden=True, evidence_count=0)
    for state in map(State.model_validate, rows):
        verdict = decide(rulebook, write_on(writer.actor, "delete", state))
        if verdict.effect == Effect.ALLOW:
            change = Change("deleted", state, state.but(evidence_count=len(state.sightings)))
            writer.append([change], verdict, reason=Redactor().json(reason))


def _delete_allowed(
    writer: LedgerWrite, rulebook: Rulebook, states: Sequence[State], reason: str | None
) -> list[Outcome]:
    """Judges each deletion, and then carries it out, holds it for review, or leaves the memory as it is."""
    redactor = Redactor()
    reason = redactor.json(reason)
    outcomes = []
    allowed = []
    decisions = []
    for state in states:
        write = write_on(writer.actor, "delete", state)
        verdict = decide(rulebook, write)
        own_proposal = state.standing == Standing.PENDING and state.created_by.key_id == writer.actor.key_id
        if verdict.effect == Effect.HOLD and own_proposal:
            verdict = _WITHDRAWAL
        decisions.append(record_of(writer.actor, write, verdict, state.id))
        if verdict.effect == Effect.ALLOW:
            allowed.append((state, verdict))
        elif verdict.effect == Effect.HOLD:
            outcomes.append(writer.hold(write, verdict, state, {"reason": reason}))
        else:
            outcomes.append(Outcome("unchanged", state, verdict))
    Decision.objects.bulk_create(decisions)
    deleted = remove(writer, allowed, action="deleted", reason=reason)
    outcomes += [Outcome("deleted", state, verdict) for state, (_, verdict) in zip(deleted, allowed, strict=True)]
    return [replace(outcome, redactions=redactor.found) for outcome in outcomes]
