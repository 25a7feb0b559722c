"""An OpenAI-compatible embeddings endpoint, as the settings describe it."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.conf import settings

from keepwell.core.errors import Unavailable

SMALLEST_WINDOW = 100


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)  # may hold a password
    key: str = field(repr=False)
    model: str
    timeout: float
    batch: int
    window: int  # in UTF-8 bytes, which track tokens across scripts better than characters do

    @property
    def identity(self) -> str:
        """Leaves the address out, so that moving the server does not mean embedding everything again."""
        return f"endpoint:{self.model}"


def configured_endpoint() -> Endpoint | None:
    if not settings.EMBEDDING_URL:
        return None
    endpoint = Endpoint(
        # The SDK wants the base, but providers' manuals give the whole address.
        url=settings.EMBEDDING_URL.strip().rstrip("/").removesuffix("/embeddings"),
        key=settings.EMBEDDING_API_KEY.strip(),
        model=settings.EMBEDDING_MODEL,
        timeout=settings.EMBEDDING_TIMEOUT,
        batch=settings.EMBEDDING_BATCH,
        window=settings.EMBEDDING_WINDOW_BYTES,
    )
    if not _is_web_address(endpoint.url):
        raise Unavailable("KEEPWELL_EMBEDDING_URL must be an http or https address, such as http://localhost:8080/v1.")
    if not re.fullmatch(r"[ -~]*", endpoint.key):
        raise Unavailable("KEEPWELL_EMBEDDING_API_KEY holds a character that an HTTP header cannot carry.")
    if endpoint.timeout <= 0 or endpoint.batch <= 0:
        raise Unavailable("KEEPWELL_EMBEDDING_TIMEOUT and KEEPWELL_EMBEDDING_BATCH must be above zero.")
    if endpoint.window < SMALLEST_WINDOW:
        raise Unavailable(f"KEEPWELL_EMBEDDING_WINDOW_BYTES must be at least {SMALLEST_WINDOW}.")
    return endpoint


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
