"""ASGI middleware that gives each request an id, refuses it if the server is overloaded, and counts and logs it."""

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
from keepwell.core.queues import stopping
from keepwell.core.tracing import Trace, traced
from keepwell.interfaces.api.problems import problem

logger = logging.getLogger("keepwell.requests")

Application = Callable[[Any, Any, Any], Awaitable[None]]

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_PROBES = ("/healthz", "/readyz")
_CLIENT_CLOSED = 499  # nginx's status for a client that disconnected before the reply


class AdmissionMiddleware:
    def __init__(self, app: Application) -> None:
        self._app = app
        self._in_flight = 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status = _CLIENT_CLOSED
        started = time.perf_counter()

        async def send_and_record_status(message: Any) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        route = scope["path"] if scope["path"] in _PROBES else ""
        with traced(Trace(request_id=uuid4().hex, route=route)) as trace:
            try:
                await self._answer(scope, receive, send_and_record_status)
            except Exception:
                status = 500
                raise
            finally:
                _record(scope["method"], trace.route, status, time.perf_counter() - started)

    async def _answer(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["path"] == "/healthz" and scope["method"] == "GET":
            # This reply needs no thread, so a process that is only busy is not taken for dead.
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
                    await self._app(scope, receive, send)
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
