"""Gives every request an id, which its reply, its error and its log lines carry."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from keepwell.core.faults import request_id


def identify_request(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["X-Request-Id"] = request_id(request)
        return response

    return middleware
