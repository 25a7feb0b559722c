"""Streams the objects of JSON and JSON Lines, each with its line: alone, in a list, or in pages of results."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import IO

from keepwell.core.decoding import Unreadable
from keepwell.lifecycle.importing import field_names
from keepwell.lifecycle.importing.options import ImportOptions
from keepwell.lifecycle.importing.records import ROW_CHARACTERS, TOO_LONG, Record, UnusableRow

_PAGE_LISTS = ("results", "memories")
_NESTED_LISTS = 4
_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_OBJECTS = re.compile(r"\[\s*[{\]]")


class _BadJson(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line = line
        self.cause = cause


class _Cursor:
    """Keeps more than a row's worth of text ahead, so that the standard decoder can read any one value whole."""

    def __init__(self, more: Callable[[int], str], line: int) -> None:
        self._more = more
        self.line = line
        self._text = ""
        self._at = 0
        self._ended = False
        self._after_return = False
        self._decoder = json.JSONDecoder(object_pairs_hook=self.members)
        self.characters_read = 0
        self.repeats = 0
        """How many objects so far gave a name twice."""

    def members(self, pairs: list[tuple[str, object]]) -> dict[str, object]:
        found = dict(pairs)
        if len(found) < len(pairs):
            self.repeats += 1
        return found

    def peek(self) -> str:
        """Skips white space, and returns the next character, or "" at the end."""
        while True:
            if not self._ended and len(self._text) - self._at <= ROW_CHARACTERS:
                piece = self._more(2 * ROW_CHARACTERS)
                self._text = self._text[self._at :] + piece
                self._at = 0
                self._ended = not piece
            elif (space := _SPACE.match(self._text, self._at)) and space[0]:
                self._move(space.end())
            else:
                return self._text[self._at : self._at + 1]

    def at_objects(self) -> bool:
        """Returns whether a list of objects, or an empty list, comes next."""
        return self.peek() == "[" and bool(_OBJECTS.match(self._text, self._at))

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        if found:
            self._move(self._at + 1)
        return found

    def require(self, mark: str) -> None:
        if not self.take(mark):
            raise self.bad_json(f"Expecting '{mark}'")

    def each(self, opening: str, closing: str) -> Iterator[None]:
        """Yields once for each item between the brackets. The caller reads the item."""
        self.require(opening)
        while not self.take(closing):
            yield
            if self.peek() != closing:
                self.require(",")

    def value(self) -> object:
        self.peek()
        try:
            value, end = self._decoder.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            unended = error.msg.startswith("Unterminated") and len(self._text) - self._at > ROW_CHARACTERS
            if unended or error.pos - self._at > ROW_CHARACTERS:
                raise _BadJson(self.line, TOO_LONG) from None
            self._move(error.pos)
            raise self.bad_json(error.msg.removesuffix(" at").removesuffix(" starting")) from None
        except (RecursionError, ValueError):
            raise _BadJson(self.line, "The JSON is nested too deeply, or has a number that is too long.") from None
        self._move(end)
        return value

    def bad_json(self, problem: str) -> _BadJson:
        return _BadJson(self.line, f"It is not valid JSON: {problem if self.peek() else 'it ends too soon'}.")

    def _move(self, to: int) -> None:
        passed = self._text[self._at : to]
        self.line += passed.count("\n") + passed.count("\r") - passed.count("\r\n")
        self.characters_read += len(passed)
        # Space that runs to the end of the buffer may stop between the two characters of a line break.
        if passed.startswith("\n") and self._after_return:
            self.line -= 1
        self._at = to
        self._after_return = passed.endswith("\r")


def read(text: IO[str], options: ImportOptions) -> Iterator[Record | UnusableRow]:
    try:
        yield from _values(_Cursor(text.read, 1), options)
    except _BadJson as error:
        yield UnusableRow(error.line, f"{error.cause} The rest of the file was not read.")


def read_lines(text: IO[str], options: ImportOptions) -> Iterator[Record | UnusableRow]:
    number = 0
    while first := text.readline(ROW_CHARACTERS):
        number += 1
        pieces = _line(text, first)
        try:
            yield from _values(_Cursor(lambda _size: next(pieces, ""), number), options)  # noqa: B023  (used up at once)
        except _BadJson as error:
            yield UnusableRow(number, error.cause)
        # Skip whatever is left of the line.
        for _ in pieces:
            pass


def _line(text: IO[str], piece: str) -> Iterator[str]:
    """Yields a line in pieces, since one line may be a whole page of results."""
    while piece and not piece.endswith(("\r", "\n")):
        yield piece
        piece = text.readline(ROW_CHARACTERS)
    yield piece.rstrip("\r\n")


def _values(cursor: _Cursor, options: ImportOptions) -> Iterator[Record | UnusableRow]:
    while cursor.peek():
        if cursor.peek() not in "[{":
            raise cursor.bad_json("Expecting an object")
        yield from _item(cursor, 0, options)
        cursor.take(",")


def _item(cursor: _Cursor, depth: int, options: ImportOptions) -> Iterator[Record | UnusableRow]:
    mark = cursor.peek()
    line = cursor.line
    if mark == "{":
        yield from _object(cursor, depth, options)
    elif mark == "[" and depth < _NESTED_LISTS and (not depth or cursor.at_objects()):
        for _ in cursor.each("[", "]"):
            yield from _item(cursor, depth + 1, options)
    else:
        cursor.value()
        yield UnusableRow(line, 'The row must be an object, such as {"text": "..."}.')


def _object(cursor: _Cursor, depth: int, options: ImportOptions) -> Iterator[Record | UnusableRow]:
    """Reads an object a member at a time, since it may prove to be a page of results of any size."""
    line = cursor.line
    start = cursor.characters_read
    repeats = cursor.repeats
    pairs: list[tuple[str, object]] = []
    is_page = False
    ownerless = False
    for _ in cursor.each("{", "}"):
        if cursor.peek() != '"':
            raise cursor.bad_json("Expecting a name in double quotes")
        name = str(cursor.value())
        cursor.require(":")
        holds_rows = name in _PAGE_LISTS and not any(earlier in ("text", "memory") for earlier, _ in pairs[:20])
        if holds_rows and depth < _NESTED_LISTS and cursor.at_objects():
            is_page = True
            owner = field_names.user_in(dict(pairs), options.columns)
            for row in _item(cursor, depth + 1, options):
                if isinstance(row, Record) and field_names.user_in(row.members, options.columns) is None:
                    row = replace(row, listed_user=row.listed_user or owner)
                    ownerless = ownerless or row.listed_user is None
                yield row
        elif is_page and cursor.peek() == "[":
            list_line = cursor.line
            values = 0
            for _ in cursor.each("[", "]"):
                if cursor.value() is not None:
                    values += 1
            if values:
                yield UnusableRow(
                    list_line, "A list beside the results, such as Mem0's relations, is not imported.", skipped=True
                )
        else:
            value = cursor.value()
            if cursor.characters_read - start <= ROW_CHARACTERS:
                pairs.append((name, value))
    members = cursor.members(pairs)
    late_user = field_names.user_in(members, options.columns) if ownerless else None
    if late_user and str(late_user) != options.user_id:
        raise Unreadable(
            f"The object at line {line} names a user after its list of rows. "
            "Move the user before the list, or give it as `user_id`."
        )
    if is_page:
        return
    if cursor.characters_read - start > ROW_CHARACTERS:
        yield UnusableRow(line, TOO_LONG)
    elif cursor.repeats > repeats:
        yield UnusableRow(line, "The row gives a name twice in one object.")
    else:
        yield Record(line, members)
