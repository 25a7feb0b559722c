"""Reads the value that stands at a place in a text, and judges it by its form."""

import re
from dataclasses import dataclass

from keepwell.store.redaction.vocabulary import LANGUAGES, LETTER, UNSPACED, any_of, words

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
      | \d+(?:%|x|st|nd|rd|th|fa|h|min|[ap]m)(?:-[a-z]+)? | (?:19|20)\d\d(?:-20\d\d.*)?
      | (?:sha|aes|md|base|utf|argon|pbkdf|rsa|oauth|wpa|fido|windows|win|ios|iphone)-?\d+(?:id|-[a-z]+)? | 1password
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


@dataclass(frozen=True)
class Value:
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
    spoken = [one for one in LANGUAGES if one == "en" or words("password", languages=(one,)).search(name)]
    return not is_ordinary(word.rstrip("!"), tuple(spoken))


def is_ordinary(text: str, languages: tuple[str, ...]) -> bool:
    """Tells whether the text ends in a word that people say about passwords, as "case-sensitive" does."""
    found = words("ordinary", "fillers", "links", "changes", languages=languages).finditer(text)
    return any(word.end() == len(text) for word in found)
