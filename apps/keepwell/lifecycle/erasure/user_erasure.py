"""Erases a user, an agent or a run: accepts the request, and carries it out as an operation."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from keepwell.core import crypto
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, Forbidden, Invalid, NotFound
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.erasure import erasure_list, receipts, restore_leftovers
from keepwell.lifecycle.erasure.models import Erasure
from keepwell.lifecycle.erasure.progress import RemovalProgress
from keepwell.lifecycle.erasure.receipts import Order
from keepwell.lifecycle.erasure.sweep import Sweep
from keepwell.operations import control, tombstones
from keepwell.operations.long_job_lock import long_job
from keepwell.operations.models import ERASURE, Operation, Tombstone
from keepwell.operations.runner import Commit, Job
from keepwell.operations.webhook_outbox import Event, EventType, emit
from keepwell.store.memories import projection
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.lookup import operator_of
from keepwell.workspaces.projects.models import Project

GRACE_SECONDS = 10


@transaction.atomic
def erase(actor: Actor, named: Scope) -> Operation:
    """Starts the erasure of every scope that carries all the named ids, in the project and in its branches."""
    actor.require(Role.ADMIN, "Erasing")
    actor.require_users("Erasing")
    if not named.ids:
        raise Invalid("Name at least one of user_id, agent_id and run_id to erase.", code="scope_required")
    if actor.namespaces:
        raise Forbidden(
            "An erasure covers every namespace, and this key is limited to some.", code="outside_namespaces"
        )
    ids = actor.stamp(Scope(**named.ids))
    order = Order(
        id=uuid4(),
        subject="ids",
        workspace_id=actor.workspace_id,
        project_id=actor.project_id,
        named=list(ids.ids),
        digests={project_id: tombstones.digest_of(project_id, ids) for project_id in with_branches([actor.project_id])},
        key_id=actor.key_id,
        requested_at=timezone.now(),
    )
    digests = [tombstones.digest_of(actor.project_id, some) for some in tombstones.covering(ids)]
    Erasure.objects.create(id=order.id, project_id=actor.project_id, digests=digests, created_at=order.requested_at)
    for project_id, digest in order.digests.items():
        write_tombstone(order.id, project_id, digest, order.requested_at)
    log.record(actor, "erasure.requested", subject_id=order.id, named=order.named)
    erasure_list.append(receipts.signed(order))
    # The operation outlasts what it erases, so it carries the ids only encrypted, and only until it is done.
    sealed = crypto.seal(json.dumps(ids.ids), purpose=f"erasure {order.id}").hex()
    payload = {"order": order.model_dump(mode="json"), "sealed": sealed}
    return control.start(
        replace(actor, bound=Scope()), kind=ERASURE, scope=Scope(), payload=payload, operation_id=order.id
    )


def process(job: Job) -> Commit:
    order = Order.model_validate(job.payload["order"])
    record = Erasure.objects.filter(id=job.operation_id)
    opened = crypto.unseal(bytes.fromhex(job.payload["sealed"]), purpose=f"erasure {order.id}")
    if opened is None:
        raise Conflict("The secret key has changed since this erasure was asked for; ask again.", code="key_changed")
    ids = Scope(**json.loads(opened))
    with long_job(job, grace=GRACE_SECONDS) as checkpoint:
        restore_leftovers.drop()
        progress = RemovalProgress(
            counts=Counter(record.get().counts),
            atomic=job.step,
            checkpoint=checkpoint,
            report=job.report,
            save=lambda so_far: record.update(counts=so_far),
        )
        sweeps = [Sweep(replace(job.actor, project_id=one), ids, progress) for one in with_branches(order.digests)]
        erased_at = _carry_out(order.id, sweeps, progress)
    digests = {sweep.actor.project_id: tombstones.digest_of(sweep.actor.project_id, ids) for sweep in sweeps}

    def commit() -> JsonObject:
        covered = order.model_copy(update={"digests": order.digests | digests})
        receipt = receipts.receipt_for(covered, erased_at=erased_at, counts={"memories": 0, **progress.counts})
        erasure_list.append(receipt)
        record.update(receipt=receipt.model_dump(mode="json"))
        job.claim.update(payload={})
        log.record(job.actor, "erasure.finished", subject_id=order.id)
        data = {"erasure_id": str(order.id), "named": order.named, "erased_at": erased_at.isoformat()}
        for project_id in digests:
            emit(project_id, Event(EventType.ERASURE_COMPLETED, data))
        return receipt.model_dump(mode="json")

    return commit


def erasures(actor: Actor, named: Scope = Scope()) -> QuerySet[Erasure]:
    """Returns the erasures that named at least these ids."""
    actor.require(Role.ADMIN, "Reading erasures")
    actor.require_users("Reading erasures")
    rows = Erasure.objects.filter(project_id=actor.project_id)
    ids = actor.stamp(named)
    return rows.filter(digests__contains=[tombstones.digest_of(actor.project_id, ids)]) if ids.ids else rows


def get_erasure(actor: Actor, erasure_id: UUID) -> Erasure:
    found = erasures(actor).filter(id=erasure_id).first()
    if found is None:
        raise NotFound("There is no such erasure.")
    return found


def retry_failed(_workspace_id: UUID) -> None:
    """Retries failed erasures, so that none stays half done, however long the storage or the database was down."""
    failed = Operation.objects.filter(kind=ERASURE, status=Operation.Status.FAILED).exclude(error__code="key_changed")
    unfinished = Erasure.objects.filter(receipt__isnull=True).values("id")
    for operation_id, project_id in failed.filter(id__in=unfinished).values_list("id", "realm_id"):
        control.retry(operator_of(Project.objects.get(id=project_id)), operation_id)


def with_branches(project_ids: Iterable[UUID]) -> list[UUID]:
    """Returns those of the projects that exist, their branches, the branches of those, and so on."""
    found: list[UUID] = []
    generation = Project.objects.filter(id__in=list(project_ids))
    while ids := list(generation.exclude(id__in=found).order_by("created_at").values_list("id", flat=True)):
        found += ids
        generation = Project.objects.filter(branched_from__in=ids)
    return found


def write_tombstone(erasure_id: UUID, project_id: UUID, digest: str, erased_at: datetime) -> None:
    """Records that the ids with this digest were erased, so that writes which began earlier are refused."""
    Tombstone.objects.update_or_create(
        erasure_id=erasure_id, project_id=project_id, defaults={"digest": digest, "erased_at": erased_at}
    )


def _carry_out(erasure_id: UUID, sweeps: Sequence[Sweep], progress: RemovalProgress) -> datetime:
    """Sweeps twice, with the tombstones written in between. Returns the time before which nothing is left."""
    for sweep in sweeps:
        sweep.stop_writers()
    for sweep in sweeps:
        sweep.erase_from_files()
        sweep.run()
    with progress.step():
        for project_id in sorted(sweep.actor.project_id for sweep in sweeps):
            projection.lock_head(project_id)
        # A write that is still under way is refused by these tombstones. The second pass removes all that was committed
        # during the first.
        erased_at = timezone.now()
        for sweep in sweeps:
            write_tombstone(
                erasure_id, sweep.actor.project_id, tombstones.digest_of(sweep.actor.project_id, sweep.ids), erased_at
            )
    for sweep in sweeps:
        sweep.erase_from_files()
        while sweep.run(before=erased_at):
            pass
    return erased_at
