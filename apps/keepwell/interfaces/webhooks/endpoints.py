"""What admins do with a project's webhook endpoints."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, Self
from uuid import UUID

import httpx2
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import AfterValidator, BaseModel, Field, Strict

from keepwell.core import outbound_http
from keepwell.core.actor import Actor
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, Invalid, NotFound
from keepwell.core.shapes import Flag, Shape, stated
from keepwell.interfaces.webhooks import signing
from keepwell.interfaces.webhooks.mem0_format import EVENT_TYPES
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.operations.models import Delivery, Subscription
from keepwell.operations.webhook_outbox import EventType
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects import access

ENDPOINTS = 16

DisabledReason = Literal["by_admin", "gone", "failing", "access_ended"]


def _address(text: str) -> str:
    url = outbound_http.web_address(text)
    if url is None:
        raise ValueError("must be an http or https address, such as https://example.com/hooks/keepwell")
    if url.userinfo or url.fragment:
        raise ValueError("must have no user, password or fragment; the signature shows who is calling")
    return text.strip()


Url = Annotated[str, Field(max_length=2_000), AfterValidator(_address)]
Label = Annotated[str, Field(max_length=256)]
Format = Literal["standard", "mem0"]
EventName = Annotated[str, stated(enum=[*EventType, *EVENT_TYPES])]
Events = Annotated[list[EventName], Field(min_length=1, max_length=100)]


class NewEndpoint(Shape):
    url: Url
    events: Events
    """Dotted names such as `memory.created`. With the format `mem0`, Mem0's names too."""
    name: Label = ""
    enabled: Flag = True
    format: Format = "standard"


class EndpointChange(Shape):
    """What is left out or null stays."""

    url: Url | None = None
    events: Events | None = None
    name: Label | None = None
    enabled: Flag | None = None
    """True also takes over an endpoint that has stopped with `access_ended`."""
    format: Format | None = None


class SecretRotation(Shape):
    overlap_seconds: Annotated[int, Strict(), Field(ge=0, le=7 * 86_400)] = 86_400
    """How long the old secret signs beside the new one."""


class ShownEndpoint(BaseModel):
    id: UUID
    name: str
    url: str
    events: list[str]
    format: Format
    enabled: bool
    disabled_reason: DisabledReason | None
    failing_since: datetime | None
    """No attempt has succeeded since this one failed."""
    old_secret_until: datetime | None
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, endpoint: Endpoint, **more: object) -> Self:
        reason = "access_ended" if endpoint.access_ended else endpoint.disabled_reason
        derived = {"enabled": not reason, "disabled_reason": reason or None}
        return cls.model_validate(vars(endpoint) | derived | more)


def list_endpoints(actor: Actor) -> QuerySet[Endpoint]:
    actor.require_whole_project("Managing webhooks")
    return Endpoint.objects.filter(project_id=actor.project_id).order_by("created_at", "id")


def get_endpoint(actor: Actor, endpoint_id: UUID, *, locked: bool = False) -> Endpoint:
    rows = list_endpoints(actor).filter(id=endpoint_id)
    endpoint = (rows.select_for_update() if locked else rows).first()
    if endpoint is None:
        raise NotFound("There is no such webhook endpoint.")
    return endpoint


@transaction.atomic
def create_endpoint(actor: Actor, new: NewEndpoint) -> tuple[Endpoint, str]:
    """Returns the endpoint and its secret, which is never shown again."""
    existing = list_endpoints(actor)
    lock(f"webhook endpoints {actor.project_id}")
    if existing.count() >= ENDPOINTS:
        raise Conflict(f"A project may have {ENDPOINTS} webhook endpoints; delete one.", code="too_many_endpoints")
    _require_allowed(new.url)
    endpoint = Endpoint(
        project_id=actor.project_id,
        set_by=access.key_ids_of(actor),
        disabled_reason="" if new.enabled else "by_admin",
        **new.model_dump(exclude={"enabled"}),
    )
    secret = signing.renew_secret(endpoint, overlap=timedelta(0))
    _save(actor, endpoint, "webhook.created")
    return endpoint, secret


@transaction.atomic
def change_endpoint(actor: Actor, endpoint_id: UUID, change: EndpointChange) -> Endpoint:
    endpoint = get_endpoint(actor, endpoint_id, locked=True)
    if change.url and change.url != endpoint.url:
        _require_allowed(change.url)
        endpoint.failing_since = None
        endpoint.set_by = access.key_ids_of(actor)
    for name, value in change.model_dump(exclude={"enabled"}, exclude_none=True).items():
        setattr(endpoint, name, value)
    if change.enabled and not endpoint.enabled:
        if endpoint.access_ended:
            endpoint.set_by = access.key_ids_of(actor)
        endpoint.disabled_reason = ""
        endpoint.failing_since = None
        _save(actor, endpoint, "webhook.enabled")
    elif change.enabled is False and not endpoint.disabled_reason:
        disable(actor, endpoint, "by_admin")
    else:
        _save(actor, endpoint, "webhook.changed")
    return endpoint


@transaction.atomic
def rotate_secret(actor: Actor, endpoint_id: UUID, rotation: SecretRotation) -> tuple[Endpoint, str]:
    endpoint = get_endpoint(actor, endpoint_id, locked=True)
    secret = signing.renew_secret(endpoint, overlap=timedelta(seconds=rotation.overlap_seconds))
    _save(actor, endpoint, "webhook.secret_rotated")
    return endpoint, secret


@transaction.atomic
def delete_endpoint(actor: Actor, endpoint_id: UUID) -> Endpoint:
    """Deletes the endpoint with its log and its pending deliveries."""
    endpoint = get_endpoint(actor, endpoint_id, locked=True)
    Endpoint.objects.filter(id=endpoint_id).delete()
    Subscription.objects.filter(id=endpoint_id).delete()
    Delivery.objects.filter(endpoint_id=endpoint_id).delete()
    log.record(actor, "webhook.deleted", subject_id=endpoint_id)
    return endpoint


def disable(actor: Actor, endpoint: Endpoint, reason: DisabledReason) -> None:
    """The caller holds the endpoint's row lock. Pending deliveries are marked as failed, so they can be replayed."""
    endpoint.disabled_reason = reason
    _save(actor, endpoint, "webhook.disabled")
    waiting = Delivery.objects.filter(endpoint_id=endpoint.id, due_at__isnull=False)
    waiting.update(status=Delivery.Status.FAILED, cause="endpoint_disabled", due_at=None)


def _require_allowed(url: str) -> None:
    if not settings.WEBHOOK_ALLOW_PRIVATE_URLS and outbound_http.names_private_address(httpx2.URL(url)):
        raise Invalid.field(
            "url", "is a private address, which needs KEEPWELL_WEBHOOK_ALLOW_PRIVATE_URLS on the server"
        )


def _save(actor: Actor, endpoint: Endpoint, audit_event: str) -> None:
    """Saves the endpoint, updates its subscription to match, and writes the audit log."""
    endpoint.events = list(dict.fromkeys(endpoint.events))
    wanted = _subscribed_events(endpoint)
    subscription = Subscription.objects.filter(id=endpoint.id)
    if not subscription.filter(events__contains=[EventType.MEMORY_EXPIRED]).exists():
        endpoint.expiries_told_to = timezone.now()
    endpoint.save()
    if endpoint.disabled_reason:
        subscription.delete()
    else:
        Subscription(id=endpoint.id, project_id=endpoint.project_id, events=wanted).save()
    # Only the host is logged, since a path or a query often holds a token.
    host = httpx2.URL(endpoint.url).host
    log.record(
        actor,
        audit_event,
        subject_id=endpoint.id,
        host=host,
        events=endpoint.events,
        reason=endpoint.disabled_reason or None,
    )


def _subscribed_events(endpoint: Endpoint) -> list[str]:
    known: dict[str, list[str]] = {event: [event] for event in EventType}
    if endpoint.format == "mem0":
        known |= EVENT_TYPES
    for position, name in enumerate(endpoint.events):
        if name not in known:
            raise Invalid.field(f"events.{position}", f"must be one of {', '.join(known)}")
    return sorted({event for name in endpoint.events for event in known[name]})
