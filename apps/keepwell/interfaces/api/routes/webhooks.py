"""Routes for webhook endpoints and their deliveries."""

from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Instant, Paged, Shape
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.interfaces.webhooks import delivery_log, endpoints
from keepwell.interfaces.webhooks.delivery_log import DeliveryStatus, ShownDelivery
from keepwell.interfaces.webhooks.endpoints import EndpointChange, NewEndpoint, SecretRotation, ShownEndpoint

EXAMPLE = {"name": "CRM", "url": "https://example.com/hooks/keepwell", "events": ["memory.created", "memory.deleted"]}


class EndpointWithSecret(ShownEndpoint):
    secret: str
    """Shown only here. It verifies the signatures."""


class DeletedEndpoint(BaseModel):
    id: UUID
    deleted: bool = True


class DeliveryListing(Paged):
    status: DeliveryStatus | None = None


class FailedSince(Shape):
    since: Instant
    """Of the events from this time on."""


class ReplayedDeliveries(BaseModel):
    replayed: int


@route("POST /webhooks", Role.ADMIN, {201: EndpointWithSecret}, example=EXAMPLE)
def create_webhook(actor: Actor, body: NewEndpoint) -> EndpointWithSecret:
    """Add an endpoint, which is told of the events that it names from now on."""
    endpoint, secret = endpoints.create_endpoint(actor, body)
    return EndpointWithSecret.of(endpoint, secret=secret)


@route("GET /webhooks", Role.ADMIN, {200: Listed[ShownEndpoint]})
def list_webhooks(actor: Actor, query: Paged) -> Listed[ShownEndpoint]:
    """List the project's endpoints, newest first."""
    return listed(paginate(endpoints.list_endpoints(actor), NEWEST_FIRST, query), ShownEndpoint.of)


@route("GET /webhooks/{endpoint_id}", Role.ADMIN, {200: ShownEndpoint})
def get_webhook(actor: Actor, endpoint_id: UUID) -> ShownEndpoint:
    """Read an endpoint."""
    return ShownEndpoint.of(endpoints.get_endpoint(actor, endpoint_id))


@route("PATCH /webhooks/{endpoint_id}", Role.ADMIN, {200: ShownEndpoint}, example={"enabled": True})
def change_webhook(actor: Actor, endpoint_id: UUID, body: EndpointChange) -> ShownEndpoint:
    """Change, disable or enable an endpoint."""
    return ShownEndpoint.of(endpoints.change_endpoint(actor, endpoint_id, body))


@route("DELETE /webhooks/{endpoint_id}", Role.ADMIN, {200: DeletedEndpoint})
def delete_webhook(actor: Actor, endpoint_id: UUID) -> DeletedEndpoint:
    """Delete an endpoint, with its log and all that waits for it."""
    return DeletedEndpoint(id=endpoints.delete_endpoint(actor, endpoint_id).id)


@route("POST /webhooks/{endpoint_id}/rotate", Role.ADMIN, {200: EndpointWithSecret}, example={"overlap_seconds": 3600})
def rotate_webhook_secret(actor: Actor, endpoint_id: UUID, body: SecretRotation) -> EndpointWithSecret:
    """Make a new secret. Both sign during the overlap."""
    endpoint, secret = endpoints.rotate_secret(actor, endpoint_id, body)
    return EndpointWithSecret.of(endpoint, secret=secret)


@route("POST /webhooks/{endpoint_id}/test", Role.ADMIN, {202: ShownDelivery})
def send_test_event(actor: Actor, endpoint_id: UUID) -> ShownDelivery:
    """Queue a `webhook.test` event for an endpoint."""
    return ShownDelivery.of(delivery_log.send_test(actor, endpoint_id))


@route("POST /webhooks/{endpoint_id}/replay", Role.ADMIN, {202: ReplayedDeliveries}, example={"since": "2026-03-01"})
def replay_failed_deliveries(actor: Actor, endpoint_id: UUID, body: FailedSince) -> ReplayedDeliveries:
    """Send again all that has failed since a time."""
    return ReplayedDeliveries(replayed=delivery_log.replay_failed(actor, endpoint_id, since=body.since))


@route("GET /webhooks/{endpoint_id}/deliveries", Role.ADMIN, {200: Listed[ShownDelivery]})
def list_deliveries(actor: Actor, endpoint_id: UUID, query: DeliveryListing) -> Listed[ShownDelivery]:
    """List an endpoint's deliveries of the last seven days, newest first."""
    rows = delivery_log.list_deliveries(actor, endpoint_id, status=query.status)
    return listed(paginate(rows, NEWEST_FIRST, query), ShownDelivery.of)


@route("GET /webhooks/{endpoint_id}/deliveries/{delivery_id}", Role.ADMIN, {200: ShownDelivery})
def get_delivery(actor: Actor, endpoint_id: UUID, delivery_id: UUID) -> ShownDelivery:
    """Read a delivery and its attempts."""
    return ShownDelivery.of(delivery_log.get_delivery(actor, endpoint_id, delivery_id))


@route("POST /webhooks/{endpoint_id}/deliveries/{delivery_id}/replay", Role.ADMIN, {202: ShownDelivery})
def replay_delivery(actor: Actor, endpoint_id: UUID, delivery_id: UUID) -> ShownDelivery:
    """Send a delivery again, with the same event id."""
    return ShownDelivery.of(delivery_log.replay(actor, endpoint_id, delivery_id))
