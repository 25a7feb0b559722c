"""An endpoint's secrets, and the headers of the Standard Webhooks specification."""

import base64
import secrets
from datetime import timedelta
from uuid import UUID

from django.utils import timezone
from standardwebhooks import Webhook

from keepwell.core.crypto import seal, unseal
from keepwell.interfaces.webhooks.models import Endpoint


def renew_secret(endpoint: Endpoint, *, overlap: timedelta) -> str:
    """Returns the new secret. The caller saves the endpoint. A secret from an earlier overlap stops signing."""
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    endpoint.sealed_old_secret = endpoint.sealed_secret if overlap else b""
    endpoint.old_secret_until = timezone.now() + overlap if overlap else None
    endpoint.sealed_secret = seal(secret, purpose=_purpose(endpoint))
    return secret


def headers_for(endpoint: Endpoint, event_id: UUID, body: str) -> dict[str, str] | None:
    """Returns the signature headers, or None if the secret was sealed under another SECRET_KEY."""
    now = timezone.now()
    sealed = [endpoint.sealed_secret]
    if endpoint.old_secret_until and now < endpoint.old_secret_until:
        sealed.append(endpoint.sealed_old_secret)
    opened = [secret for one in sealed if (secret := unseal(bytes(one), purpose=_purpose(endpoint)))]
    if not opened:
        return None
    return {
        "webhook-id": str(event_id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(str(event_id), now, body) for secret in opened),
    }


def _purpose(endpoint: Endpoint) -> str:
    return f"webhook {endpoint.id}"
