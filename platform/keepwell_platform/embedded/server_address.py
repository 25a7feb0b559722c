"""How `keepwell up` tells the commands on its machine where it serves."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil

from keepwell_platform import folders
from keepwell_platform.embedded.locks import lock


@contextmanager
def serving_at(url: str) -> Iterator[None]:
    folders.write_private(folders.address_file(), url)
    try:
        with lock("serving"):
            yield
    finally:
        folders.address_file().unlink(missing_ok=True)


def announced_address() -> str | None:
    """Returns the address while `keepwell up` runs, even if its web server is restarting."""
    try:
        url = folders.address_file().read_text()
    except (OSError, ValueError):
        return None
    # The file outlives `kill -9`, but the lock does not.
    with lock("serving", shared=True, wait=False) as abandoned:
        return None if abandoned else url


def local_address() -> str | None:
    """Returns the address only if this data folder's own web server has the port now, so a key may be sent there."""
    url = announced_address()
    if url is None:
        return None
    try:
        web = json.loads(folders.processes_file().read_text())["web"]["pid"]
        return url if listens(web, urlsplit(url).port) else None
    except (OSError, ValueError, KeyError):
        return None


def listens(pid: int, port: int | None) -> bool:
    """Asks the kernel, because connecting to the port could reach another program that took it first."""
    try:
        sockets = psutil.Process(pid).net_connections("tcp4")
    except psutil.Error:
        return False
    return any(found.status == psutil.CONN_LISTEN and found.laddr[1:] == (port,) for found in sockets)
