"""Endpoints that lead to receivers of the test's own."""

from datetime import timedelta
from uuid import UUID

import pytest
from django.db.models import F

from keepwell.interfaces.webhooks import sending
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.operations.models import Delivery
from keepwell.operations.webhook_outbox import EventType
from tests.interfaces.webhooks.receivers import new_receiver  # noqa: F401  (a fixture)


class Hook:
    """An endpoint with a receiver of its own. The test plays the worker."""

    def __init__(self, team, receiver, **fields):
        self.team = team
        self.admin = team.key("admin")
        self.receiver = receiver
        created = self.admin.post("/webhooks", {"url": receiver.url, "events": list(EventType), **fields})
        self.id = UUID(created["id"])
        self.secret = created["secret"]
        self.path = f"/webhooks/{created['id']}"

    def send(self):
        """Sends what is due, and returns the requests that arrived."""
        before = len(self.receiver.requests)
        sending.send_due(self.team.project.workspace_id, self.id)
        return self.receiver.requests[before:]

    def events(self):
        return [request.verified(self.secret) for request in self.send()]

    def types(self):
        return [event["type"] for event in self.events()]

    def test(self):
        return self.admin.post(f"{self.path}/test")

    def log(self, **query):
        return self.admin.all(f"{self.path}/deliveries", **query)

    def let_pass(self, *, of=("due_at", "failing_since"), **span):
        span = timedelta(**span)
        with self.team.inside():
            times = {name: F(name) - span for name in of}
            Delivery.objects.filter(endpoint_id=self.id).update(**times)
            Endpoint.objects.filter(id=self.id).update(failing_since=F("failing_since") - span)


@pytest.fixture
def new_hook(team, new_receiver, settings):  # noqa: F811
    settings.WEBHOOK_ALLOW_PRIVATE_URLS = True
    return lambda team=team, **fields: Hook(team, new_receiver(), **fields)


@pytest.fixture
def hook(new_hook):
    return new_hook()
