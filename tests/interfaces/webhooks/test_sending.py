"""Retries, replays, disabling, and receivers that misbehave."""

import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from prometheus_client import REGISTRY

from keepwell.interfaces.webhooks import delivery_log, sender_pool, sending
from keepwell.interfaces.webhooks.sender_pool import SenderPool
from keepwell.operations.webhook_outbox import CHANNEL
from keepwell.workspaces.tenants.context import schema_of
from keepwell_platform import services
from tests.callers import Team
from tests.live import eventually


def audited(hook):
    return [(one["event"], one["details"].get("reason")) for one in hook.admin.all("/audit")]


def test_a_failed_delivery_is_tried_again_with_the_same_id_and_body_and_holds_no_other_up(hook, agent):
    hook.receiver.status = 500
    agent.store("Likes tea.")
    [first] = hook.send()
    [waiting] = hook.log()
    assert (waiting["status"], waiting["cause"]) == ("pending", "bad_status")
    assert hook.admin.get(hook.path)["failing_since"]
    hook.receiver.status = 204
    hook.let_pass(seconds=-60)
    hook.test()
    assert hook.types() == ["webhook.test"]

    hook.let_pass(seconds=65)
    [second] = hook.send()

    assert second.body == first.body
    assert second.headers["webhook-id"] == second.verified(hook.secret)["id"] == waiting["event_id"]
    sent = hook.admin.get(f"{hook.path}/deliveries/{waiting['id']}")
    assert (sent["status"], sent["attempts"], sent["cause"], sent["next_attempt_at"]) == ("succeeded", 2, None, None)
    assert [one["status_code"] for one in sent["log"]] == [500, 204]
    assert hook.admin.get(hook.path)["failing_since"] is None


def test_workers_are_notified_of_the_workspace_that_has_something_to_send(hook, team):
    with services.connect() as listener:
        listener.execute(f"LISTEN {CHANNEL}")
        listener.commit()
        hook.test()

        [notice] = listener.notifies(timeout=30, stop_after=1)

    assert notice.payload == schema_of(team.project.workspace_id)


def test_the_waits_grow_and_end_after_a_day():
    tries = [start := datetime(2026, 1, 1, tzinfo=UTC)]
    while due := sending.next_try(start, tries[-1], None):
        tries.append(due)

    assert [(one - start).total_seconds() for one in tries[:5]] == [0, 5, 15, 45, 135]
    assert (len(tries), tries[-1] - start) == (15, timedelta(days=1))
    assert sending.next_try(start, start, 10**8) == start + timedelta(hours=4)


def test_a_receiver_may_ask_for_a_longer_wait(hook):
    hook.receiver.status = 429
    hook.receiver.reply_headers = {"Retry-After": "600"}
    hook.test()
    hook.send()

    hook.let_pass(seconds=300)
    assert hook.send() == []
    hook.let_pass(seconds=300)
    assert len(hook.send()) == 1


def test_a_day_of_failure_disables_and_what_failed_can_be_replayed_after_enabling(hook):
    hook.test()
    hook.send()
    hook.receiver.status = 503
    queued = [hook.test() for _ in range(3)]
    hook.send()
    hook.let_pass(hours=24)

    assert len(hook.send()) == 1

    assert hook.admin.get(hook.path).items() >= {"enabled": False, "disabled_reason": "failing"}.items()
    assert ("webhook.disabled", "failing") in audited(hook)
    assert [one["cause"] for one in hook.log(status="failed")] == [*["endpoint_disabled"] * 2, "bad_status"]
    hook.admin.post(f"{hook.path}/replay", {"since": "2020-01-01"}, expect=409)
    hook.receiver.status = 200
    hook.admin.patch(hook.path, {"enabled": True})
    assert hook.admin.post(f"{hook.path}/replay", {"since": "2999-01-01"}) == {"replayed": 0}
    assert hook.admin.post(f"{hook.path}/replay", {"since": "2020-01-01"}) == {"replayed": 3}
    assert [one["id"] for one in hook.events()] == [one["event_id"] for one in queued]


def test_one_event_that_fails_for_a_day_does_not_disable_an_endpoint_that_takes_others(hook):
    hook.receiver.status = 400
    hook.test()
    hook.send()
    hook.let_pass(hours=-1)
    hook.receiver.status = 200
    hook.test()
    hook.send()
    hook.let_pass(hours=25)
    hook.receiver.status = 400

    hook.send()

    assert [one["status"] for one in hook.log()] == ["succeeded", "failed"]
    assert hook.admin.get(hook.path)["enabled"]


def test_gone_disables_at_once(hook):
    hook.receiver.status = 410
    hook.test()
    hook.test()

    assert len(hook.send()) == 1
    assert hook.admin.get(hook.path)["disabled_reason"] == "gone"
    assert len(hook.log(status="failed")) == 2


def test_a_delivery_can_be_replayed_until_the_log_forgets_it(hook, team):
    delivery = hook.test()
    [first] = hook.send()
    replay = f"{hook.path}/deliveries/{delivery['id']}/replay"
    assert hook.admin.post(replay)["status"] == "pending"
    assert [one.body for one in hook.send()] == [first.body]

    for days, kept in [(6, 1), (1, 0)]:
        hook.let_pass(days=days, of=["created_at"])
        with team.inside():
            delivery_log.delete_old(team.project.workspace_id)
        assert len(hook.log()) == kept
    hook.admin.post(replay, expect=404)


def test_a_redirect_is_not_followed(hook, new_receiver):
    bystander = new_receiver()
    hook.receiver.status = 307
    hook.receiver.reply_headers = {"Location": bystander.url}
    hook.test()
    hook.send()

    assert (hook.log()[0]["cause"], bystander.requests) == ("redirect", [])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_is_refused_at_connection_time(hook, settings, host):
    hook.admin.patch(hook.path, {"url": hook.receiver.url.replace("127.0.0.1", host)})
    settings.WEBHOOK_ALLOW_PRIVATE_URLS = False
    hook.test()

    assert hook.send() == []
    assert hook.log()[0]["cause"] == "private_address"


def test_silence_a_closed_port_and_a_changed_secret_key_each_have_their_cause(hook, monkeypatch, settings):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.2)
    hook.receiver.answering.clear()
    hook.test()
    hook.send()
    hook.receiver.stop()
    hook.let_pass(minutes=1)
    hook.send()
    key = settings.SECRET_KEY
    settings.SECRET_KEY = "another"
    hook.let_pass(minutes=5)
    hook.send()
    settings.SECRET_KEY = key

    assert [one["cause"] for one in hook.log()[0]["log"]] == ["timeout", "unreachable", "secret_unreadable"]


def test_slow_receivers_hold_no_connection_and_leave_room_for_others(new_hook, own_workspace, monkeypatch):
    monkeypatch.setattr(sender_pool, "SENDERS_PER_WORKSPACE", 4)
    *slow, quick = [new_hook(Team(own_workspace.workspace)) for _ in range(5)]
    for hook in slow:
        hook.receiver.status = 500
        hook.test()
        hook.send()
        hook.let_pass(minutes=1)
        hook.receiver.answering.clear()
    one = SenderPool()
    workspaces = [own_workspace.project.workspace_id]

    senders = one.start_senders(workspaces)
    eventually(lambda: sum(len(hook.receiver.requests) for hook in slow) == 4 + 2)
    pool = connection.pool.get_stats()
    quick.test()
    [sender] = one.start_senders(workspaces)
    sender.join()

    assert len(senders) == 2
    assert pool["pool_available"] == pool["pool_size"]
    assert quick.log()[0]["status"] == "succeeded"
    for hook in slow:
        hook.receiver.answering.set()
    for sender in senders:
        sender.join()


def test_two_workers_do_not_send_to_one_endpoint_at_once(hook):
    hook.receiver.answering.clear()
    hook.test()
    first = threading.Thread(target=hook.send)
    first.start()
    eventually(lambda: hook.receiver.requests)

    assert hook.send() == []

    hook.receiver.answering.set()
    first.join()
    assert hook.log()[0]["attempts"] == 1


def test_a_worker_that_stops_finishes_and_counts_its_attempt_and_starts_no_other(new_hook, own_workspace, monkeypatch):
    def failures():
        return REGISTRY.get_sample_value("keepwell_webhook_attempts_total", {"outcome": "bad_status"}) or 0

    def stop_then_post(*request):
        stopping.set()
        return post(*request)

    stopping = threading.Event()
    post = sending.post
    before = failures()
    sender = SenderPool()
    for module in (sender_pool, sending):
        monkeypatch.setattr(module, "stopping", stopping)
    monkeypatch.setattr(sending, "post", stop_then_post)
    hook = new_hook(own_workspace)
    hook.receiver.status = 500
    hook.test()
    hook.test()

    sender.start_senders([own_workspace.project.workspace_id])
    sender.finish()

    assert sender.start_senders([own_workspace.project.workspace_id]) == []
    assert sorted(one["attempts"] for one in hook.log()) == [0, 1]
    assert failures() == before + 1
