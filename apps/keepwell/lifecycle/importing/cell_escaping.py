"""Keeps a spreadsheet from running or respelling a cell, with apostrophes that can be taken off again exactly."""

import re

_FORMULA = r"""'*[ "]*[=+\-@＝＋－＠]"""
# Leading zeros, long numbers, exponents and bare dates do not survive a spreadsheet.
_RESPELT = r"'*(?:\s|(?:0\d+|\d{12,}|\d+[eE]\+?\d+|\d+[-/]\d+)\Z)"
# A spreadsheet that expects semicolons or tabs starts a new cell at each, and at a line break, in spite of quotes.
_PLACES = rf"(?:(?<=[;\t\r\n])|\A){{0}}(?={_FORMULA})"
_UNGUARDED = re.compile(_PLACES.format("") + rf"|\A(?={_RESPELT})")
_GUARDED = re.compile(_PLACES.format("'") + rf"|\A'(?={_RESPELT})")


def guarded(cell: str) -> str:
    return _UNGUARDED.sub("'", cell)


def unguarded(cell: str) -> str:
    return _GUARDED.sub("", cell)
