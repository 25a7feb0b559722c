"""An `openai` client that talks to one address, and that no OPENAI_* variable can redirect or sign for."""

import re
from typing import TYPE_CHECKING

import openai

if TYPE_CHECKING:
    import httpx2

LONGEST_WAIT = 5  # seconds


class Client(openai.OpenAI):
    def __init__(self, *, url: str, key: str, timeout: float, retries: int) -> None:
        super().__init__(
            base_url=url,
            # Without a key, the SDK would take the environment's.
            api_key=key or "none",
            timeout=openai.Timeout(timeout, connect=min(timeout, 5)),
            max_retries=retries,
            # A redirect would send users' text to an address that the operator never named.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"response": [_limit_wait]}),
        )

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The SDK's own describe this machine, and take an organisation and more from the environment."""
        return {
            "Accept": "application/json",
            "Authorization": f"Bearer {self.api_key}",
            "Content-Type": "application/json",
            "User-Agent": "keepwell",
        }


def _limit_wait(response: "httpx2.Response") -> None:
    """The SDK would sleep for up to two minutes when asked to, holding a request's thread or a job's lease."""
    for header, limit in (("retry-after", LONGEST_WAIT), ("retry-after-ms", LONGEST_WAIT * 1000)):
        wait = response.headers.get(header, "0")
        if not re.fullmatch(r"\d+(\.\d+)?", wait) or float(wait) > limit:
            response.headers["x-should-retry"] = "false"
