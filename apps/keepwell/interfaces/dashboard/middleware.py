"""Sets the headers that let a page load only this server's files, and that keep it out of caches."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)


def guard_pages(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        # The API reference needs inline styles, and shows no tenant's data.
        if response.get("Content-Type", "").startswith("text/html") and request.path_info != "/docs":
            # The form for single sign-on redirects to the identity provider, which `form-action` would block.
            form_action = "" if request.path_info.startswith("/accounts/") else "; form-action 'self'"
            response["Content-Security-Policy"] = _POLICY + form_action
            response["Cache-Control"] = "no-store"
        return response

    return middleware
