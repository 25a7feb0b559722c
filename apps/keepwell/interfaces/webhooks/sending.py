"""Sends webhooks: takes an endpoint's lease, POSTs its due deliveries in order, and records each attempt.

A delivery stays pending until its attempt is recorded. If the sender dies, the lease ends and another sends it again.
"""

import logging
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from uuid import UUID

import httpx2
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from pydantic import BaseModel, Field

from keepwell.core import metrics, outbound_http
from keepwell.core.actor import Actor, Role
from keepwell.core.queues import stopping
from keepwell.interfaces.webhooks import bodies, endpoints, signing
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.operations.models import Delivery
from keepwell.workspaces.tenants.context import in_workspace

logger = logging.getLogger(__name__)

# After this long, a sender gives up its endpoint, so that other endpoints get a thread.
TIME_SLICE_SECONDS = 5
LOGGED_ATTEMPTS = 20
TIMEOUT_SECONDS = 10
RETRY_PERIOD = timedelta(days=1)
_SHORTEST_WAIT = timedelta(seconds=5)
_LONGEST_WAIT = timedelta(hours=4)
_CAUSES = {
    outbound_http.PrivateAddress: "private_address",
    outbound_http.Unreachable: "unreachable",
    outbound_http.TimedOut: "timeout",
}
_GONE = 410
# There are many senders, and they share the worker's connection pool with its operations.
_connections = threading.BoundedSemaphore(3)


class Attempt(BaseModel):
    """Nothing of the receiver's reply is kept but its status, since it may echo the body."""

    at: datetime = Field(default_factory=timezone.now)
    status_code: int | None = None
    duration_ms: int = 0
    cause: str | None = None
    """Null if it succeeded."""
    retry_after: int | None = None
    """The seconds that the receiver asked us to wait."""


def waiting_endpoints() -> QuerySet[Endpoint]:
    """Returns the endpoints that have a due delivery and no sender. The one that has waited longest is first."""
    now = timezone.now()
    due = Delivery.objects.filter(endpoint_id=OuterRef("id"), due_at__lte=now)
    return Endpoint.objects.filter(Exists(due), disabled_reason="", free_at__lte=now).order_by("free_at")


def send_due(workspace_id: UUID, endpoint_id: UUID) -> None:
    """Sends an endpoint's due deliveries, for one time slice at most."""
    lease = _Lease(endpoint_id)
    deadline = time.monotonic() + TIME_SLICE_SECONDS
    while time.monotonic() < deadline and not stopping.is_set():
        if not _send_next(workspace_id, lease):
            break
    with _connected_to(workspace_id):
        lease.release()


class _Lease:
    """The sole right to send to an endpoint. Its end is stored in `Endpoint.free_at`."""

    def __init__(self, endpoint_id: UUID) -> None:
        self._endpoint = Endpoint.objects.filter(id=endpoint_id)
        self._free = self._endpoint.filter(free_at__lte=timezone.now())
        self.held = self._endpoint.none()

    def renew(self) -> Endpoint | None:
        """Takes or extends the lease. Returns None if another sender has it, or the endpoint is disabled or deleted."""
        until = timezone.now() + timedelta(seconds=TIMEOUT_SECONDS + settings.LEASE_SECONDS)
        if not (self._free | self.held).filter(disabled_reason="").update(free_at=until):
            return None
        self.held = self._endpoint.filter(free_at=until)
        return self.held.first()

    def release(self) -> None:
        self.held.update(free_at=timezone.now())


def _send_next(workspace_id: UUID, lease: _Lease) -> bool:
    """Handles the oldest due delivery. Returns False if there is nothing more for this sender to do."""
    with _connected_to(workspace_id):
        endpoint = lease.renew()
        if endpoint is None:
            return False
        due = Delivery.objects.filter(endpoint_id=endpoint.id, due_at__lte=timezone.now())
        if endpoint.access_ended:
            # The deliveries stay in the log, so that whoever takes the endpoint over can replay them.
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
            # Unless it is recorded as a failure, it stays the oldest delivery and blocks all later ones.
            logger.exception("Could not write the body of delivery %s", delivery.id)
            _record(workspace_id, lease, delivery.id, Attempt(cause="internal_error"))
            return True
    headers = signing.headers_for(endpoint, delivery.event_id, body)
    attempt = post(endpoint.url, body, headers) if headers else Attempt(cause="secret_unreadable")
    with _connected_to(workspace_id):
        _record(workspace_id, lease, delivery.id, attempt, url=endpoint.url)
    return True


def post(url: str, body: str, headers: Mapping[str, str]) -> Attempt:
    attempt = Attempt()
    started = time.monotonic()
    try:
        reply = outbound_http.post(
            httpx2.URL(url),
            body.encode(),
            headers={"Content-Type": "application/json", "User-Agent": "Keepwell-Webhooks", **headers},
            seconds=TIMEOUT_SECONDS,
            public_only=not settings.WEBHOOK_ALLOW_PRIVATE_URLS,
            read_reply=False,
        )
    except (outbound_http.PrivateAddress, outbound_http.Unreachable, outbound_http.TimedOut) as error:
        attempt.cause = _CAUSES[type(error)]
    else:
        attempt.status_code = reply.status
        attempt.cause = {2: None, 3: "redirect"}.get(reply.status // 100, "bad_status")
        wait = reply.headers.get("retry-after", "")
        attempt.retry_after = int(wait) if wait.isdecimal() and len(wait) < 10 else None
    attempt.duration_ms = round((time.monotonic() - started) * 1000)
    return attempt


def next_try(failing_since: datetime, now: datetime, retry_after: int | None) -> datetime | None:
    """Returns when to retry, or None after a day of failure. Each wait is twice as long as the failure has lasted."""
    lasted = now - failing_since
    if lasted >= RETRY_PERIOD:
        return None
    wait = min(max(2 * lasted, _SHORTEST_WAIT, timedelta(seconds=retry_after or 0)), _LONGEST_WAIT)
    return min(now + wait, failing_since + RETRY_PERIOD)


@transaction.atomic
def _record(workspace_id: UUID, lease: _Lease, delivery_id: UUID, attempt: Attempt, *, url: str = "") -> None:
    """Logs an attempt, and schedules any retry. It counts for the endpoint's health only if `url` is still its URL."""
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
        may_retry = not (endpoint.disabled_reason or gone)
        delivery.due_at = next_try(delivery.failing_since, now, attempt.retry_after) if may_retry else None
        delivery.status = Delivery.Status.PENDING if delivery.due_at else Delivery.Status.FAILED
    delivery.save()
    if url != endpoint.url or endpoint.disabled_reason:
        return
    endpoint.failing_since = (endpoint.failing_since or now) if attempt.cause else None
    endpoint.save(update_fields=["failing_since"])
    failed_for_a_day = endpoint.failing_since and now - endpoint.failing_since >= RETRY_PERIOD
    if gone or (failed_for_a_day and delivery.status == Delivery.Status.FAILED):
        endpoints.disable(Actor(workspace_id, endpoint.project_id, Role.OWNER), endpoint, "gone" if gone else "failing")


@contextmanager
def _connected_to(workspace_id: UUID) -> Iterator[None]:
    """Enters the workspace, and gives the connection back afterwards, so that none is held during a POST."""
    with _connections, in_workspace(workspace_id):
        try:
            yield
        finally:
            connection.close()
