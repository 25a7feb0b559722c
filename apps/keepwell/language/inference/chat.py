"""Asks a model at an OpenAI-compatible endpoint for JSON or for text.

Servers quote the key and the input in their errors, so nothing that one says reaches an error of ours.
"""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import httpx2

from keepwell.core import outbound_http
from keepwell.core.errors import KeepwellError, Unavailable
from keepwell.core.shapes import JsonObject
from keepwell.language.inference import answers, retrying

T = TypeVar("T")

RETRIES = 2
LONGEST_WAIT = 60  # seconds
# An unusable answer is asked for once more at a higher temperature, since at zero the model would repeat it.
TEMPERATURES = (0, 0.4)

_OVERFLOW = re.compile(r"context[ _](?:length|size|window)|maximum model length|prompt is too long")
_ABOUT_FORMAT = re.compile(r"response_format|json_schema|json_object|grammar")
_ADVICE = {
    401: "check its API key",
    402: "its credit is used up",
    403: "check its API key",
    404: "check its URL, which usually ends in /v1, and the model's name",
}


class CutOff(Unavailable):
    """The answer stopped midway. A shorter input may get a whole one."""

    code = "llm_cut_off"


class LlmFailed(KeepwellError):
    """The same request would fail again."""

    status = 502
    code = "llm_refused"


class TooLong(LlmFailed):
    code = "llm_context_too_small"


@dataclass(frozen=True)
class ChatEndpoint:
    url: str = field(repr=False)  # may hold a password
    model: str
    key: str = field(default="", repr=False)
    public_only: bool = True
    timeout: float = 120
    output_tokens: int = 4096
    window: int = 4000
    """How many UTF-8 bytes of data a caller should put in one request."""


@dataclass(frozen=True)
class Prompt:
    name: str
    system: str
    """The system prompt, which never holds users' text. It should describe the JSON, as some servers take no schema."""
    schema: JsonObject | None = None


@dataclass
class Usage:
    """Adds up what the server reports, for discarded answers too."""

    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    def as_json(self) -> JsonObject:
        return {"input": self.input_tokens, "output": self.output_tokens}


@dataclass(frozen=True)
class Dialect:
    """The optional parts of a request that a server has not refused."""

    formats: tuple[str, ...] = ("json_schema", "json_object")
    limit: str | None = "max_tokens"
    temperature: bool = True

    def after_refusal(self, error_text: str) -> "Dialect | None":
        """Returns the dialect to try after the server refused a request, or None if there is none left."""
        if _OVERFLOW.search(error_text):
            # vLLM counts the room asked for the answer against the context.
            return replace(self, limit=None) if self.limit else None
        if self.limit == "max_tokens" and "max_completion_tokens" in error_text:
            return replace(self, limit="max_completion_tokens")
        if self.limit and self.limit in error_text:
            return replace(self, limit=None)
        if self.temperature and "temperature" in error_text:
            return replace(self, temperature=False)
        return replace(self, formats=self.formats[1:]) if self.formats else None


def object_of(**properties: JsonObject) -> JsonObject:
    """Returns an object's schema as OpenAI's strict mode wants it: closed, with every property required."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def completions_url(base: str) -> httpx2.URL:
    """Returns the chat completions URL, from its base or from the whole address.

    Raises ValueError for anything else.
    """
    url = outbound_http.web_address(base)
    if url is None:
        raise ValueError("must be an http or https address, such as https://llm.example.com/v1")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")


class Chat:
    """A client for one endpoint. It remembers which options the server refused."""

    def __init__(self, endpoint: ChatEndpoint) -> None:
        self.endpoint = endpoint
        self._dialect = Dialect()

    def ask(
        self,
        prompt: Prompt,
        data: object,
        read: Callable[[object], T],
        *,
        usage: Usage,
        checkpoint: Callable[[], None] = lambda: None,
    ) -> T:
        """Sends `data` as JSON, and gives the answer's JSON to `read`, which raises ValueError if it is of no use."""
        return self._answer(prompt, data, lambda text: read(answers.json_in(text)), usage, checkpoint)

    def write(
        self, prompt: Prompt, data: object, *, usage: Usage, checkpoint: Callable[[], None] = lambda: None
    ) -> str:
        """Sends `data` as JSON, and returns plain text that is not empty."""
        return self._answer(prompt, data, _prose, usage, checkpoint)

    def _answer(
        self, prompt: Prompt, data: object, read: Callable[[str], T], usage: Usage, checkpoint: Callable[[], None]
    ) -> T:
        # Local servers read <|im_end|> and its like as the end of a message, even inside a string.
        content = json.dumps(data, ensure_ascii=False).replace("<", "\\u003c")
        for temperature in TEMPERATURES:
            try:
                return read(_text_of(self._complete(prompt, content, temperature, checkpoint), usage))
            except ValueError as error:
                cut_off = isinstance(error, answers.Unfinished)
        if cut_off:
            raise CutOff("The LLM's answer was cut off midway: its context or its limit on output may be too small.")
        raise Unavailable("The LLM did not answer in the form that it was asked for.", code="llm_unreadable")

    def _complete(self, prompt: Prompt, content: str, temperature: float, checkpoint: Callable[[], None]) -> bytes:
        dialect = self._dialect
        retries = 0
        while True:
            checkpoint()
            reply = self._post(self._request(prompt, content, temperature, dialect))
            if reply and reply.status == 200:
                self._dialect = dialect
                return reply.body
            error_text = reply.body.decode(errors="replace").lower() if reply else ""
            if reply and _is_about_the_request(reply.status, error_text):
                simpler = dialect.after_refusal(error_text)
                if not simpler:
                    raise _refusal(reply.status, error_text)
                dialect = simpler
                continue
            if reply and not _is_transient(reply.status, error_text):
                raise _refusal(reply.status, error_text)
            wait = _wait(reply, retries)
            if retries == RETRIES:
                what = f"kept answering with status {reply.status}" if reply else "could not be reached at its URL"
                raise Unavailable(f"The LLM {what}.", code="llm_unavailable")
            retries += 1
            _sleep(wait, checkpoint)

    def _request(self, prompt: Prompt, content: str, temperature: float, dialect: Dialect) -> JsonObject:
        messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": content}]
        request: JsonObject = {"model": self.endpoint.model, "messages": messages}
        if dialect.limit:
            request[dialect.limit] = self.endpoint.output_tokens
        if dialect.temperature:
            request["temperature"] = temperature
        if prompt.schema and dialect.formats:
            request["response_format"] = {"type": dialect.formats[0]}
            if dialect.formats[0] == "json_schema":
                request["response_format"]["json_schema"] = {
                    "name": prompt.name,
                    "strict": True,
                    "schema": prompt.schema,
                }
        return request

    def _post(self, request: JsonObject) -> outbound_http.Response | None:
        """Sends the request, and returns None if the server could not be reached."""
        endpoint = self.endpoint
        headers = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "keepwell"}
        try:
            return outbound_http.post(
                completions_url(endpoint.url),
                json.dumps(request).encode(),
                headers=headers | ({"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}),
                seconds=endpoint.timeout,
                public_only=endpoint.public_only,
            )
        except outbound_http.Unreachable:
            return None
        except outbound_http.TimedOut:
            detail = f"The LLM did not answer within {endpoint.timeout:g} seconds (KEEPWELL_LLM_TIMEOUT)."
            raise Unavailable(detail, code="llm_timeout") from None
        except outbound_http.Oversized:
            raise LlmFailed(f"The LLM's reply was larger than {outbound_http.REPLY_BYTES:,} bytes.") from None
        except outbound_http.PrivateAddress:
            detail = "The project's LLM URL leads to a private address, which needs KEEPWELL_LLM_ALLOW_PRIVATE_URLS."
            raise LlmFailed(detail, code="llm_address_refused") from None


def _wait(reply: outbound_http.Response | None, retries: int) -> float:
    asked = retrying.delay(reply.headers if reply else {}, retries)
    if asked > LONGEST_WAIT:
        # Not `Unavailable`: the next attempt would come within seconds, long before the server wants it.
        detail = f"The LLM asked for a pause of more than {LONGEST_WAIT} seconds: retry later."
        raise LlmFailed(detail, code="llm_rate_limited")
    return asked


def _sleep(seconds: float, checkpoint: Callable[[], None]) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, 1))
        checkpoint()


def _is_about_the_request(status: int, error_text: str) -> bool:
    """Returns whether the request was at fault. llama.cpp reports some such faults with a status of 500."""
    named = _OVERFLOW.search(error_text) or _ABOUT_FORMAT.search(error_text)
    return status in (400, 422) or (status in (500, 501) and bool(named))


def _is_transient(status: int, error_text: str) -> bool:
    return retrying.is_transient(status) and "insufficient_quota" not in error_text


def _refusal(status: int, error_text: str) -> LlmFailed:
    if status == 413 or _OVERFLOW.search(error_text):
        return TooLong("The request does not fit the LLM's context: raise that, or lower KEEPWELL_LLM_WINDOW_BYTES.")
    if "insufficient_quota" in error_text:
        advice = "its quota is used up"
    elif 300 <= status < 400:
        advice = "redirects are not followed, so give its final URL"
    else:
        advice = _ADVICE.get(status, "check its URL and the model's name")
    return LlmFailed(f"The LLM answered with status {status}: {advice}.")


def _text_of(body: bytes, usage: Usage) -> str:
    try:
        completion = json.loads(body)
        usage.input_tokens += _count(completion, "prompt_tokens")
        usage.output_tokens += _count(completion, "completion_tokens")
        choice = completion["choices"][0]
        if choice.get("finish_reason") == "length":
            raise answers.Unfinished
        if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
            raise LlmFailed("The LLM declined to read this text.", code="llm_declined")
        content = choice["message"]["content"]
        return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    except (LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("not a chat completion") from None


def _count(completion: Any, name: str) -> int:
    reported = completion.get("usage")
    count = reported.get(name) if isinstance(reported, dict) else None
    return count if isinstance(count, int) and 0 < count < 10**9 else 0


def _prose(text: str) -> str:
    if prose := str(answers.storable(answers.without_thinking(text))):
        return prose
    raise ValueError("empty")
