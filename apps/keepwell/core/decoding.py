"""Turns the bytes of a user's file into text. This is the only place that detects an encoding."""

import codecs
import re

from keepwell.core.errors import Unprocessable

SAMPLE_CHARACTERS = 200

# With more candidates, a few accents in English text are taken for a rarer code page.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_ENCODINGS = (*_UNICODE, "cp1252", "cp1251", "cp932", "gb18030", "cp949")
# A log's colour codes and DOS's end-of-file mark do not make a file binary.
_HARMLESS_CONTROLS = bytes.maketrans(b"\x1a\x1b", b"  ")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class Unreadable(Unprocessable):
    code = "unreadable_file"


def encoding_of(data: bytes, *, declared: str | None = None) -> str:
    """`declared` is an encoding that the file names for itself. It is one more candidate."""
    import chardet  # only here, so that commands which read no file start sooner

    seen = data.translate(_HARMLESS_CONTROLS)
    candidates = [*_ENCODINGS, declared] if declared else _ENCODINGS
    try:
        found = chardet.detect(
            seen,
            include_encodings=candidates,
            max_bytes=len(seen) + 1,
            compat_names=False,
            prefer_superset=not data.isascii(),  # a page that says ISO-8859-1 means Windows-1252
        )
    except ValueError:
        raise Unreadable("The file declares an encoding that is not known; name its real one in `encoding`.") from None
    if not found["encoding"]:
        raise Unreadable(
            "The file is binary, in a format that is not supported. If it is text, name its encoding in `encoding`.",
            code="unknown_format",
        )
    return found["encoding"]


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Returns the text, and the encoding that gave it."""
    encoding = encoding or encoding_of(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff").removesuffix("\x1a"), codecs.lookup(encoding).name
    except (UnicodeError, LookupError):
        raise not_text_in(encoding) from None


def not_text_in(encoding: str) -> Unreadable:
    return Unreadable(f"The file is not text in {encoding}; save it as UTF-8, or name its own encoding in `encoding`.")


def sample_of(text: str) -> str | None:
    """Returns the first line that is not ASCII, by which a person can tell whether the encoding was right."""
    found = _NOT_ASCII.search(text)
    if not found:
        return None
    start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - SAMPLE_CHARACTERS // 2)
    return text[start : start + SAMPLE_CHARACTERS].partition("\n")[0]
