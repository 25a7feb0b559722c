"""What billing is given: paid usage only, once, and within its periods."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.db import transaction
from django.utils import timezone

from keepwell.billing.metering import allowances, charges, rollup, tasks, usage
from keepwell.billing.metering.models import Allowance, Total, Use
from keepwell.billing.metering.plans import Meter
from tests.billing.metering.plans import reports, settle, summed, upgrade, used
from tests.callers import Team, in_parallel


@pytest.fixture(autouse=True)
def _hosted(host):
    host(writes=2)


@pytest.fixture
def at(monkeypatch):
    return lambda moment: monkeypatch.setattr(timezone, "now", lambda: moment)


def test_only_what_is_used_on_a_paid_plan_is_reported(team, agent, owner):
    workspace_id = team.project.workspace_id
    agent.store("Rows.")
    start, end = upgrade(team, start=timezone.now() - timedelta(days=3))
    for text in ("Sails.", "Swims.", "Runs."):
        agent.store(text)
    upgrade(team, start=start)

    shown = owner.get("/usage")
    assert (shown["plan"]["name"], shown["meters"]["writes"], shown["estimated_overage"]) == ("pro", 3, 0.5)
    allowances.revoke(workspace_id)
    agent.search("rows", rerank=False)
    settle(team)

    assert summed(reports(team)) == {"writes": 3, "stored_memories": 4}
    assert summed(Total.objects.filter(workspace_id=workspace_id, billed=True)) == summed(reports(team))
    assert usage.totals(workspace_id, start, end)[Meter.WRITES] == 4
    assert allowances.plan_of(workspace_id).name == "free"
    agent.store("Dives.", expect=402)


def test_no_report_straddles_a_period_even_if_the_renewal_is_late(team, owner, at):
    start = datetime(2031, 1, 31, 12, tzinfo=UTC)
    end = datetime(2031, 2, 28, 12, tzinfo=UTC)
    second = timedelta(0, 1)
    actor = owner.actor
    next_end = datetime(2031, 3, 31, 12, tzinfo=UTC)
    at(start)
    upgrade(team, start=start, end=end)
    for moment, amount in ((end - 2 * second, 1), (end - second, 2), (end, 4), (end + second, 8)):
        at(moment)
        charges.charge(actor, {Meter.SEARCHES: amount})
    assert used(owner) == {"searches": 12}

    upgrade(team, start=end, end=next_end)

    assert [(one.amount, one.used_at) for one in reports(team)] == [(3, end - second), (12, end + second)]
    assert usage.totals(actor.workspace_id, start, end)[Meter.SEARCHES] == 3
    assert used(owner) == {"searches": 12}


def test_stored_memories_add_up_to_each_periods_peak(team, agent, at):
    def measured():
        rollup.roll_up(team.project.workspace_id, measure=True)
        return [one.amount for one in reports(team).filter(meter="stored_memories")]

    _, end = upgrade(team)
    first = agent.store("Rows.")
    _ = agent.store("Sails.")
    assert measured() == [2]
    agent.delete(f"/memories/{first['id']}")
    assert measured() == [2]
    agent.store("Swims.")
    agent.store("Runs.")
    assert measured() == [2, 1]
    at(end)
    settle(team)
    assert reports(team).last().amount == 3


def test_roll_ups_that_race_with_use_or_crash_lose_and_double_nothing(team, owner):
    upgrade(team)
    actor = owner.actor

    def work(number):
        for _ in range(10):
            settle(team) if number < 2 else charges.spend(actor, {Meter.SEARCHES: 1})

    in_parallel(work, range(6))
    charges.spend(actor, {Meter.SEARCHES: 1})
    with transaction.atomic():
        settle(team)
        transaction.set_rollback(True)
    assert used(owner) == {"searches": 41}
    settle(team)

    assert summed(reports(team)) == used(owner) == {"searches": 41}


def test_the_last_usage_outlives_its_project_and_workspace_and_is_forgotten_in_time(database, at):
    team = Team(uuid4().hex)
    sibling = Team(team.workspace)
    owner = team.key("owner")
    workspace_id = team.project.workspace_id
    start, end = upgrade(team)
    sibling.key().store("Rows.")
    owner.delete(f"/projects/{sibling.project.id}")
    owner.store("Sails.")
    owner.delete("/workspace", confirm=team.workspace)

    tasks.roll_up_usage()

    assert summed(reports(team)) == {"writes": 2}
    assert usage.totals(workspace_id, start, end)[Meter.WRITES] == 2
    assert not Use.objects.filter(workspace_id=workspace_id).exists()
    at(end + tasks.KEPT_FOR)
    tasks.forget_usage()
    assert not Allowance.objects.filter(workspace_id=workspace_id).exists()
    assert reports(team).filter(sent_at=None).exists()
