"""Cuts text into a model's tokens, and frames them as its input."""

from pathlib import Path
from typing import NamedTuple

import tokenizers


class Framed(NamedTuple):
    """One input of the model, special tokens included."""

    ids: list[int]
    types: list[int]


class Tokenizer:
    def __init__(self, file: Path, *, lower_case: bool = False) -> None:
        self._lower_case = lower_case
        self._tokenizer = tokenizers.Tokenizer.from_file(str(file)).compile()
        self._templates = {1: self._template("a"), 2: self._template(("a", "a"))}

    def ids(self, text: str) -> list[int]:
        """Returns the tokens of the whole text, in which a literal "[SEP]" is not a special token."""
        text = text.lower() if self._lower_case else text
        # JSON can carry half of a surrogate pair, which the tokenizer refuses.
        text = text.encode(errors="replace").decode()
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        return list(encoding.ids)

    def special_tokens(self, *, parts: int) -> int:
        """Returns how many tokens the frame adds to an input, which has one part or a pair."""
        return len(self._templates[parts]) - parts

    def frame(self, *parts: list[int]) -> Framed:
        """Adds the model's special tokens around one text or a pair."""
        framed = Framed([], [])
        remaining = iter(parts)
        for special, kind in self._templates[len(parts)]:
            ids = next(remaining) if special is None else [special]
            framed.ids.extend(ids)
            framed.types.extend([kind] * len(ids))
        return framed

    def _template(self, sample: str | tuple[str, str]) -> list[tuple[int | None, int]]:
        """Returns the (id, type) of each special token, with None where a part goes.

        The tokenizer frames only text, and windows are cut from ids, so its framing is learnt from a sample.
        """
        words = self.ids("a")
        encoding = self._tokenizer.encode(sample, padding=None, truncation=None)
        pairs = zip(encoding.ids, encoding.type_ids, strict=True)
        return [(None if token == words[0] else token, kind) for token, kind in pairs if token not in words[1:]]
