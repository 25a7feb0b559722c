"""`keepwell mcp`: relays MCP between standard input and output and a running server, one HTTP request a message."""

import base64
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import click
import httpx2

from keepwell.client.attempts import Server
from keepwell.core import limits
from keepwell.core.errors import Invalid, KeepwellError, Unavailable
from keepwell_platform.cli.shell.connection import Connection, find
from keepwell_platform.cli.shell.local_transport import LocalTransport

Message = dict[str, Any]

_PARALLEL = 32
_TIMEOUT = httpx2.Timeout(120, connect=10)
_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_INTERNAL_ERROR = -32603
_VERSION = "io.modelcontextprotocol/protocolVersion"
_NAME_PARAMETERS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


@click.command()
@click.option("--user-id", help="Whose memory it is. Unless given: the key's own user, or else `default`.")
@click.option("--agent-id", help="Confine it to this agent.")
@click.option("--run-id", help="Confine it to this run.")
def mcp(**ids: str | None) -> None:
    """Serve MCP on standard input and output, for a host application that starts its servers itself.

    Calls go to the local `keepwell up`, or to KEEPWELL_URL with KEEPWELL_API_KEY.
    """
    for name, value in ids.items():
        if value is not None and not 0 < len(value) <= limits.ID_CHARACTERS:
            raise click.UsageError(f"--{name.replace('_', '-')} must have 1 to {limits.ID_CHARACTERS} characters.")
    bridge = Bridge({name: value for name, value in ids.items() if value})
    bridge.check()
    with ThreadPoolExecutor(_PARALLEL) as threads:
        # Lines are read whole. The server refuses one that is too long, and the error must carry that line's id.
        for line in sys.stdin.buffer:
            if line.strip():
                threads.submit(bridge.relay, line)
    sys.exit(0 if bridge.has_served else 1)


class Bridge:
    """The server keeps no session and is looked up for each message, so it may restart, even on another port."""

    def __init__(self, ids: dict[str, str]) -> None:
        self.has_served = False
        self._id_headers = {
            f"X-Keepwell-{name.replace('_', '-').title()}": _header_value(value) for name, value in ids.items()
        }
        self._negotiated_headers: dict[str, str] = {}
        self._clients: dict[bool, httpx2.Client] = {}
        self._lock = threading.Lock()

    def check(self) -> None:
        """Prints what is wrong at the start, but does not exit, because hosts do not restart a server that has."""
        self._answer({"id": 0, "method": "ping"}, b'{"jsonrpc": "2.0", "id": 0, "method": "ping"}')

    def relay(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return self.write(_error(None, _PARSE_ERROR, "This line is not valid JSON."))
        if not isinstance(message, dict):
            return self.write(_error(None, _INVALID_REQUEST, "A line must be one JSON-RPC message."))
        if "id" not in message or "method" not in message:
            return None  # without a session, the server has no use for a notification, and asks nothing
        answer = self._answer(message, line)
        if message["method"] == "initialize" and "result" in answer:
            self._negotiated_headers = {"MCP-Protocol-Version": answer["result"]["protocolVersion"]}
        return self.write(answer)

    def write(self, message: Message) -> None:
        with self._lock:
            sys.stdout.buffer.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
            sys.stdout.buffer.flush()

    def _answer(self, message: Message, line: bytes) -> Message:
        try:
            answer = self._post(line, self._routing_headers(message))
        except KeepwellError as error:
            click.echo(error.detail, err=True)
            return _error(message["id"], _INTERNAL_ERROR, error.detail)
        if answer.get("id") is None:  # refused before it was read
            click.echo(answer["error"]["message"], err=True)
        else:
            self.has_served = True
        return answer | {"id": message["id"]}

    def _post(self, line: bytes, routing: dict[str, str]) -> Message:
        server = find()
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {server.key}", **self._id_headers, **routing}
        with self._lock:
            if server.local not in self._clients:
                self._clients[server.local] = httpx2.Client(timeout=_TIMEOUT, **_client_options(server))
        try:
            response = self._clients[server.local].post(f"{server.url}/mcp", content=line, headers=headers)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Unavailable(f"Keepwell cannot be reached at {server.url} ({error}); is it running?") from None
        except httpx2.HTTPError as error:
            raise Unavailable(
                f"Keepwell at {server.url} did not answer ({type(error).__name__}); a write may have been made."
            ) from None
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if not isinstance(answer, dict) or "jsonrpc" not in answer:
            raise Invalid(f"{server.url}/mcp gave HTTP {response.status_code} and no MCP reply; check KEEPWELL_URL.")
        return answer

    def _routing_headers(self, message: Message) -> dict[str, str]:
        """From revision 2026-07-28 there is no handshake: each request names its version, and headers repeat it."""
        match message:
            case {"method": str(method), "params": {"_meta": dict(meta)} as params} if _VERSION in meta:
                headers = {"MCP-Protocol-Version": meta[_VERSION], "Mcp-Method": method}
                if method in _NAME_PARAMETERS:
                    headers["Mcp-Name"] = params.get(_NAME_PARAMETERS[method], "")
                return {name: _header_value(str(value)) for name, value in headers.items()}
        return {} if message["method"] == "initialize" else self._negotiated_headers


def _client_options(server: Connection) -> dict[str, Any]:
    """Returns the options for httpx2's client, so that it connects as the other client commands do."""
    return {"transport": LocalTransport()} if server.local else Server(server.url, server.key, 0, 0).connection


def _header_value(value: str) -> str:
    """Encodes any text for a header, as MCP specifies."""
    if value.isascii() and value.isprintable() and value == value.strip() and not value.startswith("=?"):
        return value
    return f"=?base64?{base64.b64encode(value.encode(errors='surrogatepass')).decode()}?="


def _error(request_id: object, code: int, message: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}
