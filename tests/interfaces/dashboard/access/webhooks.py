from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

# No worker runs, so nothing is sent to it.
ENDPOINT = {
    "name": HOSTILE,
    "url": f"https://receiver.invalid/?{HOSTILE.replace(' ', '+')}",
    "events": ["memory.created"],
}
ONE = ("endpoint",)
DELIVERY = ("endpoint", "delivery")
ROWS = [
    Row("webhooks", "admin"),
    Row("new_webhook", "admin"),
    Row("create_webhook", "admin", sent=ENDPOINT),
    Row("webhook", "admin", ONE),
    Row("edit_webhook", "admin", ONE),
    Row("change_webhook", "admin", ONE, ENDPOINT),
    Row("enable_webhook", "admin", ONE),
    Row("disable_webhook", "admin", ONE, asks=True),
    Row("delete_webhook", "admin", ONE, asks=True),
    Row("webhook_rotation", "admin", ONE),
    Row("rotate_webhook_secret", "admin", ONE, {"overlap_seconds": 0}),
    Row("send_test_event", "admin", ONE),
    Row("replay_failed_deliveries", "admin", ONE, {"since": "2025-01-01T00:00"}),
    Row("delivery", "admin", DELIVERY),
    Row("replay_delivery", "admin", DELIVERY),
]


def furnish(team):
    admin = team.key("admin")
    endpoint = admin.post("/webhooks", ENDPOINT)["id"]
    return {"endpoint": endpoint, "delivery": admin.post(f"/webhooks/{endpoint}/test")["id"]}


def grow(team, ids):
    for _ in range(2):
        furnish(team)
        team.key("admin").post(f"/webhooks/{ids['endpoint']}/test")
