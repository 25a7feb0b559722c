"""Makes the Stripe client and translates its errors. The SDK is large, so it is imported only when it is needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from django.conf import settings

from keepwell.billing.metering.plans import hosted
from keepwell.core.errors import KeepwellError, NotFound, Unavailable

if TYPE_CHECKING:
    from stripe import StripeClient

TIMEOUT_SECONDS = 15.0


class Declined(KeepwellError):
    status = 402
    code = "payment_failed"


class Refused(Unavailable):
    """Stripe finds fault with the call itself, so repeating it will not help."""

    code = "stripe_refused"


def require_billing_on() -> None:
    if not hosted():
        raise NotFound("Billing is off: this server has no KEEPWELL_STRIPE_SECRET_KEY.", code="billing_off")


@contextmanager
def stripe_client() -> Iterator["StripeClient"]:
    """Yields a client, and raises Keepwell's errors in place of the SDK's."""
    require_billing_on()
    import stripe

    stripe.enable_telemetry = False
    url = settings.STRIPE_API_URL.rstrip("/")
    http = stripe.RequestsClient(timeout=TIMEOUT_SECONDS)
    try:
        yield stripe.StripeClient(
            settings.STRIPE_SECRET_KEY.strip(),
            base_addresses={"api": url, "connect": url, "files": url, "meter_events": url} if url else None,
            http_client=http,
        )
    except stripe.CardError as error:
        raise Declined(f"{error.user_message} Change the payment method in the billing portal.") from error
    except (stripe.AuthenticationError, stripe.PermissionError) as error:
        # Stripe's own message quotes part of the key.
        raise Unavailable("Stripe does not accept KEEPWELL_STRIPE_SECRET_KEY.", code="stripe_refused") from error
    except stripe.RateLimitError as error:
        raise Unavailable("Stripe is limiting our calls; try again.", code="stripe_unavailable") from error
    except stripe.InvalidRequestError as error:
        raise Refused(f"Stripe refused a call: {error.user_message}") from error
    except stripe.StripeError as error:
        raise Unavailable("Stripe does not answer just now; try again.", code="stripe_unavailable") from error
    finally:
        http.close()  # type: ignore[no-untyped-call]


def from_timestamp(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
