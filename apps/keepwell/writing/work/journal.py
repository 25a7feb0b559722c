"""Writes working state, one version after another, for runs and tasks alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID, uuid5

from django.db.models import QuerySet
from django.utils import timezone

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core.actor import Actor
from keepwell.core.database import lock
from keepwell.core.errors import Conflict
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.store.policy.evidence import redactor_for
from keepwell.writing.work import progress
from keepwell.writing.work.models import Revision, Work
from keepwell.writing.work.progress import Progress


@dataclass(frozen=True)
class Saved:
    work: Work
    redactions: Mapping[str, int]
    created: bool = False


def work_id(actor: Actor, scope: Scope, task_id: str = "") -> UUID:
    return uuid5(scope.digest(actor.project_id), task_id)


def locked(actor: Actor, scope: Scope, task_id: str = "") -> Work | None:
    """Locks a run or a task, and returns it if it exists. Its id is locked too, as new work has no row to lock."""
    id_ = work_id(actor, scope, task_id)
    lock(f"work {id_}")
    return Work.objects.select_for_update().filter(realm_id=actor.project_id, id=id_).first()


def begin(
    actor: Actor,
    scope: Scope,
    namespace: str,
    given: Mapping[str, Any],
    *,
    task_id: str = "",
    reason: str | None = None,
) -> Saved:
    """Creates a run or a task. The caller holds the lock that `locked` takes."""
    redactor = redactor_for(actor, scope, namespace)
    columns = scope_columns(actor.project_id, scope)
    work = Work(id=work_id(actor, scope, task_id), task_id=task_id, namespace=namespace, version=0, **columns)
    _write(actor, work, None, progress.begun(work.kind, redactor.json(dict(given))), redactor.json(reason))
    charges.spend(actor, {Meter.WRITES: 1})
    return Saved(work, dict(redactor.found), created=True)


def begin_again(actor: Actor, work: Work, goal: str) -> Saved:
    """Starts work that exists already. That changes nothing, so an agent that crashed can simply start again."""
    redactor = redactor_for(actor, work.scope, work.namespace)
    if redactor.text(goal) != work.progress.goal:
        raise Conflict(f"This {work.kind} exists, with another goal.", code=f"{work.kind}_exists")
    return Saved(work, dict(redactor.found))


def advance(actor: Actor, work: Work, given: Mapping[str, Any], *, version: int | None, reason: str | None) -> Saved:
    """Applies a change, as a new revision. The caller holds the lock that `locked` takes."""
    if version not in (None, work.version):
        raise Conflict(f"This {work.kind} is at version {work.version}, not {version}.", code="version_conflict")
    redactor = redactor_for(actor, work.scope, work.namespace)
    before = work.progress
    after = progress.advanced(work.kind, before, redactor.json(dict(given)))
    _write(actor, work, before, after, redactor.json(reason))
    charges.spend(actor, {Meter.WRITES: 1})
    return Saved(work, dict(redactor.found))


def put_back(actor: Actor, work: Work, state: Progress, *, reason: str) -> None:
    """Restores an earlier state, which needs no legal transition. The caller holds the lock that `locked` takes."""
    _write(actor, work, work.progress, state, reason)


def history(work: Work) -> QuerySet[Revision]:
    return Revision.objects.filter(work=work)


def as_at(works: Iterable[Work], moment: datetime | None) -> list[Work]:
    """Returns each row as it was at that moment, without those that had not begun. The rows must not be saved."""
    rows = list(works)
    if moment is None or not rows:
        return rows
    earlier = Revision.objects.filter(work__in=rows, created_at__lte=moment)
    then = {revision.work_id: revision for revision in earlier.order_by("work_id", "-version").distinct("work_id")}
    for work in rows:
        if revision := then.get(work.id):
            work.state = revision.state
            work.version = revision.version
            work.updated_at = revision.created_at
            work.updated_by = revision.actor
    return [work for work in rows if work.id in then]


def _write(actor: Actor, work: Work, before: Progress | None, after: Progress, reason: str | None) -> None:
    changed = progress.changed(before, after)
    if not changed:
        return
    work.state = after.model_dump(mode="json")
    work.status = after.status
    work.version += 1
    work.updated_at = timezone.now()
    work.updated_by = actor.signature.as_json()
    if before is None:
        work.created_at = work.updated_at
    work.save(force_insert=before is None)
    Revision.objects.create(
        work=work,
        version=work.version,
        state=work.state,
        changed=changed,
        reason=reason or "",
        actor=work.updated_by,
        author=actor.bound.user_id if work.task_id else "",
        created_at=work.updated_at,
    )
