"""Formats log lines, as text or as JSON, so that they cannot carry users' text."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime
from types import TracebackType

from keepwell.core.tracing import current_trace

ExceptionInfo = tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]

# These loggers' messages are shown in full: they are ours, or mention only connections and schedules.
_TRUSTED_LOGGERS = ("keepwell", "celery.beat", "celery.worker.consumer", "kombu", "psycopg.pool", "uvicorn")
_WARNING_PLACE = re.compile(r".*?:\d+: \w+")


class TextFormatter(logging.Formatter):
    """Gives an exception's type and frames but not its message: drivers and validators quote their input."""

    def format(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value}" for name, value in _fields(record).items())
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}{fields}"
        return f"{line}\n{self.formatException(record.exc_info)}" if record.exc_info else line

    def formatException(self, ei: ExceptionInfo) -> str:  # noqa: N802
        kind, _, frames = ei
        if kind is None:
            return ""
        return "".join(traceback.format_tb(frames)) + f"{kind.__module__}.{kind.__qualname__}"


class JsonFormatter(TextFormatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def _message(record: logging.LogRecord) -> str:
    """Other libraries put paths, input and exceptions into their messages, so their placeholders stay unfilled."""
    if record.name.startswith(_TRUSTED_LOGGERS):
        return record.getMessage()
    if record.name == "py.warnings" and (place := _WARNING_PLACE.match(record.getMessage())):
        return place[0]
    return f"{record.msg if record.args else 'Message withheld'} ({record.filename}:{record.lineno})"


def _fields(record: logging.LogRecord) -> dict[str, object]:
    """Returns the ids of the current trace, and any fields that the caller passed as `extra={"fields": ...}`."""
    trace = current_trace()
    ids = {"request_id": trace.request_id, "workspace_id": trace.workspace_id, "operation_id": trace.operation_id}
    return getattr(record, "fields", {}) | {name: value for name, value in ids.items() if value}
