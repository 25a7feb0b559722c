"""Operations take effect once, whatever happens to their messages and workers."""

from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.utils import timezone

from keepwell.core.errors import Invalid, Unavailable
from keepwell.operations import runner, tasks
from keepwell.operations.models import Operation
from tests.callers import Team, in_parallel

BODY = {"messages": [{"role": "user", "content": "I fly gliders."}], "user_id": "u1"}


@pytest.fixture(scope="module")
def quiet_workspace():
    """Other tests leave unfinished jobs in theirs, and a sweep sends only so many."""
    return uuid4().hex


@pytest.fixture
def team(database, quiet_workspace):
    return Team(quiet_workspace)


@pytest.fixture
def job(team, agent, paused):
    with team.inside():
        yield UUID(agent.post("/messages", BODY)["id"])


@pytest.fixture
def script(monkeypatch):
    """The next attempts raise what is put in `failures`. `effects` lists the commits."""

    def handler(_job):
        if handler.failures:
            raise handler.failures.pop(0)
        return lambda: handler.effects.append(1) or {}

    handler.failures = []
    handler.effects = []
    monkeypatch.setitem(runner.handlers(), "messages", handler)
    return handler


def let_time_pass(job):
    past = timezone.now() - timedelta(seconds=1)
    Operation.objects.filter(id=job).update(free_at=past, resend_at=past)


def test_the_sweeper_resends_a_job_that_the_broker_lost(team, job, paused):
    paused.clear()
    tasks.resend_overdue(team.project.workspace_id)
    assert str(job) not in paused

    let_time_pass(job)
    tasks.sweep()
    assert str(job) in paused


def test_a_job_delivered_many_times_has_one_effect(team, job, script):
    in_parallel(lambda _: tasks.run_operation(str(team.project.workspace_id), str(job)), range(6))

    assert script.effects == [1]


def test_a_worker_that_outlived_its_lease_commits_nothing(agent, job, script):
    slow = runner.claim(job)
    assert runner.claim(job) is None
    let_time_pass(job)
    quick = runner.claim(job)

    runner.carry_out(slow)
    assert script.effects == []
    runner.carry_out(quick)
    assert script.effects == [1]


def test_a_passing_failure_is_tried_again_after_a_growing_pause(agent, job, script):
    script.failures += [Unavailable("The model is down."), RuntimeError()]
    pauses = []
    for _ in range(2):
        runner.attempt(job)
        assert runner.claim(job) is None
        pauses.append(Operation.objects.get(id=job).free_at - timezone.now())
        let_time_pass(job)
    runner.attempt(job)

    assert pauses[0] < pauses[1]
    assert agent.get(f"/operations/{job}").items() >= {"status": "succeeded", "attempts": 3, "error": None}.items()


@pytest.mark.parametrize(
    "failures", [[Unavailable("The model is down.")] * runner.ATTEMPTS, [Invalid("The model is down.")]]
)
def test_a_lasting_failure_gives_its_reason_and_can_be_retried(agent, job, script, failures):
    script.failures += failures
    for _ in failures:
        let_time_pass(job)
        runner.attempt(job)

    failed = agent.get(f"/operations/{job}")
    assert (failed["status"], failed["error"]["detail"]) == ("failed", "The model is down.")
    assert [one["id"] for one in agent.all("/operations", status="failed")] == [str(job)]
    agent.post(f"/operations/{job}/retry", expect=202)
    runner.attempt(job)
    assert agent.get(f"/operations/{job}")["status"] == "succeeded"
    agent.post(f"/operations/{job}/retry", expect=409)
    agent.post(f"/operations/{job}/cancel", expect=409)


def test_a_job_that_kills_every_worker_fails_in_the_end(agent, job):
    while runner.claim(job):
        let_time_pass(job)

    assert agent.get(f"/operations/{job}")["error"]["code"] == "worker_lost"


def test_a_job_cancelled_while_it_runs_has_no_effect(agent, job, script):
    running = runner.claim(job)
    agent.post(f"/operations/{job}/cancel")
    runner.carry_out(running)

    assert (script.effects, agent.get(f"/operations/{job}")["status"]) == ([], "cancelled")


def test_waiting_ends_with_the_operation_still_pending(agent, job):
    assert agent.get(f"/operations/{job}", wait=0.05)["status"] == "pending"


def test_an_agent_cannot_steer_what_an_admin_started(agent, admin, paused):
    agent.post(f"/operations/{admin.post('/messages', BODY)['id']}/cancel", expect=403)
