"""Embeds text through an OpenAI-compatible endpoint."""

import time
from collections.abc import Sequence

import httpx2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from semantic_text_splitter import TextSplitter

from keepwell.core import outbound_http
from keepwell.core.errors import Unavailable
from keepwell.language.inference import retrying
from keepwell.language.inference.checkpoint import E5_NAME, E5_PROMPTS
from keepwell.language.inference.endpoint import Endpoint
from keepwell.language.inference.windows import pool

RETRIES = 2
# A longer wait would hold a request's thread or a job's lease for too long.
LONGEST_WAIT = 5  # seconds
# This is sent in place of empty text, which endpoints refuse, and to find out the dimensions.
FILLER = "."

_KEY = "check KEEPWELL_EMBEDDING_API_KEY"
_SIZE = "check KEEPWELL_EMBEDDING_MODEL, or lower KEEPWELL_EMBEDDING_WINDOW_BYTES or KEEPWELL_EMBEDDING_BATCH"
_ADVICE = {400: _SIZE, 401: _KEY, 403: _KEY, 413: _SIZE, 422: _SIZE, 429: "its rate limit or quota is used up"}


class _Row(BaseModel):
    embedding: list[float]
    index: int = 0  # some servers leave it out


class _Reply(BaseModel):
    data: list[_Row]


class RemoteEmbedder:
    """It makes no request until it is used, so that the server can start while the endpoint is down."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.identity = endpoint.identity
        self._endpoint = endpoint
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {endpoint.key or 'none'}", "User-Agent": "keepwell"},
            timeout=httpx2.Timeout(endpoint.timeout, connect=min(endpoint.timeout, outbound_http.CONNECT_SECONDS)),
            # A redirect would send users' text to an address that the operator never named.
            follow_redirects=False,
        )
        self._prompts = E5_PROMPTS if E5_NAME.search(endpoint.model) else {}
        self._dimensions: int | None = None

    @property
    def dimensions(self) -> int:
        return self._dimensions or self._request([FILLER]).shape[1]

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._embed([text], self._prompts.get("query", "")).reshape(-1)

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, self.dimensions), dtype=np.float32)
        return self._embed(texts, self._prompts.get("passage", ""))

    def _embed(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
        splitter = TextSplitter.from_callback(_size, self._endpoint.window - _size(prompt))
        # JSON can carry half of a surrogate pair, which UTF-8 cannot.
        split = [splitter.chunks(text.encode(errors="replace").decode()) or [FILLER] for text in texts]
        inputs = [prompt + window for text in split for window in text]
        batch = self._endpoint.batch
        rows = np.concatenate([self._request(inputs[start : start + batch]) for start in range(0, len(inputs), batch)])
        return pool(rows, [[_size(window) for window in text] for text in split])

    def _request(self, inputs: list[str]) -> NDArray[np.float32]:
        rows = _vectors(self._post(inputs), count=len(inputs))
        if rows is None:
            raise Unavailable("The embeddings endpoint did not answer with one usable vector for each text.")
        self._dimensions = self._dimensions or rows.shape[1]
        if rows.shape[1] != self._dimensions:
            raise Unavailable(
                f"The embeddings endpoint went from {self._dimensions} to {rows.shape[1]} dimensions, "
                "so it no longer serves the same model."
            )
        return rows

    def _post(self, inputs: list[str]) -> bytes:
        """Returns the reply's body.

        Errors leave out their cause, since servers quote the key and the input in theirs.
        """
        request = {"model": self._endpoint.model, "input": inputs, "encoding_format": "float"}
        for retries in range(RETRIES + 1):
            wait = retrying.delay({}, retries)
            try:
                reply = self._client.post(f"{self._endpoint.url}/embeddings", json=request)
            except httpx2.TimeoutException:
                fault = "did not answer in time: check that it is running, or raise KEEPWELL_EMBEDDING_TIMEOUT"
            except httpx2.HTTPError:
                fault = "could not be reached: check that it is running at KEEPWELL_EMBEDDING_URL"
            else:
                if reply.is_success:
                    return reply.content
                fault = _explain(reply.status_code)
                wait = retrying.delay(reply.headers, retries)
                if not retrying.is_transient(reply.status_code) or wait > LONGEST_WAIT:
                    break
            if retries < RETRIES:
                time.sleep(wait)
        raise Unavailable(f"The embeddings endpoint {fault}.")


def _explain(status: int) -> str:
    otherwise = "try again later" if status >= 500 else "check KEEPWELL_EMBEDDING_URL and KEEPWELL_EMBEDDING_MODEL"
    return f"answered with status {status}: {_ADVICE.get(status, otherwise)}"


def _vectors(body: bytes, *, count: int) -> NDArray[np.float32] | None:
    """Returns the vectors in the order of the inputs, or None unless there are `count` non-zero ones of one length."""
    try:
        data = sorted(_Reply.model_validate_json(body).data, key=lambda row: row.index)
        rows = np.array([row.embedding for row in data], dtype=np.float32)
    except ValueError:
        return None
    usable = len(rows) == count and np.isfinite(rows).all() and rows.any(axis=1).all()
    return rows if usable else None


def _size(text: str) -> int:
    return len(text.encode())
