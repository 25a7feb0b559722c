"""Webhooks: a project's endpoints, and what was sent to them."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from keepwell.core.actor import Role
from keepwell.core.errors import Invalid
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Instant, JsonObject, Paged, Shape, parse
from keepwell.interfaces.dashboard.forms import Editing
from keepwell.interfaces.dashboard.pages.keys import Overlap
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.interfaces.webhooks import delivery_log, endpoints
from keepwell.interfaces.webhooks.delivery_log import DeliveryStatus, ShownDelivery
from keepwell.interfaces.webhooks.endpoints import EndpointChange, NewEndpoint, SecretRotation
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.operations.webhook_outbox import EventType
from keepwell.workspaces.projects import access


class EndpointForm(Editing):
    url: str
    name: str = ""
    events: list[str] = []
    format: str = "standard"

    def fields(self) -> JsonObject:
        if not self.events:
            raise Invalid("Choose at least one event.")
        return self.model_dump(exclude={"shown"}) | {"events": sorted(self.events)}


class DeliveryListing(Paged):
    status: DeliveryStatus | None = None


class FailedSince(Shape):
    since: Instant


@page("webhooks", Role.ADMIN)
def webhooks(visit: Visit) -> Render:
    found = list(endpoints.list_endpoints(visit.actor))
    ended = access.ended_among(key_id for endpoint in found for key_id in endpoint.set_by)
    rows = [(endpoint, not ended.isdisjoint(endpoint.set_by)) for endpoint in found]
    return Render("webhooks/list.html", {"endpoints": rows})


@page("webhooks/new", Role.ADMIN)
def new_webhook(visit: Visit) -> Dialog:
    return Dialog("webhooks/form.html", {"events": list(EventType), "to": visit.url("create_webhook")})


@action("webhooks/create", Role.ADMIN)
def create_webhook(visit: Visit, form: EndpointForm) -> Dialog:
    _, secret = endpoints.create_endpoint(visit.actor, parse(NewEndpoint, form.fields()))
    return _secret_dialog("The endpoint’s signing secret", secret)


@page("webhooks/<uuid:endpoint_id>", Role.ADMIN)
def webhook(visit: Visit, endpoint_id: UUID, query: DeliveryListing) -> Render:
    endpoint = endpoints.get_endpoint(visit.actor, endpoint_id)
    now = timezone.now()
    found = paginate(delivery_log.list_deliveries(visit.actor, endpoint_id, status=query.status), NEWEST_FIRST, query)
    context = {
        "endpoint": endpoint,
        "enabled": endpoint.enabled,
        "access_ended": endpoint.access_ended,
        "page": found,
        "query": query,
        "statuses": ("succeeded", "pending", "failed", "skipped"),
        "sending": any(row.due_at and not row.failing_since for row in found.rows),
        "now": now,
        "oldest": now - delivery_log.KEPT_FOR,
    }
    return Render("webhooks/one.html", context)


@page("webhooks/<uuid:endpoint_id>/edit", Role.ADMIN)
def edit_webhook(visit: Visit, endpoint_id: UUID) -> Dialog:
    endpoint = endpoints.get_endpoint(visit.actor, endpoint_id)
    # Mem0's event names are offered only if the endpoint has them, since saving the form would otherwise drop them.
    events = list(dict.fromkeys([*EventType, *endpoint.events]))
    to = visit.url("change_webhook", endpoint_id)
    return Dialog(
        "webhooks/form.html", {"endpoint": endpoint, "events": events, "to": to, "now": _editable_fields(endpoint)}
    )


@action("webhooks/<uuid:endpoint_id>/change", Role.ADMIN)
@transaction.atomic
def change_webhook(visit: Visit, endpoint_id: UUID, form: EndpointForm) -> Done:
    stored = _editable_fields(endpoints.get_endpoint(visit.actor, endpoint_id, locked=True))
    endpoints.change_endpoint(visit.actor, endpoint_id, parse(EndpointChange, form.changes(form.fields(), stored)))
    return Done("The endpoint is saved.")


@action("webhooks/<uuid:endpoint_id>/enable", Role.ADMIN)
def enable_webhook(visit: Visit, endpoint_id: UUID) -> Done:
    endpoints.change_endpoint(visit.actor, endpoint_id, EndpointChange(enabled=True))
    return Done("The endpoint is enabled. Replay what failed, if it should still arrive.")


@action("webhooks/<uuid:endpoint_id>/disable", Role.ADMIN)
def disable_webhook(visit: Visit, endpoint_id: UUID) -> Done:
    detail = "Events are not kept for it while it is disabled. Those that are waiting fail, and can be replayed."
    visit.confirm("Disable this endpoint?", detail, button="Disable")
    endpoints.change_endpoint(visit.actor, endpoint_id, EndpointChange(enabled=False))
    return Done("The endpoint is disabled.")


@action("webhooks/<uuid:endpoint_id>/delete", Role.ADMIN)
def delete_webhook(visit: Visit, endpoint_id: UUID) -> Done:
    visit.confirm("Delete this endpoint?", "Its secret, its log and all that waits for it go too.", button="Delete")
    endpoints.delete_endpoint(visit.actor, endpoint_id)
    return Done("The endpoint is deleted.", to=visit.url("webhooks"))


@page("webhooks/<uuid:endpoint_id>/rotation", Role.ADMIN)
def webhook_rotation(visit: Visit, endpoint_id: UUID) -> Dialog:
    context = {
        "title": "Rotate the signing secret",
        "detail": "Events are signed with a new secret from now on.",
        "to": visit.url("rotate_webhook_secret", endpoints.get_endpoint(visit.actor, endpoint_id).id),
    }
    return Dialog("keys/rotation.html", context)


@action("webhooks/<uuid:endpoint_id>/rotate", Role.ADMIN)
def rotate_webhook_secret(visit: Visit, endpoint_id: UUID, form: Overlap) -> Dialog:
    _, secret = endpoints.rotate_secret(visit.actor, endpoint_id, parse(SecretRotation, vars(form)))
    return _secret_dialog("The new signing secret", secret)


@action("webhooks/<uuid:endpoint_id>/test", Role.ADMIN)
def send_test_event(visit: Visit, endpoint_id: UUID) -> Done:
    delivery_log.send_test(visit.actor, endpoint_id)
    return Done("A test event is queued.", to=visit.url("webhook", endpoint_id))


@action("webhooks/<uuid:endpoint_id>/replay", Role.ADMIN)
def replay_failed_deliveries(visit: Visit, endpoint_id: UUID, form: FailedSince) -> Done:
    count = delivery_log.replay_failed(visit.actor, endpoint_id, since=form.since)
    return Done(f"Deliveries queued again: {count:,}." if count else "Nothing has failed since then.")


@page("webhooks/<uuid:endpoint_id>/deliveries/<uuid:delivery_id>", Role.ADMIN)
def delivery(visit: Visit, endpoint_id: UUID, delivery_id: UUID) -> Dialog:
    row = delivery_log.get_delivery(visit.actor, endpoint_id, delivery_id)
    return Dialog("webhooks/delivery.html", {"delivery": ShownDelivery.of(row)})


@action("webhooks/<uuid:endpoint_id>/deliveries/<uuid:delivery_id>/replay", Role.ADMIN)
def replay_delivery(visit: Visit, endpoint_id: UUID, delivery_id: UUID) -> Done:
    delivery_log.replay(visit.actor, endpoint_id, delivery_id)
    return Done("The event is queued again, with the same id.")


def _editable_fields(endpoint: Endpoint) -> JsonObject:
    return {"url": endpoint.url, "name": endpoint.name, "events": sorted(endpoint.events), "format": endpoint.format}


def _secret_dialog(title: str, secret: str) -> Dialog:
    use = "Your receiver checks each request’s signature with it, using any Standard Webhooks library."
    return Dialog("keys/secret.html", {"title": title, "secret": secret, "use": use})
