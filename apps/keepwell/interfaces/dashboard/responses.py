"""Converts a handler's reply to an HTTP response: a fragment for htmx, and a whole page for any other request."""

from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh, reswap, retarget

from keepwell.core.errors import KeepwellError
from keepwell.core.http_errors import headers_for
from keepwell.interfaces.dashboard.forms import OWN_FIELDS
from keepwell.interfaces.dashboard.replies import ConfirmationRequired, Dialog, Done, Fragment, Render, Reply
from keepwell.interfaces.dashboard.visits import Visit


def response(visit: Visit, reply: Reply) -> HttpResponseBase:
    if isinstance(reply, Done):
        return _redirect(visit, reply)
    if not isinstance(reply, Render):
        return reply
    request = visit.request
    template = f"dashboard/{reply.template}"
    context = {"visit": visit, **reply.context}
    if isinstance(reply, Fragment | Dialog) and not _is_htmx(request):
        return render(request, "dashboard/piece.html", context | {"piece": template})
    rendered = render(request, template, context)
    return _swap_into("#dialog", rendered) if isinstance(reply, Dialog) else rendered


def confirmation(visit: Visit, question: ConfirmationRequired) -> HttpResponseBase:
    """Renders the confirmation dialog. Confirming posts the same form again."""
    sent = [(name, value) for name, values in visit.request.POST.lists() if name not in OWN_FIELDS for value in values]
    return response(visit, Dialog("parts/question.html", {"question": asdict(question), "sent": sent}))


def problem(request: HttpRequest, visit: Visit | None, error: KeepwellError) -> HttpResponse:
    context: dict[str, Any] = {"visit": visit, "error": error}
    if not _is_htmx(request):
        template = "dashboard/problem.html" if visit else "dashboard/lost.html"
        page = render_to_string(template, context, request)
        return HttpResponse(page, status=error.status, headers=headers_for(error))
    # The status is 200, since htmx shows no error response. Only the message is swapped in, so a form keeps its input.
    if request.method == "POST":
        return _swap_into("find .problem", render(request, "dashboard/parts/problem.html", context))
    return render(request, "dashboard/parts/problem.html", context)


def to_sign_in(request: HttpRequest) -> HttpResponse:
    if _is_htmx(request):
        return HttpResponseClientRefresh()
    return redirect_to_login(request.get_full_path() if request.method == "GET" else "/", settings.LOGIN_URL)


def _redirect(visit: Visit, done: Done) -> HttpResponse:
    request = visit.request
    if done.message:
        messages.add_message(request, done.level, done.message)
    if _is_htmx(request):
        return HttpResponseClientRedirect(done.to) if done.to else HttpResponseClientRefresh()
    referer = request.headers.get("Referer", "")
    is_own_host = url_has_allowed_host_and_scheme(referer, {request.get_host()})
    return HttpResponseRedirect(done.to or (referer if is_own_host else visit.url("overview")))


def _is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def _swap_into(target: str, rendered: HttpResponse) -> HttpResponse:
    return reswap(retarget(rendered, target), "innerHTML")
