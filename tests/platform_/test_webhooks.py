"""Webhooks through a real worker."""

from tests.interfaces.webhooks.receivers import new_receiver  # noqa: F401  (a fixture)
from tests.live import eventually


def test_operations_run_beside_stuck_receivers_and_a_kill_leads_to_a_resend(live, new_receiver):  # noqa: F811
    key = live.make_key("default", "hooks", "--role", "admin")
    receivers = [new_receiver() for _ in range(3)]
    for receiver in receivers:
        receiver.answering.clear()
        new = {"url": receiver.url, "events": ["memory.created"]}
        endpoint = live.call("POST", "/v1/webhooks", new, key=key).json
    live.call("POST", "/v1/memories", {"text": "Likes tea.", "user_id": "u1"}, key=key)
    eventually(lambda: all(one.requests for one in receivers))
    said = {"messages": [{"role": "user", "content": "Hello."}], "user_id": "u1", "infer": False}
    assert live.call("POST", "/v1/messages?wait=60", said, key=key).json["status"] == "succeeded"

    live.kill("worker")
    for one in receivers:
        one.answering.set()

    path = f"/v1/webhooks/{endpoint['id']}/deliveries?status=succeeded"
    eventually(lambda: all(len(one.requests) > 1 for one in receivers))
    eventually(lambda: live.call("GET", path, key=key).json["results"])
    first, *_, last = receiver.requests
    assert last.verified(endpoint["secret"]) == first.json
