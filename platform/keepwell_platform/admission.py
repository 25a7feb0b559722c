"""What every request passes on the event loop: it gets an id, is let in or refused, and is counted and logged."""

import json
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from keepwell.core import metrics
from keepwell.core.errors import Unavailable
from keepwell.core.http_errors import request_id
from keepwell.core.stopping import stopping
from keepwell.core.tracing import Trace, traced
from keepwell.interfaces.api.problems import problem

logger = logging.getLogger("keepwell.requests")

Application = Callable[[Any, Any, Any], Awaitable[None]]

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_PROBES = ("/healthz", "/readyz")
_UNANSWERED = 499  # nginx's status for a caller who left


class AdmissionMiddleware:
    def __init__(self, inside: Application) -> None:
        self._inside = inside
        self._in_flight = 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            await self._inside(scope, receive, send)
            return
        status = _UNANSWERED
        started = time.perf_counter()

        async def noting(message: Any) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        with traced(Trace(request_id=uuid4().hex, route=scope["path"] if scope["path"] in _PROBES else "")) as trace:
            try:
                await self._answer(scope, receive, noting)
            except Exception:
                status = 500
                raise
            finally:
                _record(scope["method"], trace.route, status, time.perf_counter() - started)

    async def _answer(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["path"] == "/healthz" and scope["method"] == "GET":
            # It takes no thread, so a process that is only busy is not taken for dead.
            await _send(HttpResponse(json.dumps({"status": "alive"}), content_type="application/json"), send)
        elif scope["path"] == "/readyz" and stopping.is_set():
            await _send(problem(HttpRequest(), Unavailable("This server is stopping.", code="stopping")), send)
        elif self._in_flight >= settings.MAX_REQUESTS:
            metrics.REQUESTS_REFUSED.inc()
            busy = Unavailable("The server has too many requests, and did not start this one.", code="overloaded")
            await _send(problem(HttpRequest(), busy), send)
        else:
            self._in_flight += 1
            try:
                with metrics.REQUESTS_IN_FLIGHT.track_inprogress():
                    await self._inside(scope, receive, send)
            finally:
                self._in_flight -= 1


async def _send(response: HttpResponse, send: Any) -> None:
    response["X-Request-Id"] = request_id(HttpRequest())
    response["Content-Length"] = len(response.content)
    response["Cache-Control"] = "no-store"
    headers = [(name.lower().encode(), value.encode()) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})


def _record(method: str, route: str, status: int, seconds: float) -> None:
    method = method if method in _METHODS else "other"
    route = route or "other"
    metrics.REQUEST_SECONDS.labels(method, route, status).observe(seconds)
    fields = {"method": method, "route": route, "status": status, "duration_ms": round(seconds * 1000, 1)}
    level = logging.DEBUG if route in _PROBES and status == 200 else logging.INFO
    logger.log(level, "Request", extra={"fields": fields})
