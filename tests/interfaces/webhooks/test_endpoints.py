"""Managing endpoints and their secrets."""

from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import WebhookVerificationError

from keepwell.interfaces.webhooks import endpoints
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.operations.models import Delivery
from tests.lifecycle.erasure.planting import once
from tests.lifecycle.erasure.searching import traces

NEW = {"url": "http://localhost:9/hook", "events": ["memory.created"]}


def test_a_secret_is_shown_once_and_stored_nowhere_in_clear_though_a_repeat_gets_the_first_reply(team, admin):
    key = once()
    created = admin.post("/webhooks", NEW, **key)

    assert admin.post("/webhooks", NEW, **key) == created
    secret = created.pop("secret")
    assert admin.all("/webhooks") == [created] == [admin.get(f"/webhooks/{created['id']}")]
    assert traces(team.project.workspace_id, secret.removeprefix("whsec_")) == set()


def test_bad_input_is_refused_by_name(admin):
    urls = ["", "localhost/hook", "ftp://localhost/", "http://", "http://localhost:0/", "http://a:b@localhost/"]
    urls += ["http://localhost/a b", "http://localhost/\r\nX: 1", "http://[::1", "http://127.0.0.1/", "http://[::1]/"]
    for url in urls:
        assert "url" in admin.post("/webhooks", NEW | {"url": url}, expect=400)["errors"], url
    assert "events" in admin.post("/webhooks", NEW | {"events": []}, expect=400)["errors"]
    assert "memory.created" in admin.post("/webhooks", NEW | {"events": ["memory_add"]}, expect=400)["detail"]
    assert admin.all("/webhooks") == []

    path = f"/webhooks/{admin.post('/webhooks', NEW | {'format': 'mem0', 'events': ['memory_add']})['id']}"
    assert "private" in admin.patch(path, {"url": "http://127.0.0.1/"}, expect=400)["detail"]
    assert "events.0" in admin.patch(path, {"format": "standard"}, expect=400)["errors"]


def test_a_project_has_a_limited_number_of_endpoints(admin):
    for _ in range(endpoints.ENDPOINTS):
        admin.post("/webhooks", NEW)

    assert admin.post("/webhooks", NEW, expect=409)["code"] == "too_many_endpoints"


def test_both_secrets_sign_during_the_overlap_and_then_only_the_new(hook, team):
    new = hook.admin.post(f"{hook.path}/rotate")["secret"]
    hook.test()
    [during] = hook.send()
    assert during.verified(hook.secret) == during.verified(new)

    with team.inside():
        Endpoint.objects.filter(id=hook.id).update(old_secret_until=timezone.now() - timedelta(seconds=1))
    hook.test()
    [after] = hook.send()
    assert after.verified(new)["type"] == "webhook.test"
    with pytest.raises(WebhookVerificationError):
        after.verified(hook.secret)

    hook.admin.post(f"{hook.path}/rotate", {"overlap_seconds": 0})
    hook.test()
    with pytest.raises(WebhookVerificationError):
        hook.send()[0].verified(new)


def test_a_change_holds_for_later_events_and_a_disabled_endpoint_gets_none(hook, agent):
    hook.admin.patch(hook.path, {"events": ["memory.deleted"]})
    first = agent.store("One.")
    second = agent.store("Two.")
    assert hook.admin.patch(hook.path, {"enabled": False})["disabled_reason"] == "by_admin"
    agent.delete(f"/memories/{first['id']}")
    assert hook.admin.post(f"{hook.path}/test", expect=409)["code"] == "endpoint_disabled"
    hook.admin.patch(hook.path, {"enabled": True})
    agent.delete(f"/memories/{second['id']}")

    assert [one["data"]["memory_id"] for one in hook.events()] == [second["id"]]


def test_a_deleted_endpoint_leaves_nothing_to_send(hook, team, agent):
    hook.test()
    hook.admin.delete(hook.path)
    agent.store("Afterwards.")

    assert hook.send() == []
    with team.inside():
        assert not Delivery.objects.filter(endpoint_id=hook.id).exists()
