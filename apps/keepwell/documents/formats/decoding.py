"""From bytes to characters."""

import re
from contextlib import suppress

from keepwell.documents.formats.terms import Unreadable

_CONTROLS = re.compile("[\x00-\x08\x0e-\x19]")
_WESTERN = "cp1252"


def decoded(data: bytes, encoding: str | None, *, html: bool) -> tuple[str, str]:
    """The text, and the encoding that gave it."""
    encoding = encoding or _encoding_of(data, html=html)
    try:
        text = data.decode(encoding)
    except (UnicodeError, LookupError):
        raise Unreadable(f"The file is not text in {encoding}; name its own in `encoding`.") from None
    if _is_binary(text):
        raise _binary()
    return text.removeprefix("\ufeff").removesuffix("\x1a").replace("\x00", ""), encoding


def _encoding_of(data: bytes, *, html: bool) -> str:
    with suppress(UnicodeError):
        if not _is_binary(data.decode()):
            return "utf_8"
    from charset_normalizer import from_bytes

    guesses = from_bytes(data, preemptive_behaviour=html)
    best = guesses.best()
    if best is None:
        raise _binary()
    # A few accents fit many code pages equally well, and this one is by far the commonest.
    tied = [guess for guess in guesses if guess.chaos <= best.chaos and guess.coherence >= best.coherence - 0.2]
    western = any(_WESTERN in guess.could_be_from_charset for guess in tied)
    return _WESTERN if western and len(guesses) > 1 and not best.bom else best.encoding


def _is_binary(text: str) -> bool:
    """Exports leave a stray control character in text too."""
    return _CONTROLS.subn("", text)[1] > len(text) / 20


def _binary() -> Unreadable:
    return Unreadable(
        "The file's format is not supported: it is binary, and neither a PDF nor a DOCX. "
        "If it is text, name its encoding in `encoding`.",
        code="unknown_format",
    )
