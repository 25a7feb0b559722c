"""Webhook endpoints and their deliveries. Nothing here is sent."""

from tests.interfaces.api.access import UNSEEN, Furnished

NEW = {"url": "http://localhost:9/hook", "events": ["memory.created"]}
ONE = "/webhooks/{endpoint_id}"
ROWS = [
    ("POST /webhooks", {}, NEW, "admin", 201, (403, UNSEEN)),
    ("GET /webhooks", {}, None, "admin", 200, (403, UNSEEN)),
    (f"GET {ONE}", {}, None, "admin", 200, (403, 404)),
    (f"PATCH {ONE}", {}, {"name": "Another"}, "admin", 200, (403, 404)),
    (f"DELETE {ONE}", {}, None, "admin", 200, (403, 404)),
    (f"POST {ONE}/rotate", {}, None, "admin", 200, (403, 404)),
    (f"POST {ONE}/test", {}, None, "admin", 202, (403, 404)),
    (f"POST {ONE}/replay", {}, {"since": "2026-01-01"}, "admin", 202, (403, 404)),
    (f"GET {ONE}/deliveries", {}, None, "admin", 200, (403, 404)),
    (f"GET {ONE}/deliveries/{{delivery_id}}", {}, None, "admin", 200, (403, 404)),
    (f"POST {ONE}/deliveries/{{delivery_id}}/replay", {}, None, "admin", 202, (403, 404)),
]


def furnish(team):
    admin = team.key("admin")
    endpoint = admin.post("/webhooks", NEW | {"name": "The team's hook"})
    delivery = admin.post(f"/webhooks/{endpoint['id']}/test")
    ids = {"endpoint_id": endpoint["id"], "delivery_id": delivery["id"]}
    return Furnished(ids, [endpoint["name"], endpoint["secret"], delivery["event_id"]])
