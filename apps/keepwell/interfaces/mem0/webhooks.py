"""Mem0's webhooks, which are those of our endpoints that have its format."""

from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import NotFound
from keepwell.core.shapes import Flag, JsonObject
from keepwell.interfaces.mem0.options import Options
from keepwell.interfaces.mem0.routing import Answer, route
from keepwell.interfaces.webhooks import endpoints
from keepwell.interfaces.webhooks.endpoints import EndpointChange, Events, Format, Label, NewEndpoint, Url
from keepwell.interfaces.webhooks.models import Endpoint

_FORMAT: Format = "mem0"


class NewWebhook(Options):
    name: Label
    url: Url
    event_types: Events


class WebhookChange(Options):
    name: Label | None = None
    url: Url | None = None
    event_types: Events | None = None
    is_active: Flag | None = None


@route("GET /api/v1/webhooks/projects/{project_id}/", Role.ADMIN)
def list_webhooks(actor: Actor) -> list[JsonObject]:
    return [_shown(one) for one in endpoints.list_endpoints(actor).filter(format=_FORMAT)]


@route("POST /api/v1/webhooks/projects/{project_id}/", Role.ADMIN)
def create_webhook(actor: Actor, body: NewWebhook) -> Answer:
    """Mem0's receivers check no signature, so the secret is not shown. Rotating it over REST gives one."""
    new = NewEndpoint(name=body.name, url=body.url, events=body.event_types, format=_FORMAT)
    return 201, _shown(endpoints.create_endpoint(actor, new)[0])


@route("PUT /api/v1/webhooks/{webhook_id}/", Role.ADMIN)
def change_webhook(actor: Actor, webhook_id: UUID, body: WebhookChange) -> JsonObject:
    _require_mem0_format(actor, webhook_id)
    change = EndpointChange(name=body.name, url=body.url, events=body.event_types, enabled=body.is_active)
    return {"message": "Webhook updated successfully", **_shown(endpoints.change_endpoint(actor, webhook_id, change))}


@route("DELETE /api/v1/webhooks/{webhook_id}/", Role.ADMIN)
def delete_webhook(actor: Actor, webhook_id: UUID) -> JsonObject:
    _require_mem0_format(actor, webhook_id)
    endpoints.delete_endpoint(actor, webhook_id)
    return {"message": "Webhook deleted successfully"}


def _require_mem0_format(actor: Actor, webhook_id: UUID) -> None:
    if endpoints.get_endpoint(actor, webhook_id).format != _FORMAT:
        raise NotFound("This endpoint has Keepwell's own format; manage it under /v1/webhooks.")


def _shown(endpoint: Endpoint) -> JsonObject:
    return {
        "webhook_id": endpoint.id,
        "name": endpoint.name,
        "url": endpoint.url,
        "event_types": endpoint.events,
        "owner": None,
        "is_active": endpoint.enabled,
        "project": endpoint.project_id,
        "created_at": endpoint.created_at,
        "updated_at": endpoint.updated_at,
    }
