"""Where an embedder comes from: a local model, or an OpenAI-compatible endpoint."""

import re
from dataclasses import dataclass, field
from typing import Self

from django.conf import settings

from keepwell.core import outbound_http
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
        """Returns a name without the address, so that moving the server does not mean embedding everything again."""
        return f"endpoint:{self.model}"


@dataclass(frozen=True)
class Source:
    model: str
    url: str = field(default="", repr=False)
    key: str = field(default="", repr=False)

    @classmethod
    def named(cls, model: str, url: str = "") -> Self:
        """Returns a source with the configured API key, unless that key belongs to another address."""
        shares_key = url and _base(settings.EMBEDDING_URL) in ("", _base(url))
        return cls(model, url, settings.EMBEDDING_API_KEY if shares_key else "")

    def endpoint(self) -> Endpoint | None:
        if not self.url:
            return None
        timeout = settings.EMBEDDING_TIMEOUT
        batch = settings.EMBEDDING_BATCH
        window = settings.EMBEDDING_WINDOW_BYTES
        return _checked(Endpoint(_base(self.url), self.key.strip(), self.model, timeout, batch, window))


def configured_source() -> Source:
    return Source.named(settings.EMBEDDING_MODEL, settings.EMBEDDING_URL)


def _base(url: str) -> str:
    """Returns the base URL. Users often give the whole address, as providers' manuals do."""
    return url.strip().rstrip("/").removesuffix("/embeddings")


def _checked(endpoint: Endpoint) -> Endpoint:
    if outbound_http.web_address(endpoint.url) is None:
        raise Unavailable("KEEPWELL_EMBEDDING_URL must be an http or https address, such as http://localhost:8080/v1.")
    if not re.fullmatch(r"[ -~]*", endpoint.key):
        raise Unavailable("KEEPWELL_EMBEDDING_API_KEY holds a character that an HTTP header cannot carry.")
    if endpoint.timeout <= 0 or endpoint.batch <= 0:
        raise Unavailable("KEEPWELL_EMBEDDING_TIMEOUT and KEEPWELL_EMBEDDING_BATCH must be above zero.")
    if endpoint.window < SMALLEST_WINDOW:
        raise Unavailable(f"KEEPWELL_EMBEDDING_WINDOW_BYTES must be at least {SMALLEST_WINDOW}.")
    return endpoint
