"""Sends requests to this data folder's `keepwell up`, through no proxy, and only while that has the port."""

import http.client
import time
from contextlib import closing, suppress

import httpx2

from keepwell_platform.embedded.server_address import local_address


class LocalTransport(httpx2.BaseTransport):
    """Uses http.client, since loading httpx2's transport and its certificates takes a quarter of a command's time."""

    _seconds_checking = 0.0

    def clock(self) -> float:
        """Returns a time for measuring the server. It leaves out the milliseconds spent checking who has the port."""
        return time.perf_counter() - self._seconds_checking

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = request.url
        timeout = request.extensions["timeout"]["read"]
        started = time.perf_counter()
        address = local_address()
        self._seconds_checking += time.perf_counter() - started
        if not address or httpx2.URL(address).netloc != url.netloc:
            raise httpx2.ConnectError("it has stopped")
        with closing(http.client.HTTPConnection(url.host, url.port, timeout=timeout)) as connection:
            try:
                connection.connect()
            except OSError as error:
                raise httpx2.ConnectError(str(error)) from None
            try:
                return _exchange(connection, request)
            except (OSError, http.client.HTTPException) as error:
                raise httpx2.ReadError(str(error)) from None


def _exchange(connection: http.client.HTTPConnection, request: httpx2.Request) -> httpx2.Response:
    assert isinstance(request.stream, httpx2.SyncByteStream)
    with suppress(ConnectionError):  # the server may refuse a body before it has read it all
        connection.request(request.method, request.url.raw_path.decode(), request.stream, request.headers)
    reply = connection.getresponse()
    return httpx2.Response(reply.status, headers=reply.getheaders(), stream=httpx2.ByteStream(reply.read()))
