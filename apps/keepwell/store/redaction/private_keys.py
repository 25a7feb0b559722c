"""Private keys in PEM, OpenSSH, PGP and PuTTY form, whole or cut off."""

import re
from collections.abc import Iterator

from keepwell.store.redaction.hits import Hit

_LABEL = r"[A-Z0-9 ]{0,24}(?:PRIVATE|SECRET) KEY(?: BLOCK)? ?-{4,5}"
# Lines may be broken for real, by escapes, by quoting in code or e-mail, or have been joined by spaces.
_BREAK = r"""(?:[\s"'>,]|\\++[nrt"]?|\+(?=\s))"""
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment|Charset|Hash): [^\n\\]{0,120}+"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
_GAP = rf"(?>{_BREAK}*)"
_PEM = re.compile(
    rf"""
    (?:-----|----\ )BEGIN\ (?-x:{_LABEL})
    (?>(?:{_GAP}(?-x:{_HEADER})){{0,6}})
    (?:
        (?>(?:[A-Za-z0-9+/=.…]|{_BREAK}){{8,}}) -{{4,5}}\ ?END\ (?-x:{_LABEL})
        # With no END line, take what still looks like the key and leave the prose after it.
      | (?>(?:{_GAP}(?>{_BASE64}{{16,}}))+) (?:(?:\r?\n|\\n)(?>{_BASE64}+)(?=[\r\n"\\]|\.\.\.|…|\Z)){{0,2}}
      | {_GAP}(?:MI|MH|b3Bl)(?>{_BASE64}{{4,}})
    )
    """,
    re.VERBOSE,
)
_PUTTY = re.compile(rf"Private-Lines: \d{{1,3}}(?>(?:(?>{_BREAK}+)(?>{_BASE64}{{4,}})(?!-))+)")


def find_private_keys(text: str) -> Iterator[Hit]:
    for sign, pattern in (("BEGIN ", _PEM), ("Private-Lines", _PUTTY)):
        if sign in text:
            for match in pattern.finditer(text):
                yield Hit(*match.span(), "private_key")
