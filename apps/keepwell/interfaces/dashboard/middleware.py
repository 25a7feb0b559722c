"""Lets a page load and run only our own files, and keeps what it shows out of caches."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)


def guard_pages(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        # The API reference styles itself inline, and shows nothing of anyone's.
        if response.get("Content-Type", "").startswith("text/html") and request.path_info != "/docs":
            # The form for single sign-on ends at the provider.
            forms = "" if request.path_info.startswith("/accounts/") else "; form-action 'self'"
            response["Content-Security-Policy"] = _POLICY + forms
            response["Cache-Control"] = "no-store"
        return response

    return middleware
