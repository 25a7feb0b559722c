"""Reads a KEEPWELL_* number or choice. An empty one has its default, and a wrong one is named."""

import os
from contextlib import suppress

from keepwell.core.errors import Invalid

_MOST = 10**9


def choice(name: str, default: str, *, among: tuple[str, ...]) -> str:
    chosen = _text(name, default).lower()
    if chosen not in among:
        raise Invalid(f"KEEPWELL_{name} must be one of {', '.join(among)}.")
    return chosen


def whole(name: str, default: int, *, least: int = 1, most: int = _MOST) -> int:
    text = _text(name, default)
    if not (text.isdecimal() and least <= float(text) <= most):
        raise Invalid(f"KEEPWELL_{name} must be a whole number from {least} to {most}.")
    return int(text)


def duration(name: str, default: float, *, least: float = 0.001, most: float = 86_400) -> float:
    with suppress(ValueError):
        if least <= (length := float(_text(name, default))) <= most:
            return length
    raise Invalid(f"KEEPWELL_{name} must be a number from {least} to {most}, with no unit.")


def _text(name: str, default: object) -> str:
    return os.environ.get(f"KEEPWELL_{name}", "").strip() or str(default)
