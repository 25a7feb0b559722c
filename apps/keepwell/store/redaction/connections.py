"""Credentials on their way to a server: in authorization headers, URLs and commands."""

import base64
import re
from collections.abc import Iterator

from keepwell.store.redaction.hits import Hit
from keepwell.store.redaction.names import is_opaque, is_placeholder

_SCHEME = re.compile(r"(?=[bt])(?<![a-z])(bearer|basic|token) {1,4}(?=([\w.~+/-]++=*+))", re.IGNORECASE | re.ASCII)
_AUTHORIZATION = re.compile(r"authorization\W{1,6}\Z", re.IGNORECASE)
# The password runs to the last "@", as people paste it without escaping. A port and a path are not one.
_URL = re.compile(r"""://[^\s:/?#"'<>\[]{0,128}+:(?!\d{1,5}[/?#,])([^\s/"'<>]{1,256})@(?=[\w\[$<{/-])""")
_CURL = re.compile(r"""curl [^\n]{0,200}?(?<= )(?:-u|--user) ["']?[^\s:"'\[]{1,128}+:([^\s"']++)""")
_COMMAND = re.compile(
    r"""(?: (?:mysql|mysqldump|mariadb)[ ][^\n]{0,200}?(?<=[ ])-p | redis-cli[ ][^\n]{0,200}?(?<=[ ])-a[ ]
          | sshpass[ ]-p[ ] ) ["']?([^\s"']++)""",
    re.VERBOSE,
)
_SQL = re.compile(r"IDENTIFIED BY '([^'\n]{1,256}+)'", re.IGNORECASE)
_SIGNED_URL = re.compile(r"[?&](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/=-]{24,})", re.ASCII)


def find_connection_secrets(text: str) -> Iterator[Hit]:
    for match in _SCHEME.finditer(text):
        scheme = match[1].lower()
        value = match[2].rstrip(".")
        start = match.start(2)
        if scheme == "basic":
            if _is_login(value):
                yield Hit(start, start + len(value), "password")
        elif not is_placeholder(value):
            in_header = _AUTHORIZATION.search(text, max(0, match.start() - 20), match.start())
            if (in_header and len(value) >= 6) or is_opaque(value, 8 if scheme == "bearer" else 24):
                yield Hit(start, start + len(value), "token")
    for pattern in (_URL, _CURL, _COMMAND, _SQL, _SIGNED_URL):
        for match in pattern.finditer(text):
            if not is_placeholder(match[1]):
                yield Hit(*match.span(1), "token" if pattern is _SIGNED_URL else "password")


def _is_login(value: str) -> bool:
    if len(value) < 8:
        return False
    try:
        decoded = base64.b64decode(value + "=" * (-len(value) % 4), validate=True).decode()
    except ValueError:
        return False
    return ":" in decoded and decoded.isprintable()
