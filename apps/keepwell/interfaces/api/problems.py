"""Renders errors as RFC 9457 problem documents, for DRF's exception hook and for Django's error views."""

import json
import sys
from datetime import datetime
from http import HTTPStatus
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, ConfigDict
from rest_framework.exceptions import MethodNotAllowed

from keepwell.core.errors import Invalid, KeepwellError, NotFound
from keepwell.core.http_errors import WrongMethod, explained, headers_for, request_id

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    model_config = ConfigDict(json_schema_mode_override="validation")  # Fields with a default are optional.

    type: str
    title: str
    status: int
    code: str
    """A stable word for programs, such as `invalid_request`, `too_large` or `not_found`."""
    detail: str
    request_id: str
    errors: dict[str, list[str]] = {}
    """What is wrong with each field."""
    limit: str | None = None
    """In a 402: a meter or `spending_cap`, with its `amount`, how much is `used`, and when it `resets_at`."""
    amount: float | None = None
    used: float | None = None
    resets_at: datetime | None = None


def problem(request: HttpRequest, error: KeepwellError) -> HttpResponse:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(error.status).phrase,
        "status": error.status,
        "code": error.code,
        "detail": error.detail,
        "request_id": request_id(request),
        **error.extras,
    }
    body = json.dumps(document | ({"errors": error.fields} if error.fields else {}))
    return HttpResponse(body, status=error.status, content_type=MEDIA_TYPE, headers=headers_for(error))


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse:
    request = context["request"]
    if isinstance(error, MethodNotAllowed):
        return problem(request, WrongMethod(f"This route takes {', '.join(context['view'].allowed_methods)}."))
    return problem(request, explained(request, error))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        return problem(request, explained(request, exception))
    return problem(request, Invalid("The request is malformed, or its Host is not in KEEPWELL_ALLOWED_HOSTS."))


def no_such_route(request: HttpRequest, exception: Exception) -> HttpResponse:
    hint = " Routes have no trailing slash." if request.path.endswith("/") and request.path != "/" else ""
    return problem(request, NotFound(f"There is no such route; /docs lists them.{hint}"))


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception."""
    return problem(request, explained(request, sys.exception()))
