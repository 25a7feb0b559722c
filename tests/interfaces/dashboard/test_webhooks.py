"""Webhook endpoints in the dashboard, against receivers on loopback."""

from keepwell.interfaces.webhooks import sending
from tests.interfaces.dashboard.visitors import text_of
from tests.interfaces.webhooks.conftest import (
    hook,  # noqa: F401  (fixtures)
    new_hook,  # noqa: F401  (fixtures)
    new_receiver,  # noqa: F401  (fixtures)
)

# ruff: noqa: F811


def test_the_secret_that_is_shown_once_verifies_a_test_event(team, owner, admin, new_receiver, settings):
    receiver = new_receiver()
    fields = {"url": receiver.url, "events": ["memory.created", "memory.deleted"]}
    assert "private address" in text_of(owner.send("create_webhook", **fields, expect=400))
    settings.WEBHOOK_ALLOW_PRIVATE_URLS = True

    secret = owner.send("create_webhook", **fields).pre.text
    [endpoint] = admin.all("/webhooks")
    assert owner.send("send_test_event", endpoint["id"]).select_one("#deliveries[hx-get]")
    sending.send_due(team.project.workspace_id, endpoint["id"])

    assert [request.verified(secret)["type"] for request in receiver.requests] == ["webhook.test"]
    assert endpoint["events"] == fields["events"]
    page = owner.open("webhook", endpoint["id"])
    assert "succeeded" in text_of(page.select_one("#deliveries:not([hx-get])"))
    assert secret not in str(page)


def test_a_failed_delivery_says_why_and_is_replayed_under_a_rotated_secret(owner, hook):
    hook.receiver.status, delivery = 503, hook.test()["id"]
    hook.send()

    assert "Nothing has arrived since" in text_of(owner.open("webhook", hook.id))
    assert "The reply was not a 2xx. 503" in text_of(owner.open("delivery", hook.id, delivery))
    hook.receiver.status, hook.secret = 200, owner.send("rotate_webhook_secret", hook.id, overlap_seconds=0).pre.text
    assert "again: 1" in text_of(owner.send("replay_failed_deliveries", hook.id, since="2025-01-01T00:00"))
    assert hook.types() == ["webhook.test"]
    owner.send("replay_delivery", hook.id, delivery)
    assert hook.types() == ["webhook.test"]


def test_editing_keeps_mem0s_events_can_clear_the_name_and_leaves_it_disabled(owner, new_hook):
    hook = new_hook(name="CRM", format="mem0", events=["memory_add"])
    owner.send("disable_webhook", hook.id, confirmed="yes")
    ticked = [box["value"] for box in owner.open("edit_webhook", hook.id).select("[name=events][checked]")]

    owner.send("change_webhook", hook.id, url=hook.receiver.url, name="", format="mem0", events=ticked)

    saved = hook.admin.get(hook.path)
    assert (saved["name"], saved["events"], saved["enabled"]) == ("", ["memory_add"], False)
    assert "at least one event" in text_of(owner.send("change_webhook", hook.id, url=hook.receiver.url, expect=400))
    owner.send("enable_webhook", hook.id)
    assert hook.admin.get(hook.path)["enabled"]
    assert "No endpoints yet" in text_of(owner.send("delete_webhook", hook.id, confirmed="yes"))
