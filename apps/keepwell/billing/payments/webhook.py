"""Receives Stripe's webhooks. An event only says which customer to read again, so order and repeats do not matter."""

import json
import logging
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, JsonResponse
from django.utils import timezone

from keepwell.billing.payments.gateway import require_billing_on, stripe_client
from keepwell.billing.payments.models import Account, MeterEvent
from keepwell.core import http_requests
from keepwell.core.errors import Invalid, Unavailable
from keepwell.core.http_errors import WrongMethod, explained

logger = logging.getLogger(__name__)

BODY_BYTES = 2**20
TOLERANCE_SECONDS = 300
_ERROR_REPORTS = ("v1.billing.meter.error_report_triggered", "v1.billing.meter.no_meter_found")


def receive(request: HttpRequest) -> JsonResponse:
    try:
        _handle(request)
    except Exception as error:
        fault = explained(request, error)
        return JsonResponse({"code": fault.code, "detail": fault.detail}, status=fault.status)
    return JsonResponse({"received": True})


def _handle(request: HttpRequest) -> None:
    require_billing_on()
    if request.method != "POST":
        raise WrongMethod("This route takes POST.")
    body = http_requests.content(request, limit=BODY_BYTES)
    match _verified_event(body, request.headers.get("Stripe-Signature", "")):
        case {"type": kind, "id": str(event_id)} if kind in _ERROR_REPORTS:
            _handle_error_report(event_id)
        case {"data": {"object": {"customer": str(customer)} | {"object": "customer", "id": str(customer)}}}:
            _request_sync(Account.objects.filter(customer_id=customer))


def _verified_event(body: bytes, header: str) -> Any:
    from stripe import SignatureVerificationError, WebhookSignature

    secrets = settings.STRIPE_WEBHOOK_SECRET.replace(",", " ").split()
    if not secrets:
        raise Unavailable("This server has no KEEPWELL_STRIPE_WEBHOOK_SECRET.")
    # The SDK's comparison raises on anything but ASCII.
    for secret in secrets if header.isascii() else ():
        with suppress(SignatureVerificationError, ValueError):
            WebhookSignature.verify_header(body, header, secret, TOLERANCE_SECONDS)
            return json.loads(body)
    raise Invalid("The body is not JSON with a valid Stripe-Signature of the last five minutes.", code="bad_signature")


def _handle_error_report(event_id: str) -> None:
    """Marks as rejected the meter events that the report names. It names only a sample; reconciling finds them all."""
    with stripe_client() as client:
        report: Any = client.v2.core.events.retrieve(event_id)
    for kind in report.data.reason.error_types:
        logger.error(
            "Stripe dropped %s meter events (%s); run `keepwell billing reconcile`", kind.error_count, kind.code
        )
        for sample in kind.sample_errors:
            with suppress(ValueError):  # the event is another program's, on the same Stripe account
                event_uuid = UUID(sample.request.identifier.partition(".")[0])
                MeterEvent.objects.filter(id=event_uuid).update(state=MeterEvent.State.REJECTED, sent_at=timezone.now())
                _request_sync(Account.objects.filter(events=event_uuid))


def _request_sync(accounts: QuerySet[Account]) -> None:
    accounts.update(sync_at=timezone.now(), retry_at=None)
