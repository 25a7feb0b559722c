"""What an expectation looks for in a text."""

import re
import unicodedata
from typing import Annotated, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from keepwell.core import limits
from keepwell.core.shapes import Shape

MOST = 200
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
# Code points from here on are treated as scripts that put no space between words.
_UNSPACED = "\u0e00"

T = TypeVar("T")
Several = Annotated[
    list[T], BeforeValidator(lambda one: one if isinstance(one, list) else [one]), Field(min_length=1, max_length=MOST)
]
Phrase = Annotated[str, Field(pattern=r"\S", max_length=limits.MEMORY_CHARACTERS)]


class Pattern(Shape):
    """A condition that a single text must meet. A bare phrase stands for `{all: [phrase]}`."""

    all: Several[Phrase] = []
    any: Several[Phrase] = []
    without: Several[Phrase] = []

    @model_validator(mode="before")
    @classmethod
    def _from_a_phrase(cls, data: object) -> object:
        return {"all": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _looks_for_something(self) -> Self:
        if not self.all and not self.any:
            raise ValueError("needs `all` or `any`")
        return self

    def matches(self, text: str) -> bool:
        text = _normalised(text)
        return (
            all(_contains(text, phrase) for phrase in self.all)
            and (not self.any or any(_contains(text, phrase) for phrase in self.any))
            and not any(_contains(text, phrase) for phrase in self.without)
        )

    def __str__(self) -> str:
        wanted = [*map(quoted, self.all), " or ".join(map(quoted, self.any))]
        return " with ".join(filter(None, wanted)) + "".join(f" without {quoted(one)}" for one in self.without)


def quoted(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= 120 else f'"{line[:119]}…"'


def _normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_QUOTES).casefold().split())


def _contains(text: str, phrase: str) -> bool:
    """Returns whether the phrase occurs in the text, at the start of a word.

    "cat" is in "cats" but not in "location". A number must also end, so "12" is not in "120".
    """
    phrase = _normalised(phrase)
    start = rf"(?<![^\W_{_UNSPACED}-\U0010ffff])" if phrase[:1].isalnum() and phrase < _UNSPACED else ""
    end = r"(?!\d)" if phrase[-1:].isdigit() else ""
    return re.search(start + re.escape(phrase) + end, text) is not None
