"""What any interface tells a caller about a request that failed."""

import logging
from datetime import datetime
from math import ceil
from uuid import uuid4

import psycopg
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, UnreadablePostError
from django.http.multipartparser import MultiPartParserError

from keepwell.core import limits
from keepwell.core.errors import Invalid, KeepwellError, TooLarge, Unavailable
from keepwell.core.tracing import current_trace

logger = logging.getLogger(__name__)

_REQUEST_ID = "keepwell.request_id"


class WrongMethod(KeepwellError):
    status = 405
    code = "method_not_allowed"


class RateLimited(KeepwellError):
    status = 429
    code = "rate_limited"

    def __init__(self, *, limit: int, now: datetime, ends_at: datetime) -> None:
        wait = max(1, ceil((ends_at - now).total_seconds()))
        super().__init__(f"This workspace's plan allows {limit:,} requests a minute; try again in {wait} s.")
        self.headers = {
            "Retry-After": str(wait),
            "X-RateLimit-Limit": str(limit),
            "X-RateLimit-Remaining": "0",
            "X-RateLimit-Reset": str(ceil(ends_at.timestamp())),
        }


def request_id(request: HttpRequest) -> str:
    return str(request.META.setdefault(_REQUEST_ID, current_trace().request_id or uuid4().hex))


def explained(request: HttpRequest, error: BaseException | None) -> KeepwellError:
    """Returns the error to show the caller for any exception, and logs those that are our fault."""
    if isinstance(error, KeepwellError):
        return error
    if isinstance(error, UnreadablePostError):
        return Invalid("The request's body was cut off.")
    if isinstance(error, MultiPartParserError):
        return Invalid("The form could not be read.")
    if isinstance(error, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        return TooLarge(f"A form may have {limits.FORM_FIELDS:,} fields and {limits.FORM_BYTES:,} bytes of text.")
    if isinstance(error, OperationalError | InterfaceError | psycopg.OperationalError):
        logger.error("Request %s could not use the database", request_id(request), exc_info=error)
        return Unavailable("The database cannot serve just now; try again.")
    logger.error("Request %s failed", request_id(request), exc_info=error)
    return KeepwellError("Something went wrong on our side; the server's log has this request id.")


def headers_for(error: KeepwellError) -> dict[str, str]:
    if isinstance(error, RateLimited):
        return error.headers
    return {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(error.status, {})
