"""Gives every request an id, which its reply, its error and its log lines carry."""

from collections.abc import Callable
from uuid import uuid4

from django.http import HttpRequest, HttpResponse

_REQUEST_ID = "keepwell.request_id"


def request_id(request: HttpRequest) -> str:
    return str(request.META.setdefault(_REQUEST_ID, uuid4().hex))


def identify_request(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["X-Request-Id"] = request_id(request)
        return response

    return middleware
