"""How a process logs, counts and stops. `keepwell up` reads these too, so nothing here needs Django."""

import os

from keepwell_platform import given


def log_format() -> str:
    return given.choice("LOG_FORMAT", "text", among=("text", "json"))


def log_level() -> str:
    """A collector wants a line for each request, and a person at a terminal does not."""
    default = "info" if log_format() == "json" else "warning"
    return given.choice("LOG_LEVEL", default, among=("debug", "info", "warning", "error", "critical")).upper()


def max_requests() -> int:
    return given.whole("MAX_REQUESTS", 128, least=2, most=10_000)


def drain_seconds() -> int:
    return given.whole("DRAIN_SECONDS", 0, least=0, most=600)


def stop_seconds() -> int:
    return given.whole("STOP_SECONDS", 20, least=1, most=86_400)


def metrics_host() -> str:
    return os.environ.get("KEEPWELL_METRICS_HOST") or "127.0.0.1"


def metrics_port() -> int:
    """0 means none."""
    return given.whole("METRICS_PORT", 0, least=0, most=65_535)
