"""Runs work that uses the database or a model, away from the event loop."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from django.db import connection
from django.http import HttpRequest

from keepwell.core.http_errors import explained

P = ParamSpec("P")
T = TypeVar("T")

# A burst of calls waits here, where it cannot time out as it would in the pool's own queue.
_TURNS = CapacityLimiter(connection.settings_dict["OPTIONS"]["pool"]["max_size"])


async def in_thread(request: HttpRequest, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Raises only KeepwellError. The SDK would send on another's message, which may quote a memory."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        except Exception as error:
            raise explained(request, error) from None
        finally:
            connection.close()  # back to the pool

    return await to_thread.run_sync(run, limiter=_TURNS)
