"""Prepares text for PostgreSQL's stemmer, the same way for passages and queries."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

from keepwell.core.sql import Sql, sql

LANGUAGE = "english"

# Scripts written without spaces between words: kana, Han and Hangul.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
# PostgreSQL would keep "red/green" whole as a path, and drop "<b>" as a tag.
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~\u2010-\u205e\u3000-\u3004\u3008-\u303f]")


def passage_words(text: str) -> list[str]:
    """Returns the words to index.

    In unspaced scripts those are all pairs of characters, and single ones too. // The single characters let a word of
    one character be found.
    """
    return _UNSPACED.sub(lambda run: " ".join(["", *run[0], *_bigrams(run[0]), ""]), _plain(text)).split()


def query_words(text: str) -> list[str]:
    return _UNSPACED.sub(lambda run: " ".join(["", *(_bigrams(run[0]) or [run[0]]), ""]), _plain(text)).split()


def query_lexemes(text: str) -> Sql:
    return sql(f"to_tsvector('{LANGUAGE}', %s)", " ".join(query_words(text)))


def matching(lexemes: Iterable[str], operator: Literal["&", "|"], *, as_prefixes: bool = False) -> Sql:
    quoted = ("'" + lexeme.replace("\\", "\\\\").replace("'", "''") + "'" for lexeme in lexemes)
    suffix = ":*" if as_prefixes else ""
    return sql("%s::tsquery", operator.join(one + suffix for one in quoted))


def _plain(text: str) -> str:
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _PUNCTUATION.sub(" ", unicodedata.normalize("NFC", unaccented))


def _bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]
