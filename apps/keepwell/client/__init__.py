"""The Python client. The types of its replies are in `keepwell.client.replies`."""

from keepwell.client.clients import AsyncKeepwell, Keepwell
from keepwell.client.encoding import quote_id
from keepwell.client.errors import (
    APIError,
    ConfigurationError,
    Conflict,
    ConnectionFailed,
    Forbidden,
    InvalidRequest,
    KeepwellError,
    NotFound,
    OperationError,
    OperationFailed,
    OperationTimeout,
    PaymentRequired,
    RateLimited,
    ServerError,
    TooLarge,
    Unauthenticated,
    Unprocessable,
)

__all__ = [
    "APIError",
    "AsyncKeepwell",
    "ConfigurationError",
    "Conflict",
    "ConnectionFailed",
    "Forbidden",
    "InvalidRequest",
    "Keepwell",
    "KeepwellError",
    "NotFound",
    "OperationError",
    "OperationFailed",
    "OperationTimeout",
    "PaymentRequired",
    "RateLimited",
    "ServerError",
    "TooLarge",
    "Unauthenticated",
    "Unprocessable",
    "quote_id",
]
