"""How long to wait before asking a model's server again."""

import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

FIRST_BACKOFF = 0.5  # seconds


def may_pass(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def pause(headers: Mapping[str, str], retries: int) -> float:
    """The seconds that the server asks for, or else twice as many as last time."""
    asked = retry_after(headers, time.time())
    return float(FIRST_BACKOFF * 2**retries * random.uniform(0.75, 1.25)) if asked is None else asked


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(header, "")):
            return float(value) * unit
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - now)
    return None
