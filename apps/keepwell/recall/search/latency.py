"""How long searches took. Each hour of the log is counted once into a histogram, which outlasts it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from django.utils import timezone

from keepwell.core.actor import Actor
from keepwell.core.sql import Sql, sql
from keepwell.recall.search.models import RecallCount
from keepwell.workspaces.projects.models import Project

KEPT = timedelta(days=90)
# A bucket's times are this many times those of the one before, so a percentile is within 5% of the truth.
_GROWTH = 1.1
# A recall is dated by its start, and logged at its end.
_SETTLED = timedelta(minutes=5)


@dataclass
class Spread:
    """The searches and contexts of some stretch of time."""

    buckets: Counter[int] = field(default_factory=Counter)
    degraded: int = 0

    def __add__(self, other: "Spread") -> "Spread":
        return Spread(self.buckets + other.buckets, self.degraded + other.degraded)

    @property
    def count(self) -> int:
        return self.buckets.total()

    def percentile(self, percent: int) -> int | None:
        """In milliseconds."""
        seen = 0
        wanted = self.count * percent / 100
        for bucket in sorted(self.buckets):
            seen += self.buckets[bucket]
            if seen >= wanted:
                return round(_GROWTH**bucket)
        return None


def spreads(actor: Actor, start: datetime, step: Literal["hour", "day"]) -> dict[datetime, Spread]:
    """By the start of each step that has any. `start` is a whole hour."""
    found = defaultdict[datetime, Spread](Spread)
    for moment, bucket, recalls, degraded in sql(
        """SELECT date_trunc(%s, hour), bucket, sum(recalls)::bigint, sum(degraded)::bigint FROM (
               SELECT hour, bucket, recalls, degraded FROM recall_recallcount WHERE realm_id = %s UNION ALL %s
           ) counts WHERE hour >= %s GROUP BY 1, 2""",
        *(step, actor.project_id, _uncounted(actor.project_id, timezone.now()), start),
    ).fetch():
        found[moment].buckets[bucket] = recalls
        found[moment].degraded += degraded
    return dict(found)


def count_hours(workspace_id: UUID) -> None:
    now = timezone.now()
    end = (now - _SETTLED).replace(minute=0, second=0, microsecond=0)
    for project_id in Project.objects.filter(workspace_id=workspace_id).values_list("id", flat=True):
        sql(
            """INSERT INTO recall_recallcount (realm_id, hour, bucket, recalls, degraded)
               SELECT %s, * FROM (%s) counts ON CONFLICT DO NOTHING RETURNING 1""",
            *(project_id, _uncounted(project_id, end)),
        ).fetch()
        RecallCount.objects.filter(realm_id=project_id, hour__lt=now - KEPT).delete()


def _uncounted(project_id: UUID, end: datetime) -> Sql:
    return sql(
        """SELECT date_trunc('hour', created_at), round(ln(greatest(milliseconds, 1)) / ln(%s::float))::int,
                  count(*), count(*) FILTER (WHERE degraded)
           FROM recall_loggedrecall WHERE realm_id = %s AND created_at < %s AND created_at >= (
               SELECT coalesce(max(hour) + interval '1 hour', '-infinity') FROM recall_recallcount WHERE realm_id = %s
           ) GROUP BY 1, 2""",
        *(_GROWTH, project_id, end, project_id),
    )
