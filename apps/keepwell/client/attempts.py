"""Builds each attempt at a call, reads its reply, and decides whether to try again."""

import json
import os
import random
import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import IO, Any, cast
from uuid import uuid4

import httpx2

from keepwell.client import errors, files
from keepwell.client.encoding import as_json, as_query, as_texts
from keepwell.client.errors import APIError, ConfigurationError, ConnectionFailed
from keepwell.client.plans import Call

DEFAULT_URL = "http://127.0.0.1:8000"
_RETRYABLE_STATUSES = (429, 502, 503, 504)
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 8.0
_LONGEST_RETRY_AFTER = 60.0


@dataclass(frozen=True)
class Server:
    """The server's address and key, and how patiently to call it."""

    url: str
    key: str = field(repr=False)
    timeout: float
    retries: int

    @classmethod
    def of(cls, url: str | None, key: str | None, timeout: float, retries: int) -> "Server":
        # An empty argument is a mistake, and must not fall back on the environment's key, which may have more rights.
        key = (os.environ.get("KEEPWELL_API_KEY", "") if key is None else key).strip()
        if not key:
            raise ConfigurationError("There is no key. Pass api_key, or set KEEPWELL_API_KEY.")
        if not re.fullmatch(r"[!-~]+", key):
            raise ConfigurationError("The key holds a space or a character that no key has.")
        url = ((os.environ.get("KEEPWELL_URL") or DEFAULT_URL) if url is None else url).strip()
        with suppress(httpx2.InvalidURL):
            if re.fullmatch(r"(?i)https?://[^/@?#\s]+(/[^?#\s]*)?", url) and httpx2.URL(url).host:
                return cls(url.rstrip("/").removesuffix("/v1"), key, timeout, retries)
        raise ConfigurationError(f"The URL (KEEPWELL_URL) must be like {DEFAULT_URL}, with no password or query.")

    @property
    def connection(self) -> dict[str, Any]:
        """Returns the keyword arguments for httpx2's clients."""
        url = httpx2.URL(self.url)
        return {
            # A proxy from the environment cannot reach this machine's server, and should not see its key.
            "trust_env": url.host not in ("localhost", "127.0.0.1", "::1"),
            # Loading certificates is slow. Plain HTTP gets a context that trusts none.
            "verify": url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        }


class Attempts:
    """All attempts at one call. They share an idempotency key."""

    def __init__(self, server: Server, call: Call, source: IO[bytes] | None, target: IO[bytes] | None) -> None:
        self.target = target
        self.upload = source if call.filename is None else None
        """The file that is the request's whole body, if any. The driver streams it."""
        self._server = server
        self._call = call
        self._source = source
        self._idempotency_key = None if call.method == "GET" else call.idempotency_key or uuid4().hex
        self._failures = 0
        if not call.path.startswith("/"):
            raise ValueError("A path starts with a slash, as /v1/usage does.")
        if self._idempotency_key and not re.fullmatch(r"[!-~]([ -~]*[!-~])?", self._idempotency_key):
            raise ValueError("An idempotency key must be printable ASCII, with no space at either end.")

    def next(self) -> dict[str, Any]:
        """Rewinds the files, and returns the keyword arguments of httpx2's `stream` for the next attempt."""
        server = self._server
        call = self._call
        headers = {"Authorization": f"Bearer {server.key}", "User-Agent": "keepwell-python"}
        if self._idempotency_key:
            headers["Idempotency-Key"] = self._idempotency_key
        content: dict[str, Any] = {}
        if self.upload:
            headers |= {"Content-Type": "application/octet-stream", "Content-Length": str(self.upload.seek(0, 2))}
            self.upload.seek(0)
        elif self._source:
            form = as_texts(cast(Mapping[str, Any], call.body))
            # httpx2 rewinds a form's file itself.
            content = {"data": form, "files": {"file": (call.filename, self._source)}}
        elif call.body is not None:
            headers["Content-Type"] = "application/json"
            content = {"content": as_json(call.body)}
        if self.target:
            self.target.seek(0)
            self.target.truncate()
        query = as_query(call.query)
        url = server.url + call.path
        if query:
            url += ("&" if "?" in call.path else "?") + query
        timeout = httpx2.Timeout(
            server.timeout + float(call.query.get("wait") or 0), connect=min(server.timeout, 10), pool=None
        )
        return {"method": call.method, "url": url, "headers": headers, "timeout": timeout, **content}

    def read(self, response: httpx2.Response) -> Any:
        if response.status_code == 204:
            return None
        document = None
        with suppress(ValueError):
            document = json.loads(response.content if response.is_success else self._without_key(response.text))
        if not isinstance(document, dict):
            raise self._error(response, {})
        if not response.is_success:
            raise self._error(response, document)
        return document

    def pause_after(self, error: httpx2.RequestError | APIError) -> float:
        """Returns the seconds to wait before the next attempt, or raises if there is to be none."""
        self._failures += 1
        exhausted = self._failures > self._server.retries
        pause = min(_FIRST_PAUSE * 2.0 ** min(self._failures - 1, 10), _LONGEST_PAUSE) * random.uniform(0.5, 1)
        if isinstance(error, APIError):
            if exhausted or error.status not in _RETRYABLE_STATUSES or (error.retry_after or 0) > _LONGEST_RETRY_AFTER:
                raise error
            return pause + (error.retry_after or 0)
        if exhausted:
            cause = self._without_key(str(error)) or type(error).__name__
            # httpx2's error is not chained, since it holds the request, which holds the API key.
            raise ConnectionFailed(
                f"No reply from Keepwell at {self._server.url}: {cause}", self._idempotency_key
            ) from None
        return pause

    def _error(self, response: httpx2.Response, problem: dict[str, Any]) -> APIError:
        if not all(isinstance(problem.get(name), str) for name in ("code", "detail")):
            reply_text = response.headers.get("Location") if response.is_redirect else response.text
            excerpt = " ".join(self._without_key(reply_text or "").split())[:200]
            detail = f"The reply from {self._server.url} is not Keepwell's JSON: {excerpt!r}"
            problem = {"code": "unexpected_reply", "detail": detail}
        return errors.for_status(
            response.status_code,
            code=problem["code"],
            detail=problem["detail"],
            request_id=problem.get("request_id") or self._without_key(response.headers.get("X-Request-Id", "")) or None,
            errors=problem.get("errors"),
            retry_after=_retry_after_seconds(response.headers.get("Retry-After", "")),
            idempotency_key=self._idempotency_key,
        )

    def _without_key(self, text: str) -> str:
        """Removes the API key from a text, since a proxy's error page may quote the request."""
        return text.replace(self._server.key, "[key]")


@contextmanager
def attempting(server: Server, call: Call) -> Iterator[Attempts]:
    with ExitStack() as opened:
        source = None if call.file is None else opened.enter_context(files.reading(call.file))
        target = None if call.to is None else opened.enter_context(files.writing(call.to))
        yield Attempts(server, call, source, target)


def _retry_after_seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
