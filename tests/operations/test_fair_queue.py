"""Workspaces share the workers fairly. The broker here is a plain queue, and the test is its worker."""

import threading
from collections import deque
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from keepwell.core.scope import Scope
from keepwell.operations import bulk_threads, control, fair_queue, runner, tasks
from keepwell.operations.models import Operation
from keepwell.workspaces.projects.lookup import operator_of
from keepwell.workspaces.tenants import cross_queries
from keepwell.workspaces.tenants.context import workspace_ids
from tests.callers import Team, in_parallel

AHEAD = fair_queue.PREFETCH  # read before the suite lifts it


@pytest.fixture(scope="module")
def names():
    return uuid4().hex, uuid4().hex


@pytest.fixture
def busy(database, names):
    return Team(names[0])


@pytest.fixture
def quiet(database, names):
    return Team(names[1])


class Broker:
    def __init__(self):
        self.queue = deque()
        self.done = []

    def start(self, team, *labels, kind="note"):
        with team.inside():
            actor = operator_of(team.project)
            return [control.start(actor, kind=kind, scope=Scope(), payload={"label": one}) for one in labels]

    def work(self, most=1000):
        for _ in range(most):
            try:
                message = self.queue.popleft()
            except IndexError:
                return
            tasks.run_operation(*message)


@pytest.fixture
def broker(monkeypatch):
    broker = Broker()
    monkeypatch.setattr("keepwell.operations.fair_queue.PREFETCH", AHEAD)
    monkeypatch.setattr(tasks.run_operation, "delay", lambda *message: broker.queue.append(message))
    monkeypatch.setitem(runner.handlers(), "note", lambda job: lambda: broker.done.append(job.payload["label"]) or {})
    return broker


def test_a_job_passes_another_workspaces_backlog_which_stays_in_order(broker, busy, quiet):
    broker.start(busy, *range(30))
    broker.work(5)
    broker.start(quiet, "other")
    broker.work()

    assert broker.done.index("other") <= 5 + 3
    assert [one for one in broker.done if one != "other"] == list(range(30))


def test_two_backlogs_share_the_workers_evenly(broker, busy, quiet):
    broker.start(busy, *"a" * 20)
    broker.start(quiet, *"b" * 20)
    broker.work()

    assert 8 <= broker.done[:20].count("b") <= 12


def test_a_workspaces_own_bulk_backlog_does_not_hold_its_interactive_work_in_line(broker, busy, monkeypatch):
    monkeypatch.setitem(runner.handlers(), "messages", runner.handlers()["note"])
    broker.start(busy, *range(10))
    broker.start(busy, *"abc", kind="messages")

    routed = [tasks.route(tasks.run_operation.name, message)["queue"] for message in broker.queue]
    assert routed == ["bulk"] * AHEAD + ["interactive"] * AHEAD
    broker.work()
    assert len(broker.done) == 13


def test_bulk_work_past_its_share_of_threads_leaves_the_thread_free_and_runs_later(broker, busy, monkeypatch):
    began = threading.Event()
    release = threading.Event()
    monkeypatch.setattr(bulk_threads.threads, "most", 1)
    monkeypatch.setitem(runner.handlers(), "messages", runner.handlers()["note"])
    monkeypatch.setitem(runner.handlers(), "long", lambda job: (began.set(), release.wait(60), dict)[-1])
    broker.start(busy, "long", kind="long")
    other_thread = threading.Thread(target=lambda: (broker.work(1), connection.close()))
    other_thread.start()
    assert began.wait(60)

    broker.start(busy, *range(5))
    broker.start(busy, "urgent", kind="messages")
    broker.work()
    assert broker.done == ["urgent"]

    release.set()
    other_thread.join()
    broker.work()
    assert broker.done == ["urgent", *range(5)]


def test_parallel_senders_and_workers_leave_no_job_behind_and_run_none_twice(broker, busy):
    in_parallel(lambda first: broker.start(busy, *range(first, first + 10)), range(0, 40, 10))
    assert len(broker.queue) == AHEAD

    in_parallel(lambda _: broker.work(), range(4))

    assert sorted(broker.done) == list(range(40))


def test_the_line_moves_on_when_its_head_is_cancelled(broker, busy):
    operations = broker.start(busy, *range(5))
    with busy.inside():
        for operation in operations[:3]:
            control.cancel(operator_of(busy.project), operation.id)
    broker.work()

    assert broker.done == [3, 4]


def test_a_lost_head_is_sent_again_without_the_backlog_behind_it(broker, busy):
    broker.start(busy, *range(10))
    broker.queue.clear()
    with busy.inside():
        Operation.objects.exclude(resend_at=None).update(resend_at=timezone.now())
        tasks.resend_overdue(busy.project.workspace_id)
        tasks.resend_overdue(busy.project.workspace_id)

    assert len(broker.queue) == AHEAD
    broker.work()
    assert broker.done == list(range(10))


def test_a_worker_that_starts_resends_what_the_last_one_took_with_it(broker, busy, monkeypatch):
    broker.start(busy, *range(5))
    broker.queue.clear()
    monkeypatch.setattr("keepwell.workspaces.tenants.context.workspace_ids", lambda: [busy.project.workspace_id])

    tasks.resend_at_start()
    broker.work()

    assert broker.done == list(range(5))


def test_the_sweep_asks_many_workspaces_at_once_and_a_missing_one_hides_none(broker, busy, quiet, monkeypatch):
    [operation] = broker.start(busy, 0)
    with busy.inside():
        Operation.objects.filter(id=operation.id).update(resend_at=timezone.now())
    monkeypatch.setattr(
        cross_queries, "workspace_ids", lambda: [quiet.project.workspace_id] * 199 + [busy.project.workspace_id]
    )

    with CaptureQueriesContext(connection) as queries:
        assert list(fair_queue.workspaces_with_overdue()) == [busy.project.workspace_id]
    assert len(queries) < 10

    monkeypatch.setattr(cross_queries, "workspace_ids", lambda: [uuid4(), *workspace_ids()])
    assert busy.project.workspace_id in fair_queue.workspaces_with_overdue()
    broker.work()
