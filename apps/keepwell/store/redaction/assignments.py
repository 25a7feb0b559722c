"""Finds secrets in configuration, code and commands: `NAME=value`, `--name value`, headers and URLs."""

import base64
import re
from collections.abc import Iterator

from keepwell.store.redaction import values
from keepwell.store.redaction.names import Mention, is_opaque, is_placeholder, is_secret
from keepwell.store.redaction.values import Hit, Value, has_password_form, is_description, is_unusual_word

_ASSIGNS = re.compile(r"""(?:\\?["']\]?|\*\*|`|: str)?[ \t]{0,24}(?::=|=>|=(?!=)|:(?!:)|：|>)(?:\*\* )?[ \t]{0,24}""")
_FOLLOWS = re.compile(r"[ ](?![-=:])")
_VARIABLE = re.compile(r"[A-Za-z]*+(?>(?:_[A-Za-z]++)+)|[A-Za-z_]*?(?i:pass|pwd?|key|token|secret)[A-Za-z_]*+")
_LINE_END = re.compile(r"[ \t]{0,8}(?:[\r\n]|\\n|\Z)")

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


def link_after(text: str, mention: Mention) -> re.Match[str] | None:
    """Returns the match of the sign that assigns to the name, if there is one."""
    link = _ASSIGNS.match(text, mention.end)
    return link or (_FOLLOWS.match(text, mention.end) if mention.name.startswith("--") else None)


def assigned_secret(text: str, mention: Mention, link: re.Match[str]) -> Hit | None:
    if mention.secret_type.kind == "pin":
        return values.pin_at(text, link.end(), mention.name)
    value = values.value_at(text, link.end())
    if value and is_secret(mention.secret_type, value.text) and (value.quoted or _is_literal(value, mention, link)):
        return Hit(value.start, values.end_of(text, value), mention.secret_type.kind)
    return None


def _is_literal(value: Value, mention: Mention, link: re.Match[str]) -> bool:
    # In an environment file a bare word is the value itself; elsewhere it may be a variable.
    setting = mention.name.isupper() and link[0] == "="
    word = value.text
    secret_type = mention.secret_type
    if len(word) < 4 or values.is_expression(word) or (not setting and _VARIABLE.fullmatch(word)):
        return False
    if setting and secret_type.certain:
        return word.isdigit() or not is_description(word)
    if secret_type.kind != "password":
        return is_opaque(word, 6 if secret_type.certain else 10) and not is_description(word)
    return has_password_form(word) or (not is_description(word) and _is_plain_password(value, mention, link))


def _is_plain_password(value: Value, mention: Mention, link: re.Match[str]) -> bool:
    """A word without digits or signs counts only where it cannot begin a sentence or be a variable."""
    text = link.string
    if link[0] == "=":
        return not text.startswith((",", ")"), value.end)
    if link[0].strip() == ">":
        return text.startswith("</", value.end)
    labelled = link[0].strip(" \t*") in ("", ":", "：")
    return labelled and is_unusual_word(value.text, mention.name) and _LINE_END.match(text, value.end) is not None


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
    try:
        decoded = base64.b64decode(value + "=" * (-len(value) % 4), validate=True).decode()
    except ValueError:
        return False
    return len(value) >= 8 and ":" in decoded and decoded.isprintable()
