"""What the client raises."""

from typing import Any

from keepwell.client.replies import Operation


class KeepwellError(Exception):
    """The base of all the client's errors."""


class ConfigurationError(KeepwellError, ValueError):
    """The URL or the key is missing or malformed."""


class ConnectionFailed(KeepwellError):
    """No attempt got a whole reply. A write may have happened: repeat it with `idempotency_key` to be sure."""

    def __init__(self, message: str, idempotency_key: str | None = None) -> None:
        super().__init__(message)
        self.idempotency_key = idempotency_key


class APIError(KeepwellError):
    """The server's refusal. `code` is `unexpected_reply` if the reply was not Keepwell's, such as a proxy's page."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        request_id: str | None = None,
        errors: dict[str, list[str]] | None = None,
        retry_after: float | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        super().__init__(status, code, detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.request_id = request_id
        self.errors = errors or {}
        self.retry_after = retry_after
        self.idempotency_key = idempotency_key

    def __str__(self) -> str:
        request = f", request {self.request_id}" if self.request_id else ""
        return f"{self.detail} ({self.status} {self.code}{request})"


class InvalidRequest(APIError):
    """400. `errors` says what is wrong with each field."""


class Unauthenticated(APIError):
    """401: the key is unknown, revoked or expired."""


class PaymentRequired(APIError):
    """402: the plan does not cover the request."""


class Forbidden(APIError):
    """403: the key or policy does not allow it."""


class NotFound(APIError):
    """404: there is no such record, or the key cannot see it."""


class Conflict(APIError):
    """409: the request conflicts with the current state, such as a newer version."""


class TooLarge(InvalidRequest):
    """413: the request is over a size limit."""


class Unprocessable(APIError):
    """422: the request is well formed, but cannot be carried out."""


class RateLimited(APIError):
    """429: there were too many requests. `retry_after` is in seconds."""


class ServerError(APIError):
    """500 and above: the server failed or is unavailable."""


class OperationError(KeepwellError):
    """Waiting did not end in success. `operation` is its last known state."""

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation)
        self.operation = operation

    def __str__(self) -> str:
        operation = self.operation
        cause = f": {operation.error.detail} ({operation.error.code})" if operation.error else "."
        return f"Operation {operation.id} has the status {operation.status}{cause}"


class OperationFailed(OperationError):
    """The operation failed or was cancelled."""


class OperationTimeout(OperationError):
    """The time ran out. The operation goes on."""


_BY_STATUS: dict[int, type[APIError]] = {
    400: InvalidRequest,
    401: Unauthenticated,
    402: PaymentRequired,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    413: TooLarge,
    422: Unprocessable,
    429: RateLimited,
}


def for_status(status: int, **about: Any) -> APIError:
    return _BY_STATUS.get(status, ServerError if status >= 500 else APIError)(status, **about)
