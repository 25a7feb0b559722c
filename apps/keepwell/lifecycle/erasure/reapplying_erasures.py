"""Applies the list of erasures again, to a database that may have been restored from before them."""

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
    ledger_search,
    project_deletion,
    reapplying_revocations,
    receipts,
    restore_leftovers,
    tables,
    user_erasure,
)
from keepwell.lifecycle.erasure.models import Erasure
from keepwell.lifecycle.erasure.progress import RemovalProgress
from keepwell.lifecycle.erasure.receipts import Order, Receipt
from keepwell.lifecycle.erasure.sweep import Sweep
from keepwell.lifecycle.transfer import erasure_from_archives
from keepwell.operations import tombstones
from keepwell.operations.models import Operation, Tombstone
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Key, Project
from keepwell.workspaces.tenants.context import in_workspace, workspace_ids
from keepwell.workspaces.tenants.models import Workspace

logger = logging.getLogger(__name__)

# A younger deletion may still be running in the process that accepted it.
TAKEN_OVER_AFTER = timedelta(minutes=10)
# A request or a job that began before a deletion may still write for this long after it.
WATCHED_FOR = timedelta(days=1)


@dataclass
class Reapplied:
    checked: int = 0
    removed: dict[UUID, Counter[str]] = field(default_factory=dict)
    """What each erasure removed, by its id. Those that found nothing are left out."""
    unreadable: list[str] = field(default_factory=list)


def reapply(*, thorough: bool) -> Reapplied:
    """Applies the listed erasures again. Unless `thorough`, it skips those of which the database has a tombstone."""
    restore_leftovers.drop()
    known = set() if thorough else _ids_with_tombstones()
    listing = erasure_list.read("workspace", "project", "ids", skip=known.__contains__)
    done = Reapplied(unreadable=listing.unreadable)
    scopes_by_digest = cache(_scopes_by_digest)
    for order in listing.orders:
        if order.subject != "ids":
            removed = _finish_deletion(order) if thorough or _may_have_rows_left(order) else Counter()
        else:
            with in_workspace(order.workspace_id):
                projects = user_erasure.with_branches(order.digests)
                root = order.project_id or order.workspace_id
                found = {one: scopes_by_digest(one, root).get(order.digests[root]) for one in projects}
                removed = _erase_again(order, found) if projects else Counter()
        done.checked += 1
        if removed:
            done.removed[order.id] = removed
    return done


def reapply_at_start() -> None:
    revoked = reapplying_revocations.reapply()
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
    """Finishes the deletions of projects and workspaces that a crash stopped.

    It also removes what was written just after a deletion.
    """
    for order in erasure_list.read("workspace", "project").orders:
        if _may_have_rows_left(order) and order.requested_at < timezone.now() - TAKEN_OVER_AFTER:
            _finish_deletion(order)


def _ids_with_tombstones() -> set[str]:
    known = set()
    for workspace_id in workspace_ids():
        with in_workspace(workspace_id):
            known |= set(map(str, Tombstone.objects.values_list("erasure_id", flat=True)))
    return known


def _may_have_rows_left(order: Order) -> bool:
    if not isinstance(order, Receipt) or order.erased_at > timezone.now() - WATCHED_FOR:
        return True
    if order.project_id:
        return Project.objects.filter(id=order.project_id).exists()
    return Workspace.objects.filter(id=order.workspace_id).exists()


def _finish_deletion(order: Order) -> Counter[str]:
    removed = project_deletion.clear(order)
    if not isinstance(order, Receipt):
        project_deletion.conclude(order, removed)
    return removed


def _scopes_by_digest(project_id: UUID, root_id: UUID) -> dict[str, Scope]:
    """Returns every combination of ids that a project holds, by its digest, since the list has only digests."""
    keys = Key.objects.filter(project_id=project_id)
    scopes = {*tables.scopes(project_id), *ledger_search.scopes(project_id), *(key.bound for key in keys)}
    scopes.update(contributions.authors(project_id))
    return {tombstones.digest_of(root_id, ids): ids for scope in scopes for ids in tombstones.covering(scope)}


def _scope_test(order: Order) -> Callable[[Scope], bool]:
    """Returns a test for whether a scope carries the ids that the order named."""
    root_id = order.project_id or order.workspace_id

    @cache
    def erased(scope: Scope) -> bool:
        return any(tombstones.digest_of(root_id, ids) == order.digests[root_id] for ids in tombstones.covering(scope))

    return erased


def _erase_again(order: Order, found: dict[UUID, Scope | None]) -> Counter[str]:
    """Repeats an erasure of ids. `found` has those ids for each project, or None where no row carries them."""
    finished = isinstance(order, Receipt)
    if not finished and Operation.objects.filter(id=order.id).exists():
        return Counter()  # its own operation will finish it
    before = order.erased_at if isinstance(order, Receipt) else order.requested_at
    progress = RemovalProgress()
    for project_id, ids in found.items():
        actor = Actor(order.workspace_id, project_id, Role.OWNER)
        sweep = Sweep(actor, ids, progress) if ids else None
        if sweep and sweep.run(before):
            # An archive that was made since the restore holds what came back.
            sweep.erase_from_files()
            while sweep.run(before):
                pass
            log.record(actor, "erasure.reapplied", subject_id=order.id)
        if not Tombstone.objects.filter(erasure_id=order.id, project_id=project_id).exists():
            # The database may have no trace of ids that a file still holds.
            of_run = "run_id" in order.named
            progress.counts.update(
                erasure_from_archives.erase_from_older(project_id, _scope_test(order), before, of_run=of_run)
            )
    receipt = (
        order if finished else receipts.receipt_for(order, erased_at=before, counts={"memories": 0, **progress.counts})
    )
    if not finished:
        erasure_list.append(receipt)
    # This comes last, since a tombstone tells the next start that there is nothing to do.
    with progress.step():
        if order.project_id in found:
            record = {"project_id": order.project_id, "created_at": order.requested_at}
            record |= {"digests": [order.digests[order.project_id]], "receipt": receipt.model_dump(mode="json")}
            Erasure.objects.get_or_create(id=order.id, defaults=record)
        for project_id, ids in found.items():
            digest = tombstones.digest_of(project_id, ids) if ids else order.digests.get(project_id)
            if digest:
                user_erasure.write_tombstone(order.id, project_id, digest, before)
    return progress.counts
