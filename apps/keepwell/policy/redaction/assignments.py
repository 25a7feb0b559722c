"""Secrets that a name introduces: `NAME=value` in configuration and code, and "my password is ..." in chat."""

import re
from collections.abc import Callable, Iterator

from keepwell.policy.redaction.hits import Hit
from keepwell.policy.redaction.names import Claim, claim_of, is_opaque, is_secret

_KEYWORD = re.compile(
    r"(?=[pstkcaп密パ비])"
    r"(?:pass|pwd?|pin|secret|security.code|token|key|credential|c(?:vv|vc|ontraseña)|authorization"
    r"|пароль|密码|密碼|パスワード|비밀번호)[a-z0-9_]{0,24}+",
    re.IGNORECASE,
)
_NAME_PART = re.compile(r"[\w.-]*")
# Words in front that change what a name means: an API key is secret, and a boarding pass is not.
_QUALIFIERS = (
    *("api ", "secret ", "access ", "private ", "client ", "auth ", "mot de "),
    *("boarding ", "day ", "week ", "weekly ", "monthly ", "annual ", "season ", "bus ", "rail ", "ski ", "first "),
)
_ASSIGNS = re.compile(r"""(?:\\?["']\]?|\*\*|`|: str)?[ \t]{0,24}(?::=|=>|=(?!=)|:(?!:)|：|>)(?:\*\* )?[ \t]{0,24}""")
_SAYS = re.compile(
    r"""(?:\ (?:for|to|on|of|at)(?:\ [\w@.'’-]{1,40}){1,4}?)?
        (?:\ (?:is|was|ist|es|est)|['’]s|\ to(?=\ )|(?=:))(?:\ (?:now|still|just|actually|set\ to))?[:,]?\s{1,2}
      | \ ?(?:是|为|為|は|는)[:：]?\ ?""",
    re.VERBOSE | re.IGNORECASE,
)
_FOLLOWS = re.compile(r"[ ](?![-=:])")
_QUOTED = re.compile(
    r"""[bru]?(?: "((?>(?:[^"\\\n]|\\.){0,4096}))" | '((?>(?:[^'\\\n]|\\.){0,4096}))' | `([^`\n]{1,256}+)`
      | \\"([^"\\\n]{0,4096}+)\\" | [“‘「]([^“‘「”’」\n]{1,256}+)[”’」] | \*\*([^\s*]{1,256}+)\*\*)""",
    re.VERBOSE,
)
# Ends where the next field of a query, connection string or argument list begins, and at CJK text.
_BARE = re.compile(
    r"""["']?((?>(?:(?![&;,][\w ]{1,32}=|\\[nr]|</|\[REDACTED:)[^\s"'`\u2e80-\ud7af\uff00-\uffef])+))""",
)
_EXPRESSION = re.compile(
    r"""[-+*/%|&!]{0,2}\$?[A-Za-z_][\w.]*+(?:[(\[<](?!\w*[^\w\s,.)\]>(\[=])|->|::|\?\.)
      | [A-Za-z_]++(?>(?:\.[A-Za-z_]\w*+)+)!?\Z""",
    re.VERBOSE,
)
_VARIABLE = re.compile(r"[A-Za-z]*+(?>(?:_[A-Za-z]++)+)|[A-Za-z_]*?(?i:pass|pwd?|key|token|secret)[A-Za-z_]*+")
_PASSWORD_SIGN = re.compile(r"\d|[@#$%^&*+=~]|[!?_]\w")
_DESCRIPTION = re.compile(
    r"\d+\+?(?:-\d\d?)?(?:-[a-z-]+)?(?<!\d{3})|(?:sha|aes|md|base|utf|argon|pbkdf|rsa|oauth|wpa)-?\d+(?:id|-[a-z]+)?"
    r"|\d+(?:%|x|st|nd|rd|th|fa)|\d{4}-\d\d-\d\d|\w+://.*|[$€£]\d[\d.,]*(?:/\w+)?|!(?:ref|sub|env|vault|secret)",
    re.IGNORECASE,
)
# What people say of a password, as against the password: endings of adjectives, then the common short words.
_REMARK = re.compile(
    r"""[a-z]*(?:ed|ing|ble|ly|ous|ful|less|ive|ent|ant|ic|al|ary|ory|ate|ure|est|ten|ken|len|own|where|proof)
      | weak|strong|short|long|wrong|right|good|fine|okay|safe|unsafe|easy|hard|simple|complex|unique|random|blank
      | gone|lost|correct|incorrect|valid|invalid|same|mine|yours|ours|this|that|what|here|there|below|above|back
      | ready|reset|stale|stuck|dead|solid|great|poor|silly|dumb|stupid|lame|crap|junk|trash|garbage|rubbish|toast
      | gibberish|nonsense|tricky|lengthy|funny|weird|common|obvious|similar|familiar|unclear|clear|plain|plaintext
      | better|worse|longer|shorter|stronger|weaker|safer|older|newer|easier|harder|enough|again|default|none|nothing
      | login|work|continue|proceed|access|enter|confirm|sign|share|anyone|someone|them|unlock|connect|match""",
    re.VERBOSE | re.IGNORECASE,
)
_OWNER = re.compile(r"\b(?:my|our|his|her|their|wi-?fi|admin|root) (?:[\w-]+ ){0,2}pass[a-z]+\Z", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.,;]?[ \t]{0,8}(?:[\r\n]|\Z)|[.,;] ")
_LINE_END = re.compile(r"[ \t]{0,8}(?:[\r\n]|\\n|\Z)")
_LONGEST_NAME = 48
_LONGEST_CODE = 120


def find_named_secrets(text: str, on_label: Callable[[], None]) -> Iterator[Hit]:
    """Calls `on_label` before it reads the value of each name, which is the slow part."""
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
        on_label()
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
    before = text[max(0, position - _LONGEST_NAME) : position]
    # Read backwards: searching for a pattern that ends here would try every start.
    part = _NAME_PART.match(before[::-1])
    start = len(before) - (part.end() if part else 0)
    if before[:start].lower().endswith(_QUALIFIERS):
        start = before.rfind(" ", 0, max(0, start - 4)) + 1
    return before[start:]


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
    assigned = link.re is _ASSIGNS
    setting = name.isupper() and link[0] == "="
    head = value[:_LONGEST_CODE]
    if head.startswith(tuple("([{<")) or (assigned and _is_code(head, setting=setting)):
        return False
    if not is_secret(claim, value):
        return False
    if claim.kind == "pin":
        # "Pin 1234" and "pin to 1234" are as likely to be about a chip or a version.
        return (link.re is not _FOLLOWS and "to " not in link[0][-3:]) or name.upper().startswith("CV") or name == "PIN"
    if len(value) < 4 or _DESCRIPTION.fullmatch(head):
        return False
    if link.re is _FOLLOWS and not name.startswith("--"):
        return claim.certain and is_opaque(value, 6 if claim.kind == "password" else 16)
    if claim.kind != "password":
        return is_opaque(value, 6 if assigned and claim.certain else 10) or (claim.certain and setting)
    return setting or _PASSWORD_SIGN.search(value) is not None or _is_plain_password(head, link, end)


def _is_plain_password(word: str, link: re.Match[str], end: int) -> bool:
    """A word without digits or signs counts only where it cannot begin a sentence or be a variable."""
    text, sign = link.string, link[0].strip()
    if link[0] == "=":
        return not text.startswith((",", ")"), end)
    if sign == ">":
        return text.startswith("</", end)
    if _REMARK.fullmatch(word.rstrip("!").rpartition("-")[2]):
        return False
    if link.re is _SAYS:
        owned = _OWNER.search(text[max(0, link.start() - _LONGEST_NAME) : link.start()])
        return bool(owned and not sign.endswith("to") and _SENTENCE_END.match(text, end))
    return (link.re is _FOLLOWS or sign == ":") and _LINE_END.match(text, end) is not None


def _is_code(value: str, *, setting: bool) -> bool:
    """In an environment file a bare word is the value itself; elsewhere it may be a variable."""
    return bool(_EXPRESSION.match(value) or (not setting and _VARIABLE.fullmatch(value)))
