"""Ways to connect a client in tests: to the API in this process, to a script, or through a faulty proxy."""

import asyncio
import http.client
import threading
from collections import deque
from collections.abc import AsyncIterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
from django.core.handlers.wsgi import WSGIHandler

from keepwell.client import AsyncKeepwell, Keepwell

KEY = "kw_0123456789_never_to_be_shown"


def in_process(caller):
    http = httpx2.Client(transport=httpx2.WSGITransport(WSGIHandler()))
    return Keepwell(url="http://localhost", api_key=caller.secret, http_client=http, retries=0)


def scripted(*replies, kind=Keepwell, **options):
    """A client that gets these replies, the last for ever, and the list of its requests."""
    requests = []

    def answer(request):
        requests.append(request)
        reply = replies[min(len(requests), len(replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, httpx2.Response) else httpx2.Response(200, json=reply)

    http = (httpx2.Client if kind is Keepwell else httpx2.AsyncClient)(transport=httpx2.MockTransport(answer))
    return kind(url="http://localhost", api_key=KEY, http_client=http, **options), requests


def finished(client, use):
    """What `use(client)` gives, for either kind of client. A listing becomes a list."""

    async def awaited():
        async with client:
            result = use(client)
            return [item async for item in result] if isinstance(result, AsyncIterator) else await result

    if isinstance(client, AsyncKeepwell):
        return asyncio.run(awaited())
    with client:
        result = use(client)
        return list(result) if hasattr(result, "__next__") else result


class Proxy(ThreadingHTTPServer):
    """Passes each request to a loopback port. `faults` says what becomes of the next replies: `drop` or `cut`."""

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Forwarding)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream = port
        self.faults = deque()
        self.writes = []
        """The idempotency key of each, and whether the server took it for a repeat."""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class _Forwarding(BaseHTTPRequestHandler):
    def forward(self):
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream.request(self.command, self.path, sent, dict(self.headers))
        reply = upstream.getresponse()
        body = reply.read()
        upstream.close()
        if self.command != "GET":
            self.server.writes.append((self.headers["Idempotency-Key"], "Idempotent-Replayed" in reply.headers))
        fault = self.server.faults.popleft() if self.server.faults else None
        if fault != "drop":
            self.send_response_only(reply.status)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    do_GET = do_POST = do_PUT = forward  # noqa: N815
