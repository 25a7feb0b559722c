"""Finds the server, and a key for it: from the environment, or else from a local `keepwell up`."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from keepwell.core.errors import Invalid, Unauthenticated, Unavailable
from keepwell_platform import folders
from keepwell_platform.embedded.server_address import local_address
from keepwell_platform.env import env_str

_VISIBLE_ASCII = re.compile("[!-~]+")


@dataclass(frozen=True)
class Connection:
    url: str
    """The address has no trailing slash."""
    key: str = field(repr=False)
    local: bool = False
    """True for this data folder's `keepwell up`, which is called without a proxy, and only while it runs."""


def find() -> Connection:
    url, local = find_server()
    return Connection(url, find_key(local=local), local)


def find_server() -> tuple[str, bool]:
    """Returns the server's address, and whether it is the local `keepwell up`."""
    named = _named_url()
    local = local_address()
    if local and named in ("", local, local.replace("127.0.0.1", "localhost")):
        return local, True
    if not named:
        raise Unavailable(
            f"Keepwell is not running on {folders.data_dir()}; start it with `keepwell up`, "
            "or set KEEPWELL_URL and KEEPWELL_API_KEY to use another server.",
            code="not_running",
        )
    return named, False


def find_key(*, local: bool) -> str:
    if key := env_str("KEEPWELL_API_KEY").strip():
        if not _VISIBLE_ASCII.fullmatch(key):
            raise Unauthenticated("KEEPWELL_API_KEY has characters that no key has; copy it again.", code="invalid_key")
        return key
    if not local:
        raise Unauthenticated(
            f"KEEPWELL_URL is not a `keepwell up` that is running on {folders.data_dir()}, "
            "so set KEEPWELL_API_KEY too.",
            code="key_required",
        )
    try:
        return folders.shell_key_file().read_text()
    except OSError:
        raise Unauthenticated(
            "There is no local key. `keepwell up` makes one as it starts, if the workspace `default` has a project "
            "`default`. For another project, set KEEPWELL_API_KEY to a key from `keepwell keys create`.",
            code="key_required",
        ) from None


def _named_url() -> str:
    # People often copy the address with the API's own prefix.
    url = env_str("KEEPWELL_URL").strip().rstrip("/").removesuffix("/v1")
    if url and not _is_address(url):
        raise Invalid("KEEPWELL_URL must be an address such as https://keepwell.example.com.", code="invalid_url")
    return url


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        plain = parts.port != 0 and not (parts.query or parts.fragment or parts.username)
        return plain and parts.scheme in ("http", "https") and bool(parts.hostname and _VISIBLE_ASCII.fullmatch(url))
    except ValueError:
        return False
