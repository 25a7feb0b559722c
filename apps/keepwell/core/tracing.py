"""Which request, workspace and operation the present work is for, so that its log lines can say so."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from uuid import UUID


@dataclass
class Trace:
    """Only ids and words of our own. The threads of one request share it, and fill it in as they learn."""

    request_id: str = ""
    workspace_id: UUID | None = None
    operation_id: UUID | None = None
    route: str = ""
    """The pattern: a path holds callers' ids."""


_current = ContextVar[Trace]("trace")


def current_trace() -> Trace:
    """Outside a request or an operation, a blank one that nobody reads."""
    return _current.get(None) or Trace()


@contextmanager
def traced(trace: Trace) -> Iterator[Trace]:
    token = _current.set(trace)
    try:
        yield trace
    finally:
        _current.reset(token)
