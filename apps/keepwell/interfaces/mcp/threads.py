"""Runs work that uses the database or a model, away from the event loop."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from django.db import connection
from django.http import HttpRequest

from keepwell.core.http_errors import explained

P = ParamSpec("P")
T = TypeVar("T")

# At most one thread runs for each pooled connection. Further calls wait here, since the pool's queue would time out.
_THREAD_LIMIT = CapacityLimiter(connection.settings_dict["OPTIONS"]["pool"]["max_size"])


async def in_thread(request: HttpRequest, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Raises only KeepwellError. The SDK would pass on any other exception's message, which may quote a memory."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        except Exception as error:
            raise explained(request, error) from None
        finally:
            connection.close()  # This returns it to the pool.

    return await to_thread.run_sync(run, limiter=_THREAD_LIMIT)
