"""Runs consolidation on demand, as an operation. The scheduled task shares its main loop."""

import time
from collections import defaultdict
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet

from keepwell.core.actor import Actor, Role
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job
from keepwell.store.memories import visibility
from keepwell.store.memories.chain import Payload
from keepwell.store.memories.clocks import clocks_for
from keepwell.store.memories.models import Entry, Head
from keepwell.workspaces.projects.settings import settings_of
from keepwell.writing.consolidation import backlog
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.models import Watched
from keepwell.writing.consolidation.observing import observe
from keepwell.writing.consolidation.tidying import tidy
from keepwell.writing.consolidation.time_budget import TimeBudget

KIND = "consolidation"
SECONDS = 30
LISTED = 200
_HEADINGS = {
    **{action: action for action in ("merged", "superseded", "flagged", "stale", "expired", "revised", "withdrawn")},
    "created": "observed",
    "held": "held",
}


def start(actor: Actor, scope: Scope) -> Operation:
    """Starts an operation that consolidates, one by one, every scope that carries the named ids."""
    scope = actor.scope_to_write(scope)
    if scope.shared:
        actor.require(Role.OWNER if scope.shared == "workspace" else Role.ADMIN, "Consolidating shared memory")
    since = Head.objects.filter(realm_id=actor.realm_of(scope)).values_list("number", flat=True).first() or 0
    return control.start(actor, kind=KIND, scope=scope, payload={"scope": vars(scope), "since": since})


def process(job: Job) -> Commit:
    scope = Scope(**job.payload["scope"])
    realm_id = job.actor.realm_of(scope)
    quiet = settings_of(job.actor).quiet or timedelta()
    system_actor = replace(job.actor, role=Role.OWNER, key_id=None, bound=Scope(), namespaces=())
    budget = TimeBudget(system_actor, time.monotonic() + SECONDS, job.step, job.checkpoint)
    pending: QuerySet[Watched] = backlog.of_realm(realm_id).filter(visibility.managed(job.actor, scope).condition)
    caught_up = backlog.collect(realm_id, quiet=quiet)
    while not caught_up and not budget.is_spent:
        caught_up = backlog.collect(realm_id, quiet=quiet)
    backlog.collect_overdue(realm_id, clocks_for(system_actor), quiet=quiet)
    while (scope_namespaces := backlog.scope_namespaces(pending)) and not budget.is_spent:
        for scope_namespace in scope_namespaces:
            consolidate_backlog(budget, scope_namespace, quiet=quiet)
    progress = {"finished": caught_up and not scope_namespaces, "tokens": budget.usage.as_json()}
    return lambda: _report(realm_id, job.operation_id, since=job.payload["since"]) | progress


def consolidate_backlog(budget: TimeBudget, scope_namespace: ScopeNamespace, *, quiet: timedelta) -> None:
    """Tidies and observes one scope namespace until nothing waits or the time is up.

    Its own writes come back as changes, which is how a merge reaches the observations that cited either side.
    """
    while not budget.is_spent and (tidy(budget, scope_namespace) or observe(budget, scope_namespace)):
        backlog.collect(scope_namespace.realm_id, quiet=quiet)


def _report(realm_id: UUID, operation_id: UUID, *, since: int) -> JsonObject:
    """Returns what the operation did.

    It is read from the ledger, so it covers the steps of an attempt that died. It holds no memory text, which a later
    deletion would miss.
    """
    entries = Entry.objects.filter(realm_id=realm_id, number__gt=since, operation_id=operation_id)
    done: dict[str, dict[UUID, int]] = defaultdict(dict)
    for number, action, memory_id in entries.order_by("number").values_list("number", "action", "memory_id"):
        done[_HEADINGS.get(action, "")][memory_id] = number
    report: JsonObject = {"counts": {heading: len(done[heading]) for heading in _HEADINGS.values()}}
    for heading in _HEADINGS.values():
        listed = entries.filter(number__in=list(done[heading].values())[:LISTED], payload__isnull=False)
        payloads = [Payload.model_validate_json(entry.payload or "") for entry in listed.order_by("number")]
        report[heading] = [_report_item(payload) for payload in payloads]
    return report


def _report_item(payload: Payload) -> JsonObject:
    links = payload.state.model_dump(mode="json", include={"id", "superseded_by", "conflicts_with"})
    evidence = [source["id"] for source in payload.state.sources if source["type"] == "memory"]
    return {name: value for name, value in (links | {"evidence": evidence, "reason": payload.reason}).items() if value}
