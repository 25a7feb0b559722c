"""Reports how long searches took. Each hour of the recall log is counted into a histogram, which is kept longer."""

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

KEPT_FOR = timedelta(days=90)
# A bucket's times are this many times those of the one before, so a percentile is within 5% of the truth.
_GROWTH = 1.1
# A recall is dated by its start but logged at its end, so an hour is complete only this long after it is over.
_LOGGING_DELAY = timedelta(minutes=5)


@dataclass
class Histogram:
    """A histogram of the durations of the searches and context requests in some span of time."""

    buckets: Counter[int] = field(default_factory=Counter)
    degraded: int = 0

    def __add__(self, other: "Histogram") -> "Histogram":
        return Histogram(self.buckets + other.buckets, self.degraded + other.degraded)

    @property
    def count(self) -> int:
        return self.buckets.total()

    def percentile(self, percent: int) -> int | None:
        """Returns the percentile in milliseconds, or None if there were no recalls."""
        seen = 0
        target = self.count * percent / 100
        for bucket in sorted(self.buckets):
            seen += self.buckets[bucket]
            if seen >= target:
                return round(_GROWTH**bucket)
        return None


def histograms(actor: Actor, start: datetime, step: Literal["hour", "day"]) -> dict[datetime, Histogram]:
    """Returns a histogram for each hour or day that has recalls, keyed by its start. `start` is a whole hour."""
    rows = sql(
        """SELECT date_trunc(%(step)s, hour) AS step_start, bucket,
                  sum(recalls)::bigint AS recalls, sum(degraded)::bigint AS degraded
           FROM (
               SELECT hour, bucket, recalls, degraded FROM recall_recallcount WHERE realm_id = %(project_id)s
               UNION ALL %(uncounted)s
           ) counts
           WHERE hour >= %(start)s GROUP BY step_start, bucket""",
        step=step,
        project_id=actor.project_id,
        uncounted=_uncounted(actor.project_id, timezone.now()),
        start=start,
    ).fetch()
    by_start = defaultdict[datetime, Histogram](Histogram)
    for step_start, bucket, recalls, degraded in rows:
        by_start[step_start].buckets[bucket] = recalls
        by_start[step_start].degraded += degraded
    return dict(by_start)


def count_hours(workspace_id: UUID) -> None:
    """Stores the histograms of the complete hours that have none yet, and deletes the expired ones."""
    now = timezone.now()
    end = (now - _LOGGING_DELAY).replace(minute=0, second=0, microsecond=0)
    for project_id in Project.objects.filter(workspace_id=workspace_id).values_list("id", flat=True):
        sql(
            """INSERT INTO recall_recallcount (realm_id, hour, bucket, recalls, degraded)
               SELECT %(project_id)s, hour, bucket, recalls, degraded FROM (%(uncounted)s) counts
               ON CONFLICT DO NOTHING RETURNING 1""",
            project_id=project_id,
            uncounted=_uncounted(project_id, end),
        ).fetch()
        RecallCount.objects.filter(realm_id=project_id, hour__lt=now - KEPT_FOR).delete()


def _uncounted(project_id: UUID, end: datetime) -> Sql:
    """Selects histogram rows for the recalls that were logged after the last counted hour and before `end`."""
    return sql(
        """SELECT date_trunc('hour', created_at) AS hour,
                  round(ln(greatest(milliseconds, 1)) / ln(%(growth)s::float))::int AS bucket,
                  count(*) AS recalls,
                  count(*) FILTER (WHERE degraded) AS degraded
           FROM recall_loggedrecall
           WHERE realm_id = %(project_id)s AND created_at < %(end)s AND created_at >= (
               SELECT coalesce(max(hour) + interval '1 hour', '-infinity')
               FROM recall_recallcount WHERE realm_id = %(project_id)s
           )
           GROUP BY hour, bucket""",
        growth=_GROWTH,
        project_id=project_id,
        end=end,
    )
