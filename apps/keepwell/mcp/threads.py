"""Runs work that uses the database or a model, away from the event loop."""

import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from anyio import to_thread
from django.db import InterfaceError, OperationalError, connection

from keepwell.core.errors import KeepwellError, Unavailable

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread(request_id: str, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Raises only KeepwellError. The SDK would send and log another's message, which may quote a memory."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        except KeepwellError:
            raise
        except (OperationalError, InterfaceError):
            logger.exception("Request %s could not use the database", request_id)
            raise Unavailable("The database cannot serve just now; try again.") from None
        except Exception:
            logger.exception("Request %s failed", request_id)
            raise KeepwellError(f"Something went wrong on our side; the server's log has {request_id}.") from None
        finally:
            connection.close()  # back to the pool

    return await to_thread.run_sync(run)
