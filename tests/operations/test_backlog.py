"""The age of each queue's oldest job."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from keepwell.core.scope import Scope
from keepwell.operations import backlog, control, webhook_outbox
from keepwell.operations.models import Delivery, Operation


def test_only_what_is_due_counts_and_a_missing_workspace_hides_nothing(own_workspace, paused, monkeypatch):
    actor = own_workspace.key().actor
    now = timezone.now()
    monkeypatch.setattr(
        "keepwell.workspaces.tenants.cross_queries.workspace_ids", lambda: [uuid4(), actor.workspace_id]
    )

    def job(kind, minutes_due):
        started = control.start(actor, kind=kind, scope=Scope(user_id="u1"), payload={})
        Operation.objects.filter(id=started.id).update(free_at=now - timedelta(minutes=minutes_due))
        return started.id

    assert backlog.queue_ages() == {"interactive": 0, "bulk": 0, "deliveries": 0}
    with own_workspace.inside():
        job("messages", 10)
        job("messages", 20)
        control.cancel(actor, job("messages", 90))
        job("export", -60)
        webhook_outbox.enqueue(actor.project_id, uuid4(), [webhook_outbox.Event("memory.created", {})])
        Delivery.objects.update(due_at=now - timedelta(minutes=30))

    assert backlog.queue_ages() == pytest.approx({"interactive": 1200, "bulk": 0, "deliveries": 1800}, rel=0.1)
