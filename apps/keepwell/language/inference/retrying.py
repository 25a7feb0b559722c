"""Decides whether to retry a request to a model's server, and how long to wait first."""

import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

FIRST_BACKOFF = 0.5  # seconds


def is_transient(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def delay(headers: Mapping[str, str], retries: int) -> float:
    """Returns the seconds that the server asks for, or else an exponential backoff with jitter."""
    asked = retry_after(headers, time.time())
    if asked is not None:
        return asked
    return float(FIRST_BACKOFF * 2**retries * random.uniform(0.75, 1.25))


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(header, "")
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return float(value) * unit
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - now)
    return None
