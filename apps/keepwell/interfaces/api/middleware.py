"""Gives every request an id, which its reply, its error and its log lines carry, and notes its route."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from keepwell.core.http_errors import request_id
from keepwell.core.tracing import current_trace


def identify_request(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["X-Request-Id"] = request_id(request)
        trace = current_trace()
        if request.resolver_match and not trace.route:
            trace.route = f"/{request.resolver_match.route}"
        return response

    return middleware
