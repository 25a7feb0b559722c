"""Applies the outside list of erasures to a database that may have been restored from before them."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from uuid import UUID

from django.utils import timezone

from keepwell.core.actor import Actor, Role
from keepwell.core.scope import Scope
from keepwell.lifecycle.erasure import (
    contributions,
    erasure_list,
    leftovers,
    project_deletion,
    receipts,
    revoking,
    tables,
    traces,
    user_erasure,
)
from keepwell.lifecycle.erasure.models import Erasure
from keepwell.lifecycle.erasure.receipts import Order, Receipt
from keepwell.lifecycle.erasure.sweep import Sweep
from keepwell.lifecycle.erasure.tally import Tally
from keepwell.lifecycle.transfer import erasing as transfer
from keepwell.operations import tombstones
from keepwell.operations.models import Operation, Tombstone
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Key, Project
from keepwell.workspaces.tenants.context import in_workspace, workspace_ids
from keepwell.workspaces.tenants.models import Workspace

logger = logging.getLogger(__name__)

# A deletion that is younger may still be at work in the process that accepted it.
TAKEN_OVER_AFTER = timedelta(minutes=10)
# A request or a job that began before a deletion may write for so long after it.
WATCHED_FOR = timedelta(days=1)


@dataclass
class Reapplied:
    checked: int = 0
    removed: dict[UUID, Counter[str]] = field(default_factory=dict)
    """By erasure, for those that found something."""
    unreadable: list[str] = field(default_factory=list)


def reapply(*, thorough: bool) -> Reapplied:
    """Unless `thorough`, it trusts the database about the erasures that it knows of."""
    leftovers.drop()
    known = set() if thorough else _known()
    listing = erasure_list.read("workspace", "project", "ids", skip=known.__contains__)
    done = Reapplied(unreadable=listing.unreadable)
    identities = cache(_identities)
    for order in listing.orders:
        if order.subject != "ids":
            removed = _close(order) if thorough or _is_unsettled(order) else Counter()
        else:
            with in_workspace(order.workspace_id):
                projects = user_erasure.with_branches(order.digests)
                root = order.project_id or order.workspace_id
                found = {one: identities(one, root).get(order.digests[root]) for one in projects}
                removed = _erase(order, found) if projects else Counter()
        done.checked += 1
        if removed:
            done.removed[order.id] = removed
    return done


def reapply_at_start() -> None:
    revoked = revoking.reapply()
    for revocation in revoked.applied:
        logger.warning("The event %s of %s was applied again", revocation.event, revocation.subject_id)
    for problem in revoked.unreadable:
        logger.error("A revocation could not be applied again. %s", problem)
    done = reapply(thorough=False)
    for erasure_id, removed in done.removed.items():
        logger.warning("Erasure %s was applied again, and removed %s records", erasure_id, removed.total())
    for problem in done.unreadable:
        logger.error("An erasure could not be applied again. %s", problem)


def finish_deletions() -> None:
    """Of projects and workspaces: those that a crash stopped, and what was written just after one."""
    for order in erasure_list.read("workspace", "project").orders:
        if _is_unsettled(order) and order.requested_at < timezone.now() - TAKEN_OVER_AFTER:
            _close(order)


def _known() -> set[str]:
    known = set()
    for workspace_id in workspace_ids():
        with in_workspace(workspace_id):
            known |= set(map(str, Tombstone.objects.values_list("erasure_id", flat=True)))
    return known


def _is_unsettled(order: Order) -> bool:
    if not isinstance(order, Receipt) or order.erased_at > timezone.now() - WATCHED_FOR:
        return True
    if order.project_id:
        return Project.objects.filter(id=order.project_id).exists()
    return Workspace.objects.filter(id=order.workspace_id).exists()


def _close(order: Order) -> Counter[str]:
    removed = project_deletion.clear(order)
    if not isinstance(order, Receipt):
        project_deletion.conclude(order, removed)
    return removed


def _identities(project_id: UUID, root_id: UUID) -> dict[str, Scope]:
    """The list has only digests, so the ids are found again among those that a project holds."""
    keys = Key.objects.filter(project_id=project_id)
    scopes = {*tables.scopes(project_id), *traces.scopes(project_id), *(key.bound for key in keys)}
    scopes.update(contributions.authors(project_id))
    return {tombstones.digest_of(root_id, ids): ids for scope in scopes for ids in tombstones.covering(scope)}


def _test_for(order: Order) -> Callable[[Scope], bool]:
    """Says whether a scope carries the ids that the order named."""
    root_id = order.project_id or order.workspace_id

    @cache
    def erased(scope: Scope) -> bool:
        return any(tombstones.digest_of(root_id, ids) == order.digests[root_id] for ids in tombstones.covering(scope))

    return erased


def _erase(order: Order, found: dict[UUID, Scope | None]) -> Counter[str]:
    ended = isinstance(order, Receipt)
    if not ended and Operation.objects.filter(id=order.id).exists():
        return Counter()  # its own operation is still to finish it
    before = order.erased_at if isinstance(order, Receipt) else order.requested_at
    tally = Tally()
    for project_id, ids in found.items():
        actor = Actor(order.workspace_id, project_id, Role.OWNER)
        if ids and (sweep := Sweep(actor, ids, tally)).run(before):
            # One that was made since the restore holds what came back.
            sweep.archives()
            while sweep.run(before):
                pass
            log.record(actor, "erasure.reapplied", subject_id=order.id)
        if not Tombstone.objects.filter(erasure_id=order.id, project_id=project_id).exists():
            # The database may have no trace of ids that a file still holds.
            of_run = "run_id" in order.named
            tally.counts.update(transfer.erase_from_older(project_id, _test_for(order), before, of_run=of_run))
    receipt = order if ended else receipts.receipt_for(order, erased_at=before, counts={"memories": 0, **tally.counts})
    if not ended:
        erasure_list.append(receipt)
    # Last, since a tombstone tells the next start that there is nothing to do.
    with tally.step():
        if order.project_id in found:
            record = {"project_id": order.project_id, "created_at": order.requested_at}
            record |= {"digests": [order.digests[order.project_id]], "receipt": receipt.model_dump(mode="json")}
            Erasure.objects.get_or_create(id=order.id, defaults=record)
        for project_id, ids in found.items():
            if digest := tombstones.digest_of(project_id, ids) if ids else order.digests.get(project_id):
                user_erasure.bury(order.id, project_id, digest, before)
    return tally.counts
