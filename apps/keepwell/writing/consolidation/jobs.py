"""Consolidation on demand, as an operation, and the loop that the schedule shares with it."""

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
from keepwell.writing.consolidation.time_budget import Shift

KIND = "consolidation"
SECONDS = 30
LISTED = 200
_HEADINGS = {
    **{action: action for action in ("merged", "superseded", "flagged", "stale", "expired", "revised", "withdrawn")},
    "created": "observed",
    "held": "held",
}


def start(actor: Actor, scope: Scope) -> Operation:
    """Covers every scope that carries the named ids, each apart from the others."""
    scope = actor.scope_to_write(scope)
    if scope.shared:
        actor.require(Role.OWNER if scope.shared == "workspace" else Role.ADMIN, "Consolidating shared memory")
    since = Head.objects.filter(realm_id=actor.realm_of(scope)).values_list("number", flat=True).first() or 0
    return control.start(actor, kind=KIND, scope=scope, payload={"scope": vars(scope), "since": since})


def process(job: Job) -> Commit:
    scope = Scope(**job.payload["scope"])
    realm_id = job.actor.realm_of(scope)
    quiet = settings_of(job.actor).quiet or timedelta()
    itself = replace(job.actor, role=Role.OWNER, key_id=None, bound=Scope(), namespaces=())
    shift = Shift(itself, time.monotonic() + SECONDS, job.step, job.checkpoint)
    asked: QuerySet[Watched] = backlog.of_realm(realm_id).filter(visibility.managed(job.actor, scope).condition)
    while not (caught_up := backlog.collect(realm_id, quiet=quiet)) and not shift.over:
        pass
    backlog.collect_overdue(realm_id, clocks_for(itself), quiet=quiet)
    while (shelves := backlog.shelves(asked)) and not shift.over:
        for shelf in shelves:
            work_through(shift, shelf, quiet=quiet)
    progress = {"finished": caught_up and not shelves, "tokens": shift.usage.as_json()}
    return lambda: _account(realm_id, job.operation_id, since=job.payload["since"]) | progress


def work_through(shift: Shift, shelf: ScopeNamespace, *, quiet: timedelta) -> None:
    """Its own writes come back as changes, which is how a merge reaches the observations that cited either side."""
    while not shift.over and (tidy(shift, shelf) or observe(shift, shelf)):
        backlog.collect(shelf.realm_id, quiet=quiet)


def _account(realm_id: UUID, operation_id: UUID, *, since: int) -> JsonObject:
    """From the ledger, so it covers the steps of an attempt that died. It has no text, which a deletion would miss."""
    entries = Entry.objects.filter(realm_id=realm_id, number__gt=since, operation_id=operation_id)
    done: dict[str, dict[UUID, int]] = defaultdict(dict)
    for number, action, memory_id in entries.order_by("number").values_list("number", "action", "memory_id"):
        done[_HEADINGS.get(action, "")][memory_id] = number
    account: JsonObject = {"counts": {heading: len(done[heading]) for heading in _HEADINGS.values()}}
    for heading in _HEADINGS.values():
        listed = entries.filter(number__in=list(done[heading].values())[:LISTED], payload__isnull=False)
        account[heading] = [_line(Payload.model_validate_json(one.payload or "")) for one in listed.order_by("number")]
    return account


def _line(payload: Payload) -> JsonObject:
    links = payload.state.model_dump(mode="json", include={"id", "superseded_by", "conflicts_with"})
    evidence = [source["id"] for source in payload.state.sources if source["type"] == "memory"]
    return {name: value for name, value in (links | {"evidence": evidence, "reason": payload.reason}).items() if value}
