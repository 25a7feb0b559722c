"""The settings that `keepwell up` reads without loading Django: logs, metrics, shutdown and downloads."""

from keepwell_platform.env import env_choice, env_int, env_str


def log_format() -> str:
    return env_choice("KEEPWELL_LOG_FORMAT", "text", choices=("text", "json"))


def log_level() -> str:
    """A log collector wants a line for each request, and a person at a terminal does not."""
    default = "info" if log_format() == "json" else "warning"
    return env_choice("KEEPWELL_LOG_LEVEL", default, choices=("debug", "info", "warning", "error", "critical")).upper()


def max_requests() -> int:
    return env_int("KEEPWELL_MAX_REQUESTS", 128, minimum=2, maximum=10_000)


def drain_seconds() -> int:
    return env_int("KEEPWELL_DRAIN_SECONDS", 0, minimum=0, maximum=600)


def stop_seconds() -> int:
    return env_int("KEEPWELL_STOP_SECONDS", 20, minimum=1, maximum=86_400)


def conda_channel() -> str:
    return env_str("KEEPWELL_CONDA_CHANNEL") or "conda-forge"


def metrics_host() -> str:
    return env_str("KEEPWELL_METRICS_HOST") or "127.0.0.1"


def metrics_port() -> int:
    """Returns 0 if no metrics are to be served."""
    return env_int("KEEPWELL_METRICS_PORT", 0, minimum=0, maximum=65_535)
