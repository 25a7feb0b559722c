"""Keeps, for each scope, the memories that have changed since it was last consolidated."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Max, Min, Q, QuerySet
from django.utils import timezone

from keepwell.core.scope import ID_NAMES, Scope
from keepwell.core.sql import sql
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Status
from keepwell.store.memories.models import CURRENT, Head, Memory
from keepwell.store.memories.state import State
from keepwell.workspaces.tenants.cross_queries import workspaces_with
from keepwell.writing.consolidation.models import Theme, Watched, Watermark

ENTRIES_AT_ONCE = 5_000
# A scope that never goes quiet is consolidated once its oldest change has waited this many quiet periods.
MOST_QUIET_PERIODS = 12


@dataclass(frozen=True)
class ScopeNamespace:
    """One namespace of one scope. Consolidation never compares or combines memories across two of these."""

    realm_id: UUID
    scope: Scope
    namespace: str

    @property
    def digest(self) -> UUID:
        return self.scope.digest(self.realm_id)

    @property
    def columns(self) -> dict[str, object]:
        return {"realm_id": self.realm_id, "scope_digest": self.digest, "namespace": self.namespace}

    def waiting(self, stage: Watched.Stage) -> QuerySet[Watched]:
        """Returns the backlog rows that wait for this stage."""
        return Watched.objects.filter(stage=stage, **self.columns)

    def current(self, memory_ids: Collection[UUID]) -> list[State]:
        """Returns the current state of those of the memories that are in this scope and namespace, oldest first."""
        rows = Memory.objects.filter(CURRENT, id__in=memory_ids, **self.columns) if memory_ids else []
        return sorted(map(State.model_validate, rows), key=lambda state: (state.valid_from, state.created_at))


def workspaces_with_work() -> list[UUID]:
    """Returns the workspaces that have uncollected ledger entries, a backlog, or a memory that has expired."""
    return workspaces_with(
        sql(
            """SELECT FROM {schema}.memories_head head LEFT JOIN {schema}.consolidation_watermark mark USING (realm_id)
               WHERE head.number > coalesce(mark.number, 0) AND realm_id IN (SELECT id FROM projects_project)"""
        ),
        sql("SELECT FROM {schema}.consolidation_watched WHERE stage IS NOT NULL"),
        sql("SELECT FROM {schema}.consolidation_watched WHERE expires_at <= %s", timezone.now()),
    )


def collect(realm_id: UUID, *, quiet: timedelta) -> bool:
    """Adds the memories of the next ledger entries to the backlog. Returns whether it reached the ledger's end."""
    read = Watermark.objects.filter(realm_id=realm_id).values_list("number", flat=True).first() or 0
    end = Head.objects.filter(realm_id=realm_id).values_list("number", flat=True).first() or 0
    if read >= end:
        return True
    with transaction.atomic():
        watermark, _ = Watermark.objects.select_for_update().get_or_create(realm_id=realm_id)
        last = max(watermark.number, min(end, watermark.number + ENTRIES_AT_ONCE))
        # Keepwell's own writes are not activity in the scope, so they are dated one quiet period earlier.
        sql(
            """INSERT INTO consolidation_watched (memory_id, realm_id, scope_digest,
                   user_id, agent_id, run_id, shared, namespace, entry, stage, changed_at)
               SELECT memory.id, memory.realm_id, scope_digest,
                   user_id, agent_id, run_id, shared, namespace, number, %(stage)s, changed_at
               FROM (
                   SELECT memory_id, max(number) AS number,
                       max(CASE WHEN key_id IS NULL THEN recorded_at - %(quiet)s ELSE recorded_at END) AS changed_at
                   FROM memories_entry
                   WHERE realm_id = %(realm_id)s AND number > %(after)s AND number <= %(last)s
                   GROUP BY memory_id
               ) changed
               JOIN memories_memory memory ON memory.id = changed.memory_id AND memory.known_to IS NULL
               ORDER BY memory.id
               ON CONFLICT (memory_id) DO UPDATE SET namespace = excluded.namespace, entry = excluded.entry,
                   stage = excluded.stage, changed_at = excluded.changed_at
               RETURNING 1""",
            stage=Watched.Stage.TIDY.value,
            quiet=quiet,
            realm_id=realm_id,
            after=watermark.number,
            last=last,
        ).fetch()
        Watermark.objects.filter(realm_id=realm_id).update(number=last)
    return last >= end


def collect_overdue(realm_id: UUID, clocks: Clocks, *, quiet: timedelta) -> None:
    """Adds expired and stale memories to the backlog, since neither change makes a ledger entry."""
    overdue = Q(expires_at__lte=clocks.now)
    if clocks.stale_after:
        overdue |= Q(verified_at__lt=clocks.now - clocks.stale_after)
    with transaction.atomic():
        lock_realm(realm_id)
        idle = Watched.objects.filter(overdue, realm_id=realm_id, stage=None)
        idle.update(stage=Watched.Stage.TIDY, changed_at=clocks.now - quiet)


def lock_realm(realm_id: UUID) -> None:
    """Locks a realm's backlog until the transaction ends, since its writers touch many rows in no fixed order."""
    list(Watermark.objects.select_for_update().filter(realm_id=realm_id))


def of_realm(realm_id: UUID) -> QuerySet[Watched]:
    return Watched.objects.filter(realm_id=realm_id, stage__isnull=False)


def scope_namespaces(
    backlog: QuerySet[Watched], *, quiet_since: tuple[datetime, timedelta] | None = None
) -> list[ScopeNamespace]:
    """Returns the scope namespaces of a backlog, the longest waiting first.

    With `quiet_since`, a pair of the time and the quiet period, it leaves out those that were just written to.
    """
    grouped = backlog.values_list("realm_id", "namespace", *ID_NAMES, "shared")
    dated = grouped.annotate(oldest=Min("changed_at"), newest=Max("changed_at"))
    if quiet_since:
        now, quiet = quiet_since
        dated = dated.filter(Q(newest__lte=now - quiet) | Q(oldest__lte=now - MOST_QUIET_PERIODS * quiet))
    return [
        ScopeNamespace(realm_id, Scope(*scope_fields), namespace)
        for realm_id, namespace, *scope_fields, _oldest, _newest in dated.order_by("oldest")[:1000]
    ]


def requeue_former_observations(scope_namespace: ScopeNamespace, memory_ids: Sequence[UUID]) -> None:
    """Queues the observations in other namespaces that cite these memories, which have been moved here since."""
    citing = Theme.objects.filter(scope_digest=scope_namespace.digest, members__overlap=memory_ids)
    elsewhere = citing.exclude(namespace=scope_namespace.namespace).values("observation_id")
    Watched.objects.filter(memory_id__in=elsewhere, stage=None).update(stage=Watched.Stage.OBSERVE)


def mark_tidied(batch: Sequence[Watched], states: Sequence[State], clocks: Clocks) -> None:
    """Moves a batch on to the observing stage. A memory that has changed again meanwhile stays where it is."""
    in_force = {state.id: state for state in states if clocks.status(state) in IN_FORCE}
    active = {id_: state for id_, state in in_force.items() if clocks.status(state) == Status.ACTIVE}
    ids = [row.memory_id for row in batch]
    sql(
        """UPDATE consolidation_watched queued
           SET stage = %(stage)s, expires_at = done.expires_at, verified_at = done.verified_at
           FROM unnest(
               %(ids)s::uuid[], %(entries)s::bigint[], %(expires_at)s::timestamptz[], %(verified_at)s::timestamptz[]
           ) AS done (id, entry, expires_at, verified_at)
           WHERE queued.memory_id = done.id AND queued.entry = done.entry
           RETURNING 1""",
        stage=Watched.Stage.OBSERVE.value,
        ids=ids,
        entries=[row.entry for row in batch],
        expires_at=[in_force[id_].expires_at if id_ in in_force else None for id_ in ids],
        verified_at=[active[id_].last_verified_at if id_ in active else None for id_ in ids],
    ).fetch()


@transaction.atomic
def postpone(scope_namespace: ScopeNamespace, *, until: datetime) -> None:
    lock_realm(scope_namespace.realm_id)
    of_realm(scope_namespace.realm_id).filter(**scope_namespace.columns).update(changed_at=until)
