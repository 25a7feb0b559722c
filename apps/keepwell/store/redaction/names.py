"""Finds the names that say a value is secret, such as "Kennwort" and `api_key`, and checks a value against its name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from keepwell.store.redaction.vocabulary import any_of, words


@dataclass(frozen=True)
class SecretType:
    """Says which kind of secret a name stands for, and how surely."""

    kind: str
    # The value of a "password" is secret whatever it looks like. That of a "token" may be an ordinary word.
    certain: bool
    # Designers and parsers have tokens too, with names such as color-primary-500.
    may_be_name: bool = False


POSTAL_CODE = re.compile(r"[1-9]\d\d ?\d{3}")

_NAME = re.compile(
    rf"""(?:
        (?P<harmless>(?:page|next|continuation|cursor|sync|pagination|idempotency|client_request|[be]os|pad|unk|sep
                       |cls|mask|stop|max|per|design|colou?r|theme)_token|(?:has|is|show|use|require|forgot|reset)_password)
      | (?P<password>pass_?(?:word|wd|phrase|code)|(?<![a-z])pw
                    |(?:db|user|admin|root|smtp|mail|mysql|pg|redis|ftp|ssh|wifi|auth|proxy)_?(?:pass|pwd)
                    |{any_of("password", "passphrase")})
      | (?P<maybe_password>^pass|(?<![a-z])pwd|^{any_of("maybe_password")})
      | (?P<maybe_pin>^pin_?code)
      | (?P<pin>(?:^|(?:card|atm|bank|security|sim|upi|my)_)pin(?:_number|_?code)?
               |(?!pin$|pins$|pin_?\d){any_of("pin")})
      | (?P<api_key>api_?(?:key|secret)|(?:secret|access|account|subscription|master|signing|encryption|auth)_?key)
      | (?P<private_key>private_?key)
      | (?P<token>(?:access|refresh|auth|api|bearer|session|bot)_?token)
      | (?P<maybe_token>token|authorization|^(?:set_)?cookie)
      | (?P<secret>(?:client|app|consumer|webhook|jwt|signing|session|shared)_?secret)
      | (?P<maybe_secret>secret|credential)
    )(?P<plural>s)?(?:_(?:base|value|confirm|confirmation|prod|production|dev|staging|test|live))?(?:_?\d{{1,2}})?$""",
    re.VERBOSE,
)
_KINDS = ("password", "pin", "api_key", "private_key", "token", "secret")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[ .-]")
_SERVICE_KEY = re.compile(r"(?<!PUBLIC)(?<!CACHE)(?<!PUBLISHABLE)(?<!IDEMPOTENCY)_KEY$")

_PLACEHOLDER = re.compile(
    r"""<.*> | \{.*\} | \[[a-z _:]*\] | \$[{(].* | (?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+) | %\w+% | %(?:\(\w+\))?s
      | [\W_x]* | .{0,12}(?:\*{3}|\.{3}|…|•|x{6}).*
      | (?:.*[^a-z])?(?:your|placeholder|insert|replace|redacted)(?:[^a-z0-9].*)?
      | .*[ _-]here
      | (?:(?:my|your|the|new|old|db|user|some|example|api|access|auth|client|secret|private)[ _-]){0,4}
        (?:password|passwd|pass|pwd|key|apikey|token|secret)
      | (?-i:[A-Z_]*_(?:KEY|TOKEN|SECRET|PASSWORD|PASS))
      | none|null|nil|undefined|true|false|yes|no|n/a|todo|tbd|empty|unset|hidden|required|optional
      | str|string|text|int|bytes|bool|boolean|any|value|varchar|secretstr""",
    re.VERBOSE | re.IGNORECASE,
)
_ABOUT_PASSWORDS = re.compile(r"\b(?:password|must|required|enter|characters|invalid|incorrect)\b", re.IGNORECASE)
_OPAQUE = re.compile(r"(?!0x[0-9a-fA-F]{40}$|\w+://|~?/[a-z]+/|\./|[A-Z]:\\|.*\.(?:json|pem|txt|ya?ml)$)[!-~]+")
_WORDED = re.compile(
    r"[$@-]{0,2}[A-Za-z][a-z]{1,14}+(?>(?:[._/-][a-z]{1,15}+|[A-Z][a-z]{2,14}+|[._/-]\d{1,4}+(?:px|xl)?){1,8})"
)
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")

_MENTION = re.compile(
    rf"""{any_of("password", "maybe_password", "passphrase", "pin", "code")}(?![_]|(?<=[A-Za-z])\d)
       | (?=[PSTKCAOpstkcao])
         (?i:(?:pass|pwd?|pin|secret|token|key|credential|cv[vc]|otp|authorization)[a-z0-9_]{{0,24}}+)""",
    re.VERBOSE,
)
_NAME_PART = re.compile(r"[A-Za-z0-9_.-]*")
# Words in front that change what a name means: an API key is secret, and a boarding pass is not.
_QUALIFIER = re.compile(
    r"(?i:api|secret|access|private|client|auth|design|colou?r|theme"
    r"|boarding|day|week|weekly|monthly|annual|season|bus|rail|ski|first) \Z"
)
_OTHER_CODE = re.compile(rf"{any_of('other')}[ _-]\Z")
_NEARBY = 48


def secret_type_of(name: str) -> SecretType | None:
    return _secret_type_of(name[-64:])


@lru_cache(maxsize=1024)
def _secret_type_of(name: str) -> SecretType | None:
    match = _NAME.search(_WORD_BREAK.sub("_", name).lower())
    if match is None:
        return SecretType("api_key", certain=False) if _SERVICE_KEY.search(name) else None
    for kind in _KINDS:
        if match[kind]:
            return SecretType(kind, certain=True)
    for kind in ("password", "pin", "token", "secret"):
        # In the plural, "tokens" are those of a language model, and no credentials.
        if match[f"maybe_{kind}"] and not (kind == "token" and match["plural"]):
            return SecretType(kind, certain=False, may_be_name=name in ("token", "Token"))
    return None


def is_placeholder(value: str) -> bool:
    return len(value) <= 80 and bool(_PLACEHOLDER.fullmatch(value) or words("password").fullmatch(value))


def is_opaque(value: str, shortest: int) -> bool:
    """Tells whether the value looks generated, and not like words, an address or a path."""
    if len(value) < shortest or not _OPAQUE.fullmatch(value):
        return False
    if any(map(str.isdigit, value)):
        return len(value) >= 16 or any(map(str.isalpha, value))
    return len(value) >= 16 and len(_CASE_CHANGE.findall(value)) * 6 > len(value)


def is_secret(secret_type: SecretType, value: str) -> bool:
    """Tells whether a literal is a secret of this type. A literal is a JSON value, or text in quotation marks."""
    if is_placeholder(value) or (secret_type.may_be_name and _WORDED.fullmatch(value)):
        return False
    if secret_type.kind == "pin":
        return value.isdigit() and 3 <= len(value) <= 8 and (secret_type.certain or not POSTAL_CODE.fullmatch(value))
    if not secret_type.certain:
        return is_opaque(value, {"api_key": 20, "token": 8}.get(secret_type.kind, 6))
    if secret_type.kind == "password":
        return not (" " in value and _ABOUT_PASSWORDS.search(value))
    return len(value) >= 4 and _OPAQUE.fullmatch(value) is not None


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    name: str
    secret_type: SecretType

    @property
    def is_password(self) -> bool:
        return self.secret_type.kind == "password" and self.secret_type.certain


def find_mentions(text: str) -> Iterator[Mention]:
    for match in _MENTION.finditer(text):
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
    if _QUALIFIER.search(before, max(0, start - 9), start):
        start = before.rfind(" ", 0, max(0, start - 4)) + 1
    return before[start:]
