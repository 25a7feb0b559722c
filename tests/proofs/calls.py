"""A client that costs next to nothing, since it shares its cores with the server that it measures."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

from tests.launcher import HOST, Failed

NO_ANSWER = 0
_TIMEOUT = 150  # seconds: longer than any `wait`


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Any:
        if not self.ok:
            raise Failed(f"A request got status {self.status}: {self.body[:500]!r}")
        return json.loads(self.body)


class ApiConnection:
    """One connection to one web process, kept open. Two threads cannot share it."""

    def __init__(self, port: int) -> None:
        self._connection = HTTPConnection(HOST, port, timeout=_TIMEOUT)

    def call(self, key: str, method: str, path: str, body: object = None, headers: Mapping[str, str] = {}) -> Reply:
        sent = {"Authorization": f"Bearer {key}", "Content-Type": "application/json", **headers}
        try:
            self._connection.request(method, path, None if body is None else json.dumps(body).encode(), sent)
            response = self._connection.getresponse()
            return Reply(response.status, response.read())
        except (OSError, HTTPException):
            self._connection.close()
            return Reply(NO_ANSWER)

    def get(self, key: str, path: str, **query: str) -> Any:
        return self.call(key, "GET", f"{path}?{urlencode(query)}").json()

    def listed(self, key: str, path: str, **query: str) -> Iterator[Any]:
        while True:
            page = self.get(key, path, limit="200", **query)
            yield from page["results"]
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]


def is_ready(port: int) -> bool:
    return ApiConnection(port).call("", "GET", "/readyz", headers={"Connection": "close"}).ok
