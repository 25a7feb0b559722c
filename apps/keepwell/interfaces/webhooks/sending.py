"""One sender's turn at one endpoint: take its lease, send what is due in order, and record each attempt.

A delivery stays pending until its attempt is recorded. If the sender dies, the lease ends and another sends it again.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from keepwell.core import metrics
from keepwell.core.actor import Actor, Role
from keepwell.core.stopping import stopping
from keepwell.interfaces.webhooks import attempts, bodies, endpoints, signing
from keepwell.interfaces.webhooks.attempts import Attempt
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.operations.models import Delivery
from keepwell.workspaces.tenants.context import in_workspace

logger = logging.getLogger(__name__)

TURN_SECONDS = 5
LOGGED_ATTEMPTS = 20
_GONE = 410
# Senders are many, and share the worker's pool with its operations.
_connections = threading.BoundedSemaphore(3)


def waiting() -> QuerySet[Endpoint]:
    """Those with something due and no sender, the one whose last turn is longest ago first."""
    now = timezone.now()
    due = Delivery.objects.filter(endpoint_id=OuterRef("id"), due_at__lte=now)
    return Endpoint.objects.filter(Exists(due), disabled_reason="", free_at__lte=now).order_by("free_at")


def take_turn(workspace_id: UUID, endpoint_id: UUID) -> None:
    lease = _Lease(endpoint_id)
    deadline = time.monotonic() + TURN_SECONDS
    while time.monotonic() < deadline and not stopping.is_set() and _send_next(workspace_id, lease):
        pass
    with _briefly_in(workspace_id):
        lease.release()


class _Lease:
    def __init__(self, endpoint_id: UUID) -> None:
        self._endpoint = Endpoint.objects.filter(id=endpoint_id)
        self._free = self._endpoint.filter(free_at__lte=timezone.now())
        self.held = self._endpoint.none()

    def renew(self) -> Endpoint | None:
        """None if another sender has the endpoint, or it is disabled or deleted."""
        until = timezone.now() + timedelta(seconds=attempts.TIMEOUT_SECONDS + settings.LEASE_SECONDS)
        if not (self._free | self.held).filter(disabled_reason="").update(free_at=until):
            return None
        self.held = self._endpoint.filter(free_at=until)
        return self.held.first()

    def release(self) -> None:
        self.held.update(free_at=timezone.now())


def _send_next(workspace_id: UUID, lease: _Lease) -> bool:
    with _briefly_in(workspace_id):
        endpoint = lease.renew()
        if endpoint is None:
            return False
        due = Delivery.objects.filter(endpoint_id=endpoint.id, due_at__lte=timezone.now())
        if endpoint.access_ended:
            # They stay in the log, so that whoever takes the endpoint over can replay them.
            due.update(status=Delivery.Status.FAILED, cause="access_ended", due_at=None)
            return False
        delivery = due.order_by("due_at").first()
        if delivery is None:
            return False
        try:
            body = bodies.body_of(delivery, endpoint)
        except bodies.NothingToSend as nothing:
            due.filter(id=delivery.id).update(status=Delivery.Status.SKIPPED, cause=nothing.cause, due_at=None)
            return True
        except Exception:
            # Recorded as a failure, or it would stay first in line and block all that follow.
            logger.exception("Could not write the body of delivery %s", delivery.id)
            _record(workspace_id, lease, delivery.id, Attempt(cause="internal_error"))
            return True
    headers = signing.headers_for(endpoint, delivery.event_id, body)
    attempt = attempts.post(endpoint.url, body, headers) if headers else Attempt(cause="secret_unreadable")
    with _briefly_in(workspace_id):
        _record(workspace_id, lease, delivery.id, attempt, url=endpoint.url)
    return True


@transaction.atomic
def _record(workspace_id: UUID, lease: _Lease, delivery_id: UUID, attempt: Attempt, *, url: str = "") -> None:
    """`url` is where it went. Only an answer from the endpoint's present address says how the endpoint is."""
    metrics.WEBHOOK_ATTEMPTS.labels(attempt.cause or "succeeded").inc()
    endpoint = lease.held.select_for_update().first()
    delivery = Delivery.objects.filter(id=delivery_id).select_for_update().first()
    if endpoint is None or delivery is None:
        return
    now = timezone.now()
    delivery.attempts += 1
    delivery.log = [*delivery.log, attempt.model_dump(mode="json")][-LOGGED_ATTEMPTS:]
    delivery.cause = attempt.cause or ""
    gone = attempt.status_code == _GONE and url == endpoint.url
    if attempt.cause is None:
        delivery.status = Delivery.Status.SUCCEEDED
        delivery.due_at = None
    else:
        delivery.failing_since = delivery.failing_since or now
        again = not (endpoint.disabled_reason or gone)
        delivery.due_at = attempts.next_try(delivery.failing_since, now, attempt.retry_after) if again else None
        delivery.status = Delivery.Status.PENDING if delivery.due_at else Delivery.Status.FAILED
    delivery.save()
    if url != endpoint.url or endpoint.disabled_reason:
        return
    endpoint.failing_since = (endpoint.failing_since or now) if attempt.cause else None
    endpoint.save(update_fields=["failing_since"])
    lasting = endpoint.failing_since and now - endpoint.failing_since >= attempts.TRIED_FOR
    if gone or (lasting and delivery.status == Delivery.Status.FAILED):
        endpoints.disable(Actor(workspace_id, endpoint.project_id, Role.OWNER), endpoint, "gone" if gone else "failing")


@contextmanager
def _briefly_in(workspace_id: UUID) -> Iterator[None]:
    """No connection is kept past the block, so none is held while a receiver thinks."""
    with _connections, in_workspace(workspace_id):
        try:
            yield
        finally:
            connection.close()
