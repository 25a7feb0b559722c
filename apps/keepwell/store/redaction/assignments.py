"""Secrets in configuration, code and forms: `NAME=value`, `name: value` and `--name value`."""

import re

from keepwell.store.redaction.hits import Hit
from keepwell.store.redaction.mentions import Mention
from keepwell.store.redaction.names import is_opaque, is_secret
from keepwell.store.redaction.pins import pin_at
from keepwell.store.redaction.values import (
    Value,
    end_of,
    has_password_form,
    is_description,
    is_expression,
    is_unusual_word,
    value_at,
)

_ASSIGNS = re.compile(r"""(?:\\?["']\]?|\*\*|`|: str)?[ \t]{0,24}(?::=|=>|=(?!=)|:(?!:)|：|>)(?:\*\* )?[ \t]{0,24}""")
_FOLLOWS = re.compile(r"[ ](?![-=:])")
_VARIABLE = re.compile(r"[A-Za-z]*+(?>(?:_[A-Za-z]++)+)|[A-Za-z_]*?(?i:pass|pwd?|key|token|secret)[A-Za-z_]*+")
_LINE_END = re.compile(r"[ \t]{0,8}(?:[\r\n]|\\n|\Z)")


def link_after(text: str, mention: Mention) -> re.Match[str] | None:
    """Returns the match of the sign that assigns to the name, if there is one."""
    link = _ASSIGNS.match(text, mention.end)
    return link or (_FOLLOWS.match(text, mention.end) if mention.name.startswith("--") else None)


def assigned_secret(text: str, mention: Mention, link: re.Match[str]) -> Hit | None:
    if mention.secret_type.kind == "pin":
        return pin_at(text, link.end(), mention.name)
    value = value_at(text, link.end())
    if value and is_secret(mention.secret_type, value.text) and (value.quoted or _is_literal(value, mention, link)):
        return Hit(value.start, end_of(text, value), mention.secret_type.kind)
    return None


def _is_literal(value: Value, mention: Mention, link: re.Match[str]) -> bool:
    # In an environment file a bare word is the value itself; elsewhere it may be a variable.
    setting = mention.name.isupper() and link[0] == "="
    word = value.text
    secret_type = mention.secret_type
    if len(word) < 4 or is_expression(word) or (not setting and _VARIABLE.fullmatch(word)):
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
