"""Secrets that a name introduces: `NAME=value` in configuration and code, and "my password is ..." in chat."""

import re
from collections.abc import Iterator

from keepwell.policy.redaction.hits import Hit
from keepwell.policy.redaction.names import Claim, claim_of, is_opaque, is_secret

_KEYWORD = re.compile(
    r"(?=[pstkcaп密パ비])"
    r"(?:pass|pwd?|pin|secret|security.code|token|key|credential|c(?:vv|vc|ontraseña)|authorization"
    r"|пароль|密码|密碼|パスワード|비밀번호)[a-z0-9_]{0,24}+",
    re.IGNORECASE,
)
_NAME_START = re.compile(r"(?:(?:api|secret|access|private|client|auth|mot de) )?[\w.-]*+\Z", re.IGNORECASE)
_ASSIGNS = re.compile(r"""(?:\\?["']\]?|\*\*|`|: str)?[ \t]{0,24}(?::=|=>|=(?!=)|:(?!:)|：|>)(?:\*\* )?[ \t]{0,24}""")
_SAYS = re.compile(
    r"""(?:\ (?:for|to|on|of|at)(?:\ [\w@.'’-]{1,40}){1,4}?)?
        (?:\ (?:is|was|ist|es|est)|['’]s|\ to(?=\ )|(?=:))(?:\ (?:now|still|just|actually|set\ to))?[:,]?\s{1,2}
      | \ ?(?:是|为|為|は|는)[:：]?\ ?""",
    re.VERBOSE | re.IGNORECASE,
)
_FOLLOWS = re.compile(r"[ ](?![-=:])")
_QUOTED = re.compile(
    r"""[bru]?(?: "((?:[^"\\\n]|\\.){0,4096}+)" | '((?:[^'\\\n]|\\.){0,4096}+)' | `([^`\n]{1,256}+)`
      | \\"([^"\\\n]{0,4096}+)\\" | [“‘「]([^“‘「”’」\n]{1,256}+)[”’」] | \*\*([^\s*]{1,256}+)\*\*)""",
    re.VERBOSE,
)
# Ends where the next field of a query, connection string or argument list begins, and at CJK text.
_BARE = re.compile(
    r"""["']?((?:(?![&;,][\w ]{1,32}=|\\[nr]|</|\[REDACTED:)[^\s"'`\u2e80-\ud7af\uff00-\uffef])++)""",
)
_CODE = re.compile(
    r"""[(\[{<] | [-+*/%|&!]{0,2}\$?[A-Za-z_][\w.]*+(?:(?:[(\[<](?!\w*[^\w\s,.)\]>(\[=]))|->|::|\?\.)
      | [A-Za-z_]++(?:\.[A-Za-z_]\w*+)++!?\Z | [A-Za-z]*+(?:_[A-Za-z]++)++\Z
      | [A-Za-z_]*?(?i:pass|pwd?|key|token|secret)[A-Za-z_]*+\Z""",
    re.VERBOSE,
)
_PASSWORD_SIGN = re.compile(r"\d|[@#$%^&*+=~]|[!?_]\w")
_DESCRIPTION = re.compile(
    r"\d+\+?(?:-\d\d?)?(?:-[a-z-]+)?(?<!\d{3})|(?:sha|aes|md|base|utf|argon|pbkdf|rsa|oauth|wpa)-?\d+(?:id|-[a-z]+)?"
    r"|\d+(?:%|x|st|nd|rd|th|fa)|\d{4}-\d\d-\d\d|\w+://.*",
    re.IGNORECASE,
)
_LINE_END = re.compile(r"[ \t]{0,8}(?:[\r\n]|\\n|\Z)")
_LONGEST_NAME = 48
_LONGEST_CODE = 120


def find_named_secrets(text: str) -> Iterator[Hit]:
    taken = 0
    # Text without spaces may hold many names, and each would otherwise read the same long value again.
    read_up_to = 0
    for keyword in _KEYWORD.finditer(text):
        after = keyword.end()
        if keyword.start() < taken:
            continue
        link = _ASSIGNS.match(text, after) or _SAYS.match(text, after) or _FOLLOWS.match(text, after)
        if link is None:
            continue
        name = _name_before(text, keyword.start()) + keyword[0]
        claim = claim_of(name)
        if claim is None:
            continue
        start = link.end()
        if quoted := _QUOTED.match(text, start):
            start, end = quoted.span(quoted.lastindex or 0)
            secret = _is_quoted_secret(claim, text[start:end], name, link)
        elif bare := _BARE.match(text, start, start + _LONGEST_CODE if start < read_up_to else len(text)):
            read_up_to = max(read_up_to, bare.end())
            value = _without_punctuation(bare[1])
            start, end = bare.start(1), bare.start(1) + len(value)
            secret = _is_bare_secret(claim, value, name, link, end)
        else:
            continue
        if secret:
            taken = end
            yield Hit(start, end, claim.kind)


def _name_before(text: str, position: int) -> str:
    match = _NAME_START.search(text[max(0, position - _LONGEST_NAME) : position])
    return match[0] if match else ""


def _without_punctuation(value: str) -> str:
    """Keeps a final "!", which ends more passwords than it does sentences about them."""
    return value.rstrip(".,;:?)]}\\")


def _is_quoted_secret(claim: Claim, value: str, name: str, link: re.Match[str]) -> bool:
    # In `input("Password: ") + name("x")` the quote closes a string, and what follows it is code.
    if value != value.strip() or value.startswith((")", ",", ";", "]")):
        return False
    if link.re is _FOLLOWS and not name.startswith("--"):
        return claim.certain and is_opaque(value, 6) and is_secret(claim, value)
    return is_secret(claim, value)


def _is_bare_secret(claim: Claim, value: str, name: str, link: re.Match[str], end: int) -> bool:
    if not is_secret(claim, value) or _CODE.match(value[:_LONGEST_CODE]):
        return False
    assigned = link.re is _ASSIGNS
    if claim.kind == "pin":
        # "Pin 1234" and "pin to 1234" are as likely to be about a chip or a version.
        return (link.re is not _FOLLOWS and "to " not in link[0][-3:]) or name.upper().startswith("CV") or name == "PIN"
    if len(value) < 4 or _DESCRIPTION.fullmatch(value):
        return False
    if link.re is _FOLLOWS and not name.startswith("--"):
        return claim.certain and is_opaque(value, 6 if claim.kind == "password" else 16)
    if claim.kind != "password":
        return is_opaque(value, 6 if assigned and claim.certain else 10) or (claim.certain and _is_setting(name, link))
    if _PASSWORD_SIGN.search(value) or _is_setting(name, link):
        return True
    # A plain word counts only where it cannot be the start of a sentence or a variable's name.
    text = link.string
    if link[0] == "=":
        return not text.startswith((",", ")"), end)
    if assigned and link[0].strip() == ">":
        return text.startswith("</", end)
    return assigned and link[0].strip() == ":" and _LINE_END.match(text, end) is not None


def _is_setting(name: str, link: re.Match[str]) -> bool:
    return name.isupper() and link[0] == "="
