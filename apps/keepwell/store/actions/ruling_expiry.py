"""Removes the expiry that a policy rule with no namespace gave to a standing rule or a decision.

Release 0.1.0 let such a rule do that, and its memories may arrive at any time in an archive, a snapshot or a backup.
"""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from keepwell.core.actor import Actor
from keepwell.store.actions import drafting
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.state import State
from keepwell.store.policy.decisions import write_on
from keepwell.store.policy.models import RuleSetVersion
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.rules import Effect, Rule, RuleSet
from keepwell.store.policy.verdicts import Verdict, decide

# The rows for which `verdicts.holds_rulings` is true.
RULINGS = Q(namespace="policy") | Q(namespace="decisions", shared="project")

_VERDICT = Verdict(Effect.ALLOW, "built-in:lasting-record")
_REASON = "Only a rule that names its namespace may give it an expiry."


def remove_general_expiries(actor: Actor, realm_id: UUID) -> None:
    """Leaves alone a memory that has expired already, since another may have taken its place."""
    expiring = Memory.objects.filter(CURRENT, RULINGS, realm_id=realm_id, hidden=False, expires_at__gt=timezone.now())
    ids = list(expiring.values_list("id", flat=True))
    if not ids:
        return
    versions = RuleSetVersion.objects.filter(realm_id__in=actor.realms)
    past_rules = [rule for version in versions for rule in RuleSet(rules=version.rules).rules]
    rulebook = rulebook_of(actor)
    with transaction.atomic():
        writer = LedgerWrite(actor, realm_id)
        for state in writer.current(ids):
            if state.expires_at and _set_by_general_rule(state, past_rules):
                verdict = decide(rulebook, write_on(actor, "create", state))
                after = drafting.with_policy_expiry(drafting.said_with(state, expires_at=None), verdict, new=True)
                if after.expires_at is None or after.expires_at > state.expires_at:
                    writer.append([Change("corrected", state, after)], _VERDICT, reason=_REASON)


def _set_by_general_rule(state: State, rules: list[Rule]) -> bool:
    """Tells whether the expiry is a general rule's period after a write, to the microsecond.

    No caller could have chosen such a time.
    """
    general = _periods([rule for rule in rules if not rule.match.namespace])
    named = _periods([rule for rule in rules if state.namespace in (rule.match.namespace or ())])
    written = Entry.objects.filter(memory_id=state.id).values_list("recorded_at", flat=True)
    moments = [state.created_at, *written]
    return any(moment + period == state.expires_at for moment in moments for period in general - named)


def _periods(rules: list[Rule]) -> set[timedelta]:
    return {timedelta(days=days) for rule in rules for days in (rule.default_expiry_days, rule.retention_days) if days}
