"""Sends a POST to an address that a tenant chose: to public hosts only, with a deadline and a bounded reply."""

import re
import socket
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpx2

CONNECT_SECONDS = 5
REPLY_BYTES = 2 * 1024 * 1024
_ADDRESSES_TRIED = 4
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


class PrivateAddress(Exception):
    pass


class Unreachable(Exception):
    pass


class TimedOut(Exception):
    pass


class Oversized(Exception):
    pass


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    # Each of these forms is routed to the IPv4 address inside it.
    inner = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
    return is_public(inner) if inner else address in _GLOBAL_UNICAST and address.is_global


def web_address(text: str) -> httpx2.URL | None:
    """Returns None unless the text is an http or https address."""
    try:
        url = httpx2.URL(text.strip())
        host = url.host and re.fullmatch(rb"[\w.:-]+", url.raw_host)
    except (httpx2.InvalidURL, UnicodeError):
        return None
    web = url.scheme in ("http", "https") and host and (url.port is None or 0 < url.port < 65536)
    return url if web and text.strip().isprintable() and " " not in text.strip() else None


def names_private_address(url: httpx2.URL) -> bool:
    """Resolves nothing. A name is checked on each connection, since where it leads can change."""
    try:
        return not is_public(ip_address(url.host))
    except ValueError:
        return False


def post(
    url: httpx2.URL,
    body: bytes,
    *,
    headers: Mapping[str, str],
    seconds: float,
    public_only: bool,
    read_reply: bool = True,
) -> Response:
    """Follows no redirect. The errors carry no cause, since that may quote the address or the reply."""
    # It connects to the very address that was checked, so a second DNS answer cannot lead elsewhere.
    targets = [url.copy_with(host=address) for address in _public_addresses(url)] if public_only else [url]
    # An unpacked reply could be far larger than the bytes that are counted.
    headers = {**headers, "Host": url.netloc.decode(), "Accept-Encoding": "identity"}
    timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
    # Naming a transport turns off the environment's proxies, which sit inside the operator's network.
    transport = httpx2.HTTPTransport(verify=_tls()) if public_only else None
    with httpx2.Client(timeout=timeout, transport=transport, verify=_tls()) as client, _deadline(seconds) as trace:
        extensions = {"trace": trace, **({"sni_hostname": url.raw_host.decode()} if public_only else {})}
        for target in targets:
            try:
                with client.stream("POST", target, content=body, headers=headers, extensions=extensions) as reply:
                    return Response(reply.status_code, reply.headers, _bounded(reply.iter_raw()) if read_reply else b"")
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                continue
            except httpx2.TimeoutException:
                raise TimedOut from None
            except (httpx2.HTTPError, httpx2.InvalidURL):
                break
        raise Unreachable


@cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates costs far more than a request does."""
    return httpx2.create_ssl_context()


def _public_addresses(url: httpx2.URL) -> list[str]:
    try:
        found = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Unreachable from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not all(is_public(ip_address(address)) for address in addresses):
        raise PrivateAddress
    return addresses[:_ADDRESSES_TRIED]


def _bounded(chunks: Iterator[bytes]) -> bytes:
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if len(body) > REPLY_BYTES:
            raise Oversized
    return bytes(body)


@contextmanager
def _deadline(seconds: float) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """Hangs up when time is out. httpx times each read alone, so a trickle of bytes could hold a worker for ever."""
    connections: list[socket.socket] = []
    passed = threading.Event()

    def trace(event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            # A duplicate, because TLS takes the original over.
            connections.append(cleanup.enter_context(details["return_value"].get_extra_info("socket").dup()))
            if passed.is_set():
                hang_up()

    def hang_up() -> None:
        passed.set()
        for connection in connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, hang_up)
    timer.daemon = True
    with ExitStack() as cleanup:
        timer.start()
        cleanup.callback(timer.cancel)
        with suppress(Unreachable):
            yield trace
            if not passed.is_set():
                return
        raise TimedOut if passed.is_set() else Unreachable
