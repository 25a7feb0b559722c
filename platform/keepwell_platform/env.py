"""Reads settings from environment variables. An error names the variable that is wrong."""

import os
from contextlib import suppress

from keepwell.core.errors import Invalid

_LARGEST_INT = 10**9
_TRUE_WORDS = ("true", "on", "ok", "y", "yes")


def env_str(name: str, default: str = "") -> str:
    """Returns the value as it is. Only an unset variable has the default, since an empty one can turn a feature off."""
    return os.environ.get(name, default)


def env_list(name: str, default: list[str]) -> list[str]:
    """Returns the items between the commas."""
    if name not in os.environ:
        return default
    return [item for item in env_str(name).split(",") if item]


def env_bool(name: str) -> bool:
    """Returns whether the value is a word for yes, or a whole number other than 0."""
    text = env_str(name).strip().lower()
    with suppress(ValueError):
        return int(text) != 0
    return text in _TRUE_WORDS


def env_choice(name: str, default: str, *, choices: tuple[str, ...]) -> str:
    chosen = _value_or_default(name, default).lower()
    if chosen not in choices:
        raise Invalid(f"{name} must be one of {', '.join(choices)}.")
    return chosen


def env_int(name: str, default: int, *, minimum: int = 1, maximum: int = _LARGEST_INT) -> int:
    text = _value_or_default(name, default)
    # Unlike int(), float() takes any number of digits.
    if not (text.isdecimal() and minimum <= float(text) <= maximum):
        raise Invalid(f"{name} must be a whole number from {minimum} to {maximum}.")
    return int(text)


def env_float(name: str, default: float, *, minimum: float = 0.001, maximum: float = 86_400) -> float:
    """The default range suits a timeout in seconds."""
    with suppress(ValueError):
        number = float(_value_or_default(name, default))
        if minimum <= number <= maximum:
            return number
    raise Invalid(f"{name} must be a number from {minimum} to {maximum}, with no unit.")


def _value_or_default(name: str, default: object) -> str:
    """An empty number or choice has its default."""
    return env_str(name).strip() or str(default)
