"""Sessions, CSRF checks and messages for pages. Interfaces that take a key never see a cookie."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.csrf import CsrfViewMiddleware
from django.shortcuts import render
from django_htmx.middleware import HtmxMiddleware
from requests import RequestException

from keepwell.core import limits
from keepwell.core.errors import KeepwellError, TooLarge, Unavailable
from keepwell.core.http_requests import require_length_within

_NOT_PAGES = ("/v1/", "/mem0/", "/mcp/", "/stripe/", "/healthz", "/readyz")


class PagesMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._bare = get_response
        innermost: Any = HtmxMiddleware(get_response)
        self._csrf = CsrfViewMiddleware(AuthenticationMiddleware(MessageMiddleware(innermost)))
        self._page: Any = SessionMiddleware(self._csrf)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(_NOT_PAGES):
            return self._bare(request)
        # What `build_absolute_uri` starts from. A link in an e-mail must not depend on a Host header.
        vars(request)["_current_scheme_host"] = settings.PUBLIC_URL
        response: HttpResponse = self._page(request)
        return response

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        if request.path_info.startswith(_NOT_PAGES):
            return None
        # The CSRF check would write a stranger's upload to disk, whatever its size.
        if not getattr(view[0], "csrf_exempt", False):
            try:
                require_length_within(request, limits.FORM_BYTES)
            except TooLarge as error:
                return _problem(request, error)
        return self._csrf.process_view(request, *view)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not request.path_info.startswith("/accounts/"):
            return None
        if isinstance(error, RequestException):
            error = Unavailable("The single sign-on provider does not answer as it should; try again later.")
        return _problem(request, error) if isinstance(error, KeepwellError) else None


def _problem(request: HttpRequest, error: KeepwellError) -> HttpResponse:
    return render(request, "accounts/problem.html", {"detail": error.detail}, status=error.status)
