"""Finds passwords by their form alone, in text that is about a password."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from keepwell.store.redaction.names import is_opaque, is_placeholder
from keepwell.store.redaction.values import Hit, end_of, has_password_form, value_at
from keepwell.store.redaction.vocabulary import LETTER, UNSPACED, any_of

# A "!" ends a sentence only after an ordinary word, since it also ends many passwords.
_SENTENCE_END = re.compile(rf"[\n。！？]|[.?](?=\s)|(?<!\S){LETTER}++!(?=\s)")
# A longer sentence is more likely a log or code.
_LONGEST_SENTENCE = 400
_WORD_START = re.compile(rf"(?<![^\s{UNSPACED}])\(?(?=[^\s({UNSPACED}])")
# Letters beside a digit or a sign. Names such as prod-db-2 have none, and files and code are ruled out.
_MIXED = re.compile(rf"{LETTER}{{2}}[!_.]?\d|\d{LETTER}{{2}}|{LETTER}\d*[@#$%&*]\w")
_FILE_OR_CODE = re.compile(r"[=/:(\[<]|\.[a-z]{2,4}\Z")
_SIGNED = re.compile(r"(?=.*\d).*[!@#$%^&*]")
_LABELLED = re.compile(rf"{any_of('other')}(?:[ ]?{any_of('number', 'links')}){{0,3}}[ :：#]{{0,3}}\Z")
_PRODUCT_BEFORE = re.compile(rf"{any_of('places', 'owners')}[ ]\Z")
_PRODUCT_AFTER = re.compile(rf"[ ]{any_of('password', 'login', 'other')}")
_CHANGE = re.compile(rf"{any_of('from')}[ ](\S{{6,60}}+)[ ]{any_of('into')}[ ](\S{{6,60}}+)")
_LOGIN = re.compile(
    rf"{any_of('login')}(?:[ ]{LETTER}{{1,20}}+){{0,4}}?:?[ ](?:[\w.@+-]{{2,64}}+(?:[ ]/[ ]|:)|\w{{2,64}}+/)(?=[^\s/])"
)
_NEARBY = 40


def find_passwords_near(text: str, positions: Sequence[int]) -> Iterator[Hit]:
    """Reads each sentence that holds one of the `positions`, and more strictly the sentence after it."""
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text), len(text)] if positions else []
    about = {bisect_right(ends, position) for position in positions}
    for number in about | {number + 1 for number in about}:
        if ends[number] - ends[number - 1] <= _LONGEST_SENTENCE:
            yield from find_passwords(text, ends[number - 1], ends[number], strict=number not in about)


def find_passwords(text: str, start: int, end: int, *, strict: bool) -> Iterator[Hit]:
    """Yields the words that have a password's form. With `strict` they need a digit and a sign, as "Otter#31" has."""
    changes = (change for change in _CHANGE.finditer(text, start, end) if all(map(has_password_form, change.groups())))
    changed = {change.start(group) for change in changes for group in (1, 2)}
    for word in _WORD_START.finditer(text, start, end):
        value = value_at(text, word.end())
        if value is None or not _may_be_password(value.text) or is_labelled(text, word.start()):
            continue
        before = _PRODUCT_BEFORE.search(text, max(0, word.start() - _NEARBY), word.start())
        # A product or an account, as in "on Windows11!" and "my Office365 password", has no sign inside it.
        is_product = word.start() not in changed and (before or _PRODUCT_AFTER.match(text, value.end))
        if not (strict or is_product) or _SIGNED.match(value.text.rstrip("!") if is_product else value.text):
            yield Hit(value.start, end_of(text, value), "password")


def find_logins(text: str) -> Iterator[Hit]:
    """Finds the password in phrases such as "log in with ana / hunter2"."""
    for login in _LOGIN.finditer(text):
        value = value_at(text, login.end())
        if value and has_password_form(value.text) and is_opaque(value.text, 6) and not is_placeholder(value.text):
            yield Hit(value.start, end_of(text, value), "password")


def is_labelled(text: str, position: int) -> bool:
    """Tells whether the words before `position` call what follows something else, such as an order or a user name."""
    return _LABELLED.search(text, max(0, position - _NEARBY), position) is not None


def _may_be_password(word: str) -> bool:
    # A longer word is more likely a hash or an id.
    if not 6 <= len(word) <= 30 or " " in word or is_placeholder(word) or _FILE_OR_CODE.search(word):
        return False
    return has_password_form(word) and _MIXED.search(word) is not None
