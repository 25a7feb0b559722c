"""Divides a conversation into the parts that one request can carry."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from semantic_text_splitter import TextSplitter

from keepwell.language.marking.blocks import own_words
from keepwell.writing.extraction.facts import Turn

CONTEXT_PIECES = 3
CONTEXT_BYTES = 400  # of each
_FRAME_BYTES = 48  # the JSON around a piece
_SMALLEST_PIECE = 200
_OVERLAP = 8  # one eighth of a piece is repeated in the next, for a statement that straddles a cut


@dataclass(frozen=True)
class Piece:
    """A turn, or a part of a long one."""

    index: int
    turn: Turn
    text: str

    @property
    def size(self) -> int:
        return _bytes(self.text) + _bytes(self.turn.speaker) + _FRAME_BYTES


@dataclass(frozen=True)
class Window:
    earlier: tuple[Piece, ...]
    pieces: tuple[Piece, ...]
    """The model cites these by their position, counting from 1."""

    def before(self, position: int) -> tuple[Piece, ...]:
        return (*self.earlier, *self.pieces[:position])[-CONTEXT_PIECES:]

    def smaller(self) -> "list[Window]":
        """Returns the same text in several windows, or none if this is as small as a window gets."""
        pieces = self.pieces
        if len(pieces) == 1:
            size = _bytes(pieces[0].text)
            if size > 2 * _SMALLEST_PIECE:
                pieces = tuple(replace(pieces[0], text=text) for text in _split(pieces[0].text, size // 2))
        if len(pieces) < 2:
            return []
        half = len(pieces) // 2
        # Context takes room too, so less of it comes along.
        return [Window(self.earlier[-1:], pieces[:half]), Window(_context([pieces[half - 1]]), pieces[half:])]


def windows(turns: Sequence[Turn], size: int) -> Iterator[Window]:
    earlier: list[Piece] = []
    pieces: list[Piece] = []
    used = 0
    for piece in _pieces(turns, size - _FRAME_BYTES):
        if pieces and (used + piece.size > size or not piece.turn.fresh):
            yield Window(_context(earlier), tuple(pieces))
            earlier = [*earlier[-CONTEXT_PIECES:], *pieces]
            pieces = []
            used = 0
        if piece.turn.fresh:
            pieces.append(piece)
            used += piece.size
        else:
            earlier.append(piece)
    if pieces:
        yield Window(_context(earlier), tuple(pieces))


def _pieces(turns: Sequence[Turn], size: int) -> Iterator[Piece]:
    for index, turn in enumerate(turns):
        said = turn.text if turn.role == "tool" else re.sub(r"\n{3,}", "\n\n", own_words(turn.text))
        if turn.role != "system" and said.strip():
            yield from (Piece(index, turn, text) for text in _split(said, size))


def _split(text: str, size: int) -> list[str]:
    if _bytes(text) <= size:
        return [text]
    # The splitter counts characters, so a script of wide ones gets fewer.
    characters = size * len(text) // _bytes(text)
    chunks = TextSplitter(characters, overlap=characters // _OVERLAP).chunks(text)
    return [part for chunk in chunks for part in _split(chunk, size)]


def _context(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """Returns the ends of the last few pieces, since the end of a turn is what the next turn answers."""
    return tuple(
        replace(piece, text=piece.text.encode()[-CONTEXT_BYTES:].decode(errors="ignore"))
        for piece in pieces[-CONTEXT_PIECES:]
    )


def _bytes(text: str) -> int:
    return len(text.encode())
