"""Writes a project to a file as it is at one moment, while writes go on."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from time import monotonic
from typing import IO

from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from keepwell.lifecycle.transfer import dumping, files
from keepwell.lifecycle.transfer.archive import Manifest, Writer
from keepwell.lifecycle.transfer.dumping import Selection
from keepwell.operations.models import ERASURE, OPEN, Operation, Tombstone
from keepwell.operations.runner import Job, Postponed
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants.context import in_workspace

GRACE_SECONDS = 5
_REPORT_SECONDS = 0.5


@contextmanager
def one_moment(job: Job) -> Iterator[datetime]:
    """Opens a read-only transaction in which every query sees the database as it was at the start."""
    moment = timezone.now()
    _postpone_if_erasing(job, moment)
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield moment


@contextmanager
def step(job: Job, taken_at: datetime) -> Iterator[None]:
    """Opens a transaction for saving what was read at `taken_at`. If an erasure overlapped, the job starts again."""
    with job.step():
        files.lock_transfers(job.actor.workspace_id)
        _postpone_if_erasing(job, taken_at)
        yield


def write_archive(job: Job, selection: Selection, file: IO[bytes], checkpoint: Callable[[], None]) -> Manifest:
    due = monotonic() + _REPORT_SECONDS

    def report(stage: str, done: int, total: int) -> None:
        nonlocal due
        checkpoint()
        if monotonic() >= due:
            reporter.submit(_report, job, stage, done, total).result()
            due = monotonic() + _REPORT_SECONDS

    with ThreadPoolExecutor(1) as reporter, one_moment(job) as taken_at, Writer(file) as writer:
        project = Project.objects.values("id", "name").get(id=job.actor.project_id)
        dumping.dump(selection, writer, report)
        return writer.finish({"taken_at": taken_at, "project": project, "only": selection.ids.ids or None})


def _report(job: Job, stage: str, done: int, total: int) -> None:
    """Reports progress from another thread, since the connection that reads the project cannot write."""
    try:
        with in_workspace(job.actor.workspace_id):
            job.report(stage, done, total)
    finally:
        connection.close()


def _postpone_if_erasing(job: Job, since: datetime) -> None:
    """Postpones the job if an erasure is running or has run since then, in this project or one it branches from."""
    project_id = job.actor.project_id
    tombstones = Tombstone.objects.filter(project_id=project_id)
    erasures = Operation.objects.filter(Q(realm_id=project_id) | Q(id__in=tombstones.values("erasure_id")))
    overlapping = erasures.filter(Q(status__in=OPEN) | Q(finished_at__gte=since), kind=ERASURE)
    if overlapping.exists() or tombstones.filter(erased_at__gte=since).exists():
        raise Postponed
