"""Every error as an RFC 9457 problem document."""

import json
import logging
from http import HTTPStatus
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from pydantic import BaseModel
from rest_framework.exceptions import MethodNotAllowed

from keepwell.api.middleware import request_id
from keepwell.core.errors import Invalid, KeepwellError, NotFound, Unavailable

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str
    title: str
    status: int
    code: str
    detail: str
    request_id: str
    errors: dict[str, list[str]] = {}
    """What is wrong with each field."""


class WrongMethod(KeepwellError):
    status = 405
    code = "method_not_allowed"


def problem(request: HttpRequest, error: KeepwellError) -> HttpResponse:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(error.status).phrase,
        "status": error.status,
        "code": error.code,
        "detail": error.detail,
        "request_id": request_id(request),
    }
    body = json.dumps(document | ({"errors": error.fields} if error.fields else {}))
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(error.status, {})
    return HttpResponse(body, status=error.status, content_type=MEDIA_TYPE, headers=headers)


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse:
    request = context["request"]
    if isinstance(error, KeepwellError):
        return problem(request, error)
    if isinstance(error, MethodNotAllowed):
        return problem(request, WrongMethod(f"This route takes {', '.join(context['view'].allowed_methods)}."))
    if isinstance(error, UnreadablePostError):
        return problem(request, Invalid("The request's body was cut off."))
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("Request %s could not use the database", request_id(request), exc_info=error)
        return problem(request, Unavailable("The database cannot serve just now; try again."))
    return server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, Invalid("The request is malformed, or its Host is not in KEEPWELL_ALLOWED_HOSTS."))


def no_such_route(request: HttpRequest, exception: Exception) -> HttpResponse:
    hint = " Routes have no trailing slash." if request.path.endswith("/") and request.path != "/" else ""
    return problem(request, NotFound(f"There is no such route; /docs lists them.{hint}"))


def server_error(request: HttpRequest) -> HttpResponse:
    logger.exception("Request %s failed", request_id(request))
    return problem(request, KeepwellError("Something went wrong on our side; the server's log has this request id."))
