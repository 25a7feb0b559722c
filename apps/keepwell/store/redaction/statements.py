"""Finds secrets that a sentence states: "my password will be ...", "... is my PIN", "mein Passwort ist ..."."""

import re
from collections.abc import Iterator
from itertools import islice

from keepwell.store.redaction import values
from keepwell.store.redaction.names import Mention, is_opaque, is_placeholder, is_secret
from keepwell.store.redaction.values import Hit
from keepwell.store.redaction.vocabulary import CLAUSE_END, LANGUAGES, LETTER, UNSPACED, any_of, languages_of, words

_SIGN = r"(?:[:：=→–—]|-?->|(?<=[ ])-(?=[ ]))"
_VERB = any_of("links", "fillers")
# A word counts as a link only if it stands alone, and so not at the start of "be4rcub".
_ALONE = rf"(?:(?<!{LETTER})|(?![^\s,:：{UNSPACED}]))"
_LINK = re.compile(
    rf"""(?:{any_of("links")}|{_SIGN}|(?P<into>{any_of("into")})){_ALONE}
         (?:[ ,、]{{0,2}}(?:{_VERB}|{_SIGN}){_ALONE}){{0,4}} (?:\.\.\.|[,、…])?\s{{0,4}}""",
    re.VERBOSE,
)
# What may stand between the name and the link: "will", "has been changed", "for the staging server".
_BETWEEN = re.compile(
    rf"""(?:[.!](?=[ ][Ii]t))? (?>(?:[ ,]{{0,2}}{any_of("links", "fillers", "changes")}){{0,4}})[ ,]{{0,2}}
       | [ ]?\([^()\n]{{1,40}}\)[ ]?
       | ,?[ ]{any_of("openers")}(?:(?!{any_of("breaks")}|[.!?;][ ]).)*""",
    re.VERBOSE,
)
_UNLINKED = re.compile(rf"[ ]{any_of('unlinked')}(?:[ ]{LETTER}[\w-]{{0,24}}+(?<!\d)){{0,2}}[ ]|[ ]|(?<=[{UNSPACED}])")
_VALUE_FIRST = re.compile(
    rf"""(?<![^\s(:{UNSPACED}])(?P<value>["“'`][^"“”'`\n]{{1,60}}+["”'`]|[^\s{UNSPACED}]{{3,60}}+)[ ]?
         (?:{any_of("fillers")}[ ]?){{0,2}} (?:(?P<link>{any_of("links")})|{any_of("as")}|[–—])[ ]?
         (?:{any_of("fillers")}[ ]?)? (?:(?P<owner>{any_of("owners")})[ ]?(?:[\w'’-]{{1,20}}[ ]?){{0,2}}?)?\Z""",
    re.VERBOSE,
)
_NAME_ENDS = re.compile(rf"[ ]?(?:{CLAUSE_END}|[(:–—-]|{any_of('links', 'fillers', 'openers', 'breaks', 'as')})")
_WORD_ENDS = re.compile(
    rf"""(?<=!) | [{UNSPACED}] | [ ](?!{any_of("refusals")}){any_of("breaks")}
       | [ ]{{0,8}}(?!\?)(?:{CLAUSE_END}|{any_of("fillers")}[.!]?(?:\n|\Z))""",
    re.VERBOSE,
)
_PHRASE = re.compile(rf"{LETTER}{{2,12}}+(?>(?:[ ](?!{any_of('breaks')}){LETTER}{{2,12}}+){{2,23}})")
_JOINED_WORDS = re.compile(r"(?:[A-Z][a-z]{2,}+){3}")
_CLAUSE_BEGINS = re.compile(r"(?:\A|[\n.,:!?])[ ]?\Z")
_REACH = 100
_MOST_LINKS = 4


def stated_secrets(text: str, mention: Mention) -> Iterator[Hit]:
    unlinked = _UNLINKED.match(text, mention.end)
    if unlinked and (hit := _unlinked_secret(text, unlinked.end(), mention)):
        yield hit
    for link in islice(_LINK.finditer(text, mention.end, mention.end + _REACH), _MOST_LINKS):
        if not _BETWEEN.fullmatch(text, mention.end, link.start()):
            continue
        if link["into"] and not _is_change(text, mention, link["into"]):
            continue
        # "I forgot my password, it's hell" says what it is like.
        plain = not link["into"] and not text.startswith((",", ".", "!"), mention.end)
        if hit := secret_at(text, link.end(), mention, plain=plain):
            yield hit
    if names_the_secret_itself(text, mention) and (hit := _secret_before(text, mention)):
        yield hit


def secret_at(text: str, start: int, mention: Mention, *, plain: bool, question: str = "") -> Hit | None:
    """Returns the secret that begins at `start`, if the value there can be what `mention` names.

    With `plain`, a word without digits or signs counts too, if it is all that is left of its clause.
    """
    secret_type = mention.secret_type
    if secret_type.kind == "pin":
        return values.pin_at(text, start, mention.name, question)
    if plain and (phrase := phrase_at(text, start, mention)):
        return phrase
    value = values.value_at(text, start)
    if value is None or not value.text or is_placeholder(value.text):
        return None
    if secret_type.kind != "password":
        secret = is_secret(secret_type, value.text) and is_opaque(value.text, 6 if value.quoted else 10)
    elif (values.has_password_form(value.text) or _JOINED_WORDS.match(value.text)) and " " not in value.text:
        amount = value.text.isdigit() and values.is_amount(text, value.end)
        secret = not amount and (secret_type.certain or len(value.text) >= 6)
    elif value.quoted:
        remark = " " not in value.text and values.is_ordinary(value.text, ("en",))
        secret = is_secret(secret_type, value.text) and not remark
    else:
        alone = plain and secret_type.certain and _WORD_ENDS.match(text, value.end) is not None
        secret = alone and values.is_unusual_word(value.text, mention.name)
    return Hit(value.start, values.end_of(text, value), secret_type.kind) if secret else None


def phrase_at(text: str, start: int, mention: Mention) -> Hit | None:
    """Returns the password at `start` that is a row of words with no grammatical ones, such as "is" or "for"."""
    phrase = _PHRASE.match(text, start) if mention.is_password else None
    if phrase is None or not _WORD_ENDS.match(text, phrase.end()):
        return None
    languages = languages_of(mention.name)
    is_remark = words("links", "openers", "owners", languages=languages).search(phrase[0]) is not None
    if not (is_remark or words("passphrase").search(mention.name)):
        # Remarks are far more common than such passwords, so this takes four words, and at most one of a remark's.
        row = phrase[0].split()
        grammar = words("grammar", "places", "breaks", languages=languages).search(phrase[0])
        is_remark = bool(grammar) or len(row) < 4 or sum(values.is_ordinary(word, languages) for word in row) > 1
    return None if is_remark else Hit(*phrase.span(), "password")


def names_the_secret_itself(text: str, mention: Mention) -> bool:
    """Tells whether the name is not part of a longer one, as it is in "my password manager" and "the PIN pad"."""
    return _NAME_ENDS.match(text, mention.end) is not None


def _unlinked_secret(text: str, start: int, mention: Mention) -> Hit | None:
    """With no link, as in "user ana password hunter2", only the value's form shows that it is one."""
    hit = secret_at(text, start, mention, plain=False)
    if hit is None or not (mention.secret_type.certain or hit.kind == "pin"):
        return None
    value = text[hit.start : hit.end]
    if hit.kind == "pin":
        # "Pin 2024 goals" is a verb, and "code 4821" as likely a product's.
        vague = mention.name in ("pin", "Pin") or words("code").fullmatch(mention.name)
        return None if vague and not _NAME_ENDS.match(text, hit.end) else hit
    if hit.kind == "password":
        return hit if len(value) >= 6 and (any(map(str.isdigit, value)) or text[start] == "'") else None
    return hit if len(value) >= 16 else None


def _is_change(text: str, mention: Mention, into: str) -> bool:
    """Tells whether "password to ..." is a change of password, and not where it was sent, by a verb in its language."""
    near = text[max(0, mention.start - 40) : mention.end + _REACH]
    spoken = tuple(one for one in LANGUAGES if words("into", languages=(one,)).fullmatch(into))
    return words("changes", languages=spoken).search(near) is not None


def _secret_before(text: str, mention: Mention) -> Hit | None:
    said = _VALUE_FIRST.search(text, max(0, mention.start - _REACH), mention.start)
    if said is None:
        return None
    start, end = said.span("value")
    hit = secret_at(text, start, mention, plain=False)
    # "Swordfish is my password", but not "the trouble is my password".
    owned = said["link"] and said["owner"] and _CLAUSE_BEGINS.search(text, max(0, start - 2), start)
    if hit is None and owned and mention.is_password and secret_at(said["value"], 0, mention, plain=True):
        return Hit(start, end, "password")
    return hit if hit and hit.end <= end else None
