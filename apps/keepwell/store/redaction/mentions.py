"""Finds where a text names a secret: "password", "Kennwort", `OPENAI_API_KEY`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from keepwell.store.redaction.names import SecretType, secret_type_of
from keepwell.store.redaction.vocabulary import any_of, words

_NAME = re.compile(
    rf"""{any_of("password", "maybe_password", "passphrase", "pin", "code")}(?![_]|(?<=[A-Za-z])\d)
       | (?=[PSTKCAOpstkcao])
         (?i:(?:pass|pwd?|pin|secret|token|key|credential|cv[vc]|otp|authorization)[a-z0-9_]{{0,24}}+)""",
    re.VERBOSE,
)
_NAME_PART = re.compile(r"[A-Za-z0-9_.-]*")
# Words in front that change what a name means: an API key is secret, and a boarding pass is not.
_QUALIFIERS = (
    "api ",
    "secret ",
    "access ",
    "private ",
    "client ",
    "auth ",
    "design ",
    "color ",
    "colour ",
    "theme ",
    "boarding ",
    "day ",
    "week ",
    "weekly ",
    "monthly ",
    "annual ",
    "season ",
    "bus ",
    "rail ",
    "ski ",
    "first ",
)
_OTHER_CODE = re.compile(rf"{any_of('other')}[ _-]\Z")
_NEARBY = 48


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    name: str
    secret_type: SecretType


def find_mentions(text: str) -> Iterator[Mention]:
    for match in _NAME.finditer(text):
        start, end = match.span()
        if words("code").fullmatch(match[0]):
            if _opens_something(text, start, end):
                yield Mention(start, end, match[0], SecretType("pin", certain=True))
            continue
        name = _name_before(text, start) + match[0]
        secret_type = secret_type_of(name)
        if secret_type and not text.endswith("[REDACTED:", 0, end - len(name)):
            yield Mention(end - len(name), end, name, secret_type)


def _opens_something(text: str, start: int, end: int) -> bool:
    """Tells whether the word "code" here is that of a lock, such as a door or a safe."""
    before = max(0, start - _NEARBY)
    if _OTHER_CODE.search(text, before, start) or words("other").match(text, end + 1):
        return False
    return words("locks").search(text, before, end + _NEARBY) is not None


def _name_before(text: str, position: int) -> str:
    before = text[max(0, position - _NEARBY) : position]
    # Read backwards: searching for a pattern that ends here would try every start.
    part = _NAME_PART.match(before[::-1])
    start = len(before) - (part.end() if part else 0)
    if before[:start].lower().endswith(_QUALIFIERS):
        start = before.rfind(" ", 0, max(0, start - 4)) + 1
    return before[start:]
