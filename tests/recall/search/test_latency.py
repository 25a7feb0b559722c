from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.recall.search import latency, log
from keepwell.recall.search.models import LoggedRecall, RecallCount
from tests.callers import Team


def logged(team, ago, times, *, degraded=False):
    """They are due to be forgotten after a day."""
    moment = timezone.now() - ago
    fields = {"kind": "search", "results": [], "created_at": moment, "keep_until": moment + timedelta(days=1)}
    LoggedRecall.objects.bulk_create(
        LoggedRecall(
            id=uuid4(), milliseconds=one, degraded=degraded, **fields, **scope_columns(team.project.id, Scope("u1"))
        )
        for one in times
    )


def lately(actor):
    return sum(latency.histograms(actor, timezone.now() - timedelta(days=200), "day").values(), latency.Histogram())


def test_searches_and_contexts_are_timed(team):
    agent = team.key()
    for path in ("/search", "/context"):
        agent.post(path, {"query": "tea", "user_id": "u1"})

    with team.inside():
        times = list(LoggedRecall.objects.filter(realm_id=team.project.id).values_list("milliseconds", flat=True))
        assert (lately(agent.actor).count, lately(agent.actor).degraded) == (2, 0)
    assert min(times) > 0


def test_percentiles_are_the_same_before_and_after_the_log_is_counted_and_forgotten(team):
    actor = team.key().actor
    neighbour = Team(team.workspace)
    with team.inside():
        logged(team, timedelta(days=3), range(1, 101))
        logged(team, timedelta(hours=3), range(101, 199))
        logged(team, timedelta(), [199, 200], degraded=True)
        logged(neighbour, timedelta(hours=3), [9000])
        before = lately(actor)

        for _ in range(2):
            log.forget_old_recalls(actor.workspace_id)

        assert LoggedRecall.objects.filter(realm_id=team.project.id).count() == 100
        assert lately(actor) == before
    assert (before.count, before.degraded) == (200, 2)
    assert [before.percentile(50), before.percentile(95)] == pytest.approx([100, 190], rel=0.05)


def test_counts_are_dropped_after_ninety_days(team):
    with team.inside():
        logged(team, timedelta(days=91), [5])
        log.forget_old_recalls(team.project.workspace_id)
        assert not RecallCount.objects.filter(realm_id=team.project.id).exists()
