"""Keeps a spreadsheet from running or reformatting a cell, with apostrophes that can be taken off again exactly."""

import re

_FORMULA = r"""'*[ "]*[=+\-@＝＋－＠]"""
# Leading zeros, long numbers, exponents and bare dates do not survive a spreadsheet.
_REFORMATTED = r"'*(?:\s|(?:0\d+|\d{12,}|\d+[eE]\+?\d+|\d+[-/]\d+)\Z)"
# A spreadsheet that expects semicolons or tabs starts a new cell at each, and at a line break, in spite of quotes.
_CELL_STARTS = rf"(?:(?<=[;\t\r\n])|\A){{0}}(?={_FORMULA})"
_NEEDS_ESCAPE = re.compile(_CELL_STARTS.format("") + rf"|\A(?={_REFORMATTED})")
_ESCAPE = re.compile(_CELL_STARTS.format("'") + rf"|\A'(?={_REFORMATTED})")


def escape(cell: str) -> str:
    return _NEEDS_ESCAPE.sub("'", cell)


def unescape(cell: str) -> str:
    return _ESCAPE.sub("", cell)
