"""Reads the value that stands at a place in a text, and judges by its form whether it is a password or a PIN."""

import re
from typing import NamedTuple

from keepwell.store.redaction.names import POSTAL_CODE
from keepwell.store.redaction.vocabulary import LETTER, UNSPACED, any_of, languages_of, words

_QUOTED = re.compile(
    r"""[bru]?(?: "((?>(?:[^"\\\n]|\\.){0,4096}))" | '((?>(?:[^'\\\n]|\\.){0,4096}))' | `([^`\n]{1,256}+)`
      | \\"([^"\\\n]{0,4096}+)\\" | [“‘「『„«][ ]?([^“‘「『„«”’」』»\n]{1,256}?)[ ]?[”’」』“»]
      | \*\*([^\s*]{1,256}+)\*\*)""",
    re.VERBOSE,
)
# Ends where the next field of a query, connection string or argument list begins, and at CJK text.
_BARE = re.compile(rf"""["']?((?>(?:(?![&;,][\w ]{{1,32}}=|\\[nr]|</|\[REDACTED:)[^\s"'`{UNSPACED}])+))""")
_PASSWORD_SIGN = re.compile(r"\d|[@#$%^&*+=~]|[!?_]\w")
_DESCRIPTION = re.compile(
    r"""\d+\+?(?:-\d\d?)?(?:-[^\W\d]+(?:-[a-z]+)*)?(?<!\d{3})
      | \d+(?:%|x|st|nd|rd|th|fa|h|min|[ap]m|chars?|bits?)(?:-[a-z]+)? | (?:19|20)\d\d(?:-20\d\d.*)?
      | (?:sha|aes|md|base|utf|argon|pbkdf|rsa|oauth|wpa|fido|windows|win|ios|iphone)-?\d+(?:id|-[a-z]+)? | 1password
      | (?:office|microsoft)365
      | [a-z]+\(\d+
      | \d{4}-\d\d-\d\d | \d\d?[./]\d\d?[./]\d{2,4} | \d\d?:\d\d(?:[ap]m)? | v\d+(?:\.\d+)+
      | \w+://.* | ~?/[\w.-]+/.* | [a-z]:\\.* | [\w.+-]+@[a-z][\w-]*(?:\.[a-z]{2,})+
      | [$€£]\d[\d.,]*(?:/\w+)? | !(?:ref|sub|env|vault|secret)""",
    re.VERBOSE | re.IGNORECASE,
)
_EXPRESSION = re.compile(
    r"""[-+*/%|&!]{0,2}\$?[A-Za-z_][\w.]*+(?:[(\[<](?!\w*[^\w\s,.)\]>(\[=])|->|::|\?\.)
      | [A-Za-z_]++(?>(?:\.[A-Za-z_]\w*+)+)!?\Z""",
    re.VERBOSE,
)
_WORD = re.compile(rf"{LETTER}++(?:[._-]{LETTER}++){{0,7}}!?")
_UNIT = re.compile(rf"[ ]?{any_of('units')}")
LONGEST_JUDGED = 120

# India calls its postal codes PIN too, so the words around a code matter.
_CODE = re.compile(
    rf"""["'`“「*]{{0,2}}
        (?P<code>\d{{3}}[ -]\d{{3}} | \d{{4}}[ ]\d{{4}} | \d\d?(?:-\d\d?){{2,3}} | \d(?:[ ]\d){{3,7}} | \d{{3,8}}
          | (?P<lettered>(?=[A-Za-z-]{{0,9}}\d)
                         (?:[A-Z\d]{{5,10}}|[A-Z]-\d{{6}}|[A-Za-z\d]{{4,5}}(?:-[A-Za-z\d]{{4,5}}){{1,3}})))
        (?![^\W{UNSPACED}]|[.,:/-]\d|-\w|%|[ ]\d{{3}})""",
    re.VERBOSE,
)
_POSTAL_NAME = re.compile(r"pin[ _-]?(?:code|number)?", re.IGNORECASE)
_SETTING = re.compile(rf"{any_of('locks')}|(?P<address>{any_of('address')})")
_PLACE = re.compile(r"(?<![A-Za-z])[A-Z][a-z]{2,20}[ ]?[,(\n–-][ ]?(?i:pin(?:[ ]?code)?)[ :.-]{1,3}\Z")
_NEARBY = 80


class Hit(NamedTuple):
    """A hit is what a detector reports: where a secret is, and its kind."""

    start: int
    end: int
    kind: str


class Value(NamedTuple):
    start: int
    end: int
    text: str
    quoted: bool


def value_at(text: str, start: int) -> Value | None:
    """Returns the value that begins at `start`.

    An unquoted one is read only up to `LONGEST_JUDGED`, since a text without spaces may hold many names of secrets.
    """
    if quoted := _QUOTED.match(text, start):
        inside = quoted[quoted.lastindex or 0]
        # In `input("Password: ") + name("x")` the quote closes a string, and what follows it is code.
        if inside != inside.strip() or inside.startswith((")", ",", ";", "]")):
            return None
        return Value(*quoted.span(quoted.lastindex or 0), inside, quoted=True)
    bare = _BARE.match(text, start, start + LONGEST_JUDGED)
    if bare is None or bare[1].startswith(tuple("([{<")):
        return None
    word = _without_punctuation(bare[1])
    return Value(bare.start(1), bare.start(1) + len(word), word, quoted=False)


def end_of(text: str, value: Value) -> int:
    """Returns where a value that is a secret ends, however long it is."""
    bare = None if value.quoted else _BARE.match(text, value.start)
    return value.start + len(_without_punctuation(bare[0])) if bare else value.end


def _without_punctuation(word: str) -> str:
    """Keeps a final "!", which ends more passwords than it does sentences about them."""
    return word.rstrip(".,;:?)]}\\")


def is_expression(word: str) -> bool:
    return _EXPRESSION.match(word) is not None


def is_amount(text: str, end: int) -> bool:
    """Tells whether a unit follows the number that ends here."""
    return text[end - 1].isdigit() and _UNIT.match(text, end) is not None


def is_description(word: str) -> bool:
    """Tells whether the word is a length, an algorithm, a date, an address or the like."""
    return _DESCRIPTION.fullmatch(word.rstrip("!")) is not None


def has_password_form(word: str) -> bool:
    """Tells whether the word has a digit or a sign, as no ordinary word does."""
    if len(word) < 4 or is_description(word) or (is_expression(word) and not any(map(str.isdigit, word))):
        return False
    return _PASSWORD_SIGN.search(word) is not None


def is_unusual_word(word: str, name: str) -> bool:
    """Tells whether it is one word, and none that people say about passwords in English or the language of `name`."""
    if len(word) < 4 or not _WORD.fullmatch(word) or is_expression(word):
        return False
    return not is_ordinary(word.rstrip("!"), languages_of(name))


def is_ordinary(text: str, languages: tuple[str, ...]) -> bool:
    """Tells whether the text ends in a word that people say about passwords, as "case-sensitive" does."""
    found = words("ordinary", "grammar", "fillers", "links", "changes", languages=languages).finditer(text)
    return any(word.end() == len(text) for word in found)


def pin_at(text: str, start: int, name: str, question: str = "") -> Hit | None:
    """Returns the PIN that begins at `start`. `name` is what the text, or the `question` that it answers, calls it."""
    match = _CODE.match(text, start)
    if match is None or is_amount(text, match.end()):
        return None
    # A chip's pins have short numbers, and names such as GPIO17.
    if name.lower() == "pin" and (match["lettered"] or (name != "PIN" and len(match["code"]) < 4)):
        return None
    if _POSTAL_NAME.fullmatch(name) and POSTAL_CODE.fullmatch(match["code"]):
        before = question[-_NEARBY:] + text[max(0, start - _NEARBY) : start]
        if _is_in_address(before, text[match.end() : match.end() + _NEARBY]):
            return None
    return Hit(*match.span("code"), "pin")


def _is_in_address(before: str, after: str) -> bool:
    """Decides by the nearest word for a lock or an address: the last before the number, or else the first after."""
    earlier = list(_SETTING.finditer(before))
    nearest = earlier[-1] if earlier else _SETTING.search(after)
    return bool(nearest["address"] if nearest else _PLACE.search(before))
