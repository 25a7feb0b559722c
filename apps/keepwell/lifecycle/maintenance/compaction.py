"""Deletes derived rows that no read can reach. It never touches the ledger, memories, messages or documents."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict
from keepwell.core.sql import Sql, sql
from keepwell.lifecycle.maintenance import embedder_move
from keepwell.lifecycle.maintenance.starting import lock_maintenance, start_once, under_way
from keepwell.lifecycle.maintenance.time_slices import SlicedJob, Stage, in_slices
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job, Postponed
from keepwell.store.memories.models import Naming
from keepwell.store.passages import approximate
from keepwell.store.passages.models import Passage, Space
from keepwell.store.passages.space import ACTIVE_ID
from keepwell.workspaces.accounts.members import operator_in
from keepwell.writing.consolidation.models import Clue, Theme, Watched

KIND = "compact_workspace"
PAGE = 5_000
EVERY = timedelta(days=7)

# For each table, the condition that finds its unreachable rows. Earlier revisions and deleted memories have rows too,
# so what `known_at` or a restoration needs is kept.
_UNREACHABLE: dict[str, tuple[type[Model], Sql]] = {
    "passages": (
        Passage,
        sql(
            """space_id = %(space_id)s
               AND NOT EXISTS (SELECT FROM memories_memory r WHERE r.passage_key = passages_passage.key)
               AND NOT EXISTS (SELECT FROM conversations_message r WHERE r.passage_key = passages_passage.key)
               AND NOT EXISTS (SELECT FROM documents_chunk r WHERE r.passage_key = passages_passage.key)""",
            space_id=ACTIVE_ID,
        ),
    ),
    "namings": (Naming, Sql("NOT EXISTS (SELECT FROM memories_memory m WHERE m.row = memory_row)")),
    "clues": (Clue, Sql("NOT EXISTS (SELECT FROM memories_memory m WHERE m.id = memory_id)")),
    "backlog": (Watched, Sql("NOT EXISTS (SELECT FROM memories_memory m WHERE m.id = memory_id)")),
    # Themes cannot be rebuilt, so the ledger decides, and not the memories' rows, which may be damaged.
    "themes": (
        Theme,
        Sql(
            """NOT EXISTS (SELECT FROM memories_entry e
                           WHERE e.memory_id = ANY(members || observation_id) AND e.payload IS NOT NULL)"""
        ),
    ),
}


@transaction.atomic
def start(actor: Actor, *, drop_old_vectors: bool = False) -> Operation:
    """Starts a compaction. `drop_old_vectors` rules out a rollback of the embedder at once, and frees their room."""
    actor.require_whole_workspace("Compacting")
    if drop_old_vectors:
        lock_maintenance(actor)
        if under_way(embedder_move.KIND).exists():
            raise Conflict("Old vectors cannot be dropped while a move is under way.", code="move_under_way")
        Space.objects.filter(active=False).update(dropping=True)
    dropping = Space.objects.filter(dropping=True).order_by("id").values_list("id", flat=True)
    return start_once(actor, KIND, {"spaces": list(dropping)})


def compact_if_due(workspace_id: UUID) -> None:
    recent = Operation.objects.filter(realm_id=workspace_id, kind=KIND, created_at__gt=timezone.now() - EVERY)
    if Space.objects.exists() and not recent.exists():
        start(operator_in(workspace_id))


def process(job: Job) -> Commit:
    spaces = Space.objects.filter(id__in=job.payload["spaces"])
    with in_slices(job) as sliced:
        old = Stage(
            "old vectors", Passage.objects.filter(space__in=spaces).count, partial(_drop_old_vectors, sliced, spaces)
        )
        deletions = [
            Stage(name, _all(model).count, partial(_delete_unreachable, sliced, name))
            for name, (model, _) in _UNREACHABLE.items()
        ]
        sliced.run_stages([old, *deletions])
    return lambda: {"dropped": {name: sliced.counts[name] for name in (*_UNREACHABLE, "old_spaces", "old_vectors")}}


def _drop_old_vectors(sliced: SlicedJob, spaces: QuerySet[Space], _after: None) -> Iterator[tuple[None, int]]:
    for space in spaces.all():
        if not approximate.drop_index(space):
            raise Postponed
        page = Passage.objects.filter(space=space).select_for_update(skip_locked=True).values("id")[:PAGE]
        while True:
            with sliced.job.step():
                dropped, _ = Passage.objects.filter(id__in=page).delete()
            if not dropped:
                break
            sliced.counts["old_vectors"] += dropped
            yield None, dropped
        if Passage.objects.filter(space=space).exists():
            raise Postponed  # an erasure has locked the rest
        sliced.counts["old_spaces"] += spaces.filter(id=space.id).delete()[0]


def _delete_unreachable(sliced: SlicedJob, name: str, after: str | None) -> Iterator[tuple[str, int]]:
    model, is_unreachable = _UNREACHABLE[name]
    ids = _all(model).order_by("pk").values_list("pk", flat=True)
    while page := list((ids.filter(pk__gt=after) if after else ids)[:PAGE]):
        unreachable = _all(model).filter(is_unreachable.condition)
        if found := list(unreachable.filter(pk__range=(page[0], page[-1])).values_list("pk", flat=True)):
            # The condition is checked again once every writer who may be about to refer to one has committed.
            # Later writers find the row gone.
            deleted, _ = sliced.without_writers(unreachable.filter(pk__in=found).delete)
            sliced.counts[name] += deleted
        after = str(page[-1])
        yield after, len(page)


def _all(model: type[Model]) -> QuerySet[Any]:
    return model._default_manager.all()
