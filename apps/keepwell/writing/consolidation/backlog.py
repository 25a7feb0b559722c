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
from keepwell.workspaces.tenants.survey import workspaces_with
from keepwell.writing.consolidation.models import Theme, Watched, Watermark

ENTRIES_AT_ONCE = 5_000
# A scope that is never quiet is taken once its oldest change has waited this many quiet periods.
PATIENCE = 12


@dataclass(frozen=True)
class ScopeNamespace:
    """One namespace of one scope. Nothing is ever compared or combined across two."""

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
        return Watched.objects.filter(stage=stage, **self.columns)

    def current(self, memory_ids: Collection[UUID]) -> list[State]:
        """Those of these memories that are on it, oldest first."""
        rows = Memory.objects.filter(CURRENT, id__in=memory_ids, **self.columns) if memory_ids else []
        return sorted(map(State.model_validate, rows), key=lambda state: (state.valid_from, state.created_at))


def workspaces_with_work() -> list[UUID]:
    """Those with entries that are not yet collected, a backlog, or a memory that has expired."""
    return workspaces_with(
        sql(
            """SELECT FROM {schema}.memories_head head LEFT JOIN {schema}.consolidation_watermark mark USING (realm_id)
               WHERE head.number > coalesce(mark.number, 0) AND realm_id IN (SELECT id FROM projects_project)"""
        ),
        sql("SELECT FROM {schema}.consolidation_watched WHERE stage IS NOT NULL"),
        sql("SELECT FROM {schema}.consolidation_watched WHERE expires_at <= %s", timezone.now()),
    )


def collect(realm_id: UUID, *, quiet: timedelta) -> bool:
    """Moves the watermark on, and says whether it has reached the ledger's end."""
    read = Watermark.objects.filter(realm_id=realm_id).values_list("number", flat=True).first() or 0
    end = Head.objects.filter(realm_id=realm_id).values_list("number", flat=True).first() or 0
    if read >= end:
        return True
    with transaction.atomic():
        mark = Watermark.objects.select_for_update().get_or_create(realm_id=realm_id)[0]
        last = max(mark.number, min(end, mark.number + ENTRIES_AT_ONCE))
        # What Keepwell itself wrote is no activity in the scope, so it counts as a quiet period old.
        sql(
            """INSERT INTO consolidation_watched (memory_id, realm_id, scope_digest,
                   user_id, agent_id, run_id, shared, namespace, entry, stage, changed_at)
               SELECT m.id, m.realm_id, scope_digest, user_id, agent_id, run_id, shared, namespace, number, %s, at
               FROM (
                   SELECT memory_id, max(number) AS number,
                          max(CASE WHEN key_id IS NULL THEN recorded_at - %s ELSE recorded_at END) AS at
                   FROM memories_entry WHERE realm_id = %s AND number > %s AND number <= %s GROUP BY memory_id
               ) e JOIN memories_memory m ON m.id = e.memory_id AND m.known_to IS NULL ORDER BY m.id
               ON CONFLICT (memory_id) DO UPDATE SET namespace = excluded.namespace, entry = excluded.entry,
                   stage = excluded.stage, changed_at = excluded.changed_at
               RETURNING 1""",
            Watched.Stage.TIDY.value,
            quiet,
            realm_id,
            mark.number,
            last,
        ).fetch()
        Watermark.objects.filter(realm_id=realm_id).update(number=last)
    return last >= end


def collect_overdue(realm_id: UUID, clocks: Clocks, *, quiet: timedelta) -> None:
    """Expiry and staleness come with no entry, so the clock puts those memories on the backlog."""
    overdue = Q(expires_at__lte=clocks.now)
    if clocks.stale_after:
        overdue |= Q(verified_at__lt=clocks.now - clocks.stale_after)
    with transaction.atomic():
        hold(realm_id)
        idle = Watched.objects.filter(overdue, realm_id=realm_id, stage=None)
        idle.update(stage=Watched.Stage.TIDY, changed_at=clocks.now - quiet)


def hold(realm_id: UUID) -> None:
    """Writers of a realm's backlog take turns, since they touch many rows in no fixed order."""
    list(Watermark.objects.select_for_update().filter(realm_id=realm_id))


def of_realm(realm_id: UUID) -> QuerySet[Watched]:
    return Watched.objects.filter(realm_id=realm_id, stage__isnull=False)


def shelves(
    backlog: QuerySet[Watched], *, quiet_since: tuple[datetime, timedelta] | None = None
) -> list[ScopeNamespace]:
    """Those that have waited longest, and with `quiet_since` only those that nobody has just written to."""
    grouped = backlog.values_list("realm_id", "namespace", *ID_NAMES, "shared")
    dated = grouped.annotate(oldest=Min("changed_at"), newest=Max("changed_at"))
    if quiet_since:
        now, quiet = quiet_since
        dated = dated.filter(Q(newest__lte=now - quiet) | Q(oldest__lte=now - PATIENCE * quiet))
    return [ScopeNamespace(row[0], Scope(*row[2:6]), row[1]) for row in dated.order_by("oldest")[:1000]]


def wake_former_shelves(shelf: ScopeNamespace, memory_ids: Sequence[UUID]) -> None:
    """A memory that was moved here from another namespace may be evidence for an observation there."""
    citing = Theme.objects.filter(scope_digest=shelf.digest, members__overlap=memory_ids)
    elsewhere = citing.exclude(namespace=shelf.namespace).values("observation_id")
    Watched.objects.filter(memory_id__in=elsewhere, stage=None).update(stage=Watched.Stage.OBSERVE)


def tidied(batch: Sequence[Watched], states: Sequence[State], clocks: Clocks) -> None:
    """One that has changed again meanwhile stays where it is."""
    held = {state.id: state for state in states if clocks.status(state) in IN_FORCE}
    fresh = {id_: state for id_, state in held.items() if clocks.status(state) == Status.ACTIVE}
    ids = [one.memory_id for one in batch]
    sql(
        """UPDATE consolidation_watched w SET stage = %s, expires_at = done.ends, verified_at = done.verified
           FROM unnest(%s::uuid[], %s::bigint[], %s::timestamptz[], %s::timestamptz[])
               AS done (id, entry, ends, verified)
           WHERE w.memory_id = done.id AND w.entry = done.entry RETURNING 1""",
        Watched.Stage.OBSERVE.value,
        ids,
        [one.entry for one in batch],
        [held[id_].expires_at if id_ in held else None for id_ in ids],
        [fresh[id_].last_verified_at if id_ in fresh else None for id_ in ids],
    ).fetch()


@transaction.atomic
def postpone(shelf: ScopeNamespace, *, until: datetime) -> None:
    hold(shelf.realm_id)
    of_realm(shelf.realm_id).filter(**shelf.columns).update(changed_at=until)
