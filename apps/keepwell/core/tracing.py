"""Which request, workspace and operation the present work is for, so that its log lines can say so."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from uuid import UUID


@dataclass
class Trace:
    """Holds our own ids and no caller's text. The threads of one request share it, and each fills in what it knows."""

    request_id: str = ""
    workspace_id: UUID | None = None
    operation_id: UUID | None = None
    route: str = ""
    """The route's pattern, and not the path, which holds callers' ids."""


_current = ContextVar[Trace]("trace")


def current_trace() -> Trace:
    """Outside a request or an operation, this is a blank trace that nobody reads."""
    return _current.get(None) or Trace()


@contextmanager
def traced(trace: Trace) -> Iterator[Trace]:
    token = _current.set(trace)
    try:
        yield trace
    finally:
        _current.reset(token)
