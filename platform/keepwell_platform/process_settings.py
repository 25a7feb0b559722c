"""How a process logs, counts and stops. `keepwell up` reads these too, so nothing here needs Django."""

import os

from keepwell.core.errors import Invalid


def log_format() -> str:
    return _choice("LOG_FORMAT", "text", among=("text", "json"))


def log_level() -> str:
    """A collector wants a line for each request, and a person at a terminal does not."""
    default = "info" if log_format() == "json" else "warning"
    return _choice("LOG_LEVEL", default, among=("debug", "info", "warning", "error", "critical")).upper()


def max_requests() -> int:
    return _number("MAX_REQUESTS", 128, least=2, most=10_000)


def drain_seconds() -> int:
    return _number("DRAIN_SECONDS", 0, least=0, most=600)


def stop_seconds() -> int:
    return _number("STOP_SECONDS", 20, least=1, most=86_400)


def metrics_host() -> str:
    return os.environ.get("KEEPWELL_METRICS_HOST") or "127.0.0.1"


def metrics_port() -> int:
    """0 means none."""
    return _number("METRICS_PORT", 0, least=0, most=65_535)


def _choice(name: str, default: str, *, among: tuple[str, ...]) -> str:
    chosen = (os.environ.get(f"KEEPWELL_{name}") or default).lower()
    if chosen not in among:
        raise Invalid(f"KEEPWELL_{name} must be one of {', '.join(among)}.")
    return chosen


def _number(name: str, default: int, *, least: int, most: int) -> int:
    given = os.environ.get(f"KEEPWELL_{name}") or str(default)
    if not (given.isdecimal() and least <= float(given) <= most):
        raise Invalid(f"KEEPWELL_{name} must be a whole number from {least} to {most}.")
    return int(given)
