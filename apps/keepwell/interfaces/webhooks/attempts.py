"""One POST to a receiver, and when to try again. There is no database here."""

import time
from collections.abc import Mapping
from datetime import datetime, timedelta

import httpx2
from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, Field

from keepwell.core import outbound_http

TIMEOUT_SECONDS = 10
TRIED_FOR = timedelta(days=1)
_SHORTEST_WAIT = timedelta(seconds=5)
_LONGEST_WAIT = timedelta(hours=4)
_CAUSES = {
    outbound_http.PrivateAddress: "private_address",
    outbound_http.Unreachable: "unreachable",
    outbound_http.TimedOut: "timeout",
}


class Attempt(BaseModel):
    """Nothing of the receiver's reply is kept but its status, since it may echo the body."""

    at: datetime = Field(default_factory=timezone.now)
    status_code: int | None = None
    duration_ms: int = 0
    cause: str | None = None
    """Null if it succeeded."""
    retry_after: int | None = None
    """The seconds that the receiver asked us to wait."""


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
        asked = reply.headers.get("retry-after", "")
        attempt.retry_after = int(asked) if asked.isdecimal() and len(asked) < 10 else None
    attempt.duration_ms = round((time.monotonic() - started) * 1000)
    return attempt


def next_try(failing_since: datetime, now: datetime, retry_after: int | None) -> datetime | None:
    """Each wait is twice as long as the failure has lasted. None once that is a day."""
    lasted = now - failing_since
    if lasted >= TRIED_FOR:
        return None
    wait = min(max(2 * lasted, _SHORTEST_WAIT, timedelta(seconds=retry_after or 0)), _LONGEST_WAIT)
    return min(now + wait, failing_since + TRIED_FOR)
