"""Errors that a caller can act on. Every interface renders these; anything else is a fault of ours."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import ClassVar


class KeepwellError(Exception):
    """`detail` is one sentence for people, `code` a stable word for programs."""

    status: ClassVar[int] = 500
    code = "internal_error"

    def __init__(self, detail: str, *, code: str | None = None, fields: Mapping[str, list[str]] | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.fields = dict(fields or {})
        self.extras: dict[str, object] = {}
        """More members for the error's document."""


class Invalid(KeepwellError):
    status = 400
    code = "invalid_request"

    @classmethod
    def field(cls, name: str, problem: str) -> "Invalid":
        return cls(f"{name}: {problem}", fields={name: [problem]})


class TooLarge(Invalid):
    status = 413
    code = "too_large"


class Unauthenticated(KeepwellError):
    status = 401
    code = "unauthenticated"


class QuotaExceeded(KeepwellError):
    status = 402
    code = "quota_exceeded"

    def __init__(self, detail: str, *, limit: str, amount: float, used: float, resets_at: datetime | None) -> None:
        super().__init__(detail)
        self.extras = {"limit": limit, "amount": amount, "used": used, "resets_at": resets_at and resets_at.isoformat()}


class Forbidden(KeepwellError):
    status = 403
    code = "forbidden"


class NotFound(KeepwellError):
    status = 404
    code = "not_found"


class Conflict(KeepwellError):
    status = 409
    code = "conflict"


class Unprocessable(KeepwellError):
    status = 422
    code = "unprocessable"


class Unavailable(KeepwellError):
    """Something that we depend on is down or not set up; the same call may work later."""

    status = 503
    code = "unavailable"


@contextmanager
def about_item(field: str | None, position: int) -> Iterator[None]:
    """Makes an error say which item of a batch it is about."""
    try:
        yield
    except KeepwellError as error:
        if field:
            item = f"{field}.{position}"
            error.fields = {f"{item}.{name}": found for name, found in error.fields.items()} or {item: [error.detail]}
            error.detail = f"{item}: {error.detail}"
        raise
