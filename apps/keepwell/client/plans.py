"""Describes calls without making them, so that the sync and the async client share every method.

A plan is a generator: it yields each call that it needs, is sent the reply's JSON, and returns its result.
"""

import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from keepwell.client.encoding import segment, without_none
from keepwell.client.errors import OperationFailed, OperationTimeout
from keepwell.client.files import Source, Target
from keepwell.client.replies import Operation
from keepwell.client.reply import Reply

T = TypeVar("T")
R = TypeVar("R", bound=Reply)
Fields = Mapping[str, Any]

PAGE = 200
_POLL_SECONDS = 20.0
_PROGRESS_SECONDS = 0.5


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    query: Fields = field(default_factory=dict)
    body: object = None
    file: Source | None = None
    """The whole body or, with `filename`, a form's file. The form's other fields are then `body`."""
    filename: str | None = None
    to: Target | None = None
    idempotency_key: str | None = None


Plan = Generator[Call, Any, T]


@dataclass(frozen=True)
class Listing(Generic[T]):
    call: Call
    read: Callable[[Any], list[T]]
    """Returns the items to yield for a page."""
    limit: int | None = None

    def next_call(self, page: Fields | None, seen: int) -> Call | None:
        cursor = {"cursor": page["next_cursor"]} if page else {}
        if None in cursor.values() or (self.limit is not None and seen >= self.limit):
            return None
        size = PAGE if self.limit is None else min(PAGE, self.limit - seen)
        return replace(self.call, query={"limit": size, **self.call.query, **cursor})


def exchange(call: Call) -> Plan[Any]:
    return (yield call)


def ask(shape: type[R], method: str, path: str, query: Fields | None = None) -> Plan[R]:
    """Plans a call with no body."""
    query = dict(query or {})
    key = query.pop("idempotency_key", None)
    return shape((yield Call(method, f"/v1{path}", query, idempotency_key=key)))


def send(shape: type[R], method: str, path: str, body: Fields, query: Fields | None = None) -> Plan[R]:
    """Plans a call with a JSON body, leaving out the fields that are None."""
    return edit(shape, method, path, without_none(body), query)


def edit(shape: type[R], method: str, path: str, body: Fields, query: Fields | None = None) -> Plan[R]:
    """Plans a call with a JSON body, in which a field that is None is sent, to clear it."""
    body = dict(body)
    key = body.pop("idempotency_key", None)
    return shape((yield Call(method, f"/v1{path}", query or {}, body, idempotency_key=key)))


def download(path: str, to: Target, query: Fields | None = None) -> Plan[None]:
    yield Call("GET", f"/v1{path}", query or {}, to=to)


def listing(shape: type[R], path: str, query: Fields) -> Listing[R]:
    query = dict(query)
    limit = query.pop("limit", None)
    return Listing(Call("GET", f"/v1{path}", query), lambda page: [shape(row) for row in page["results"]], limit)


def start(
    method: str,
    path: str,
    fields: Fields,
    query: Fields | None = None,
    *,
    file: Source | None = None,
    filename: str | None = None,
) -> Plan[Operation]:
    """Plans a call that starts an operation, and any wait for it. If the body is a file, the fields go in the query."""
    fields = without_none(fields)
    on_progress = fields.pop("on_progress", None)
    wait = fields.pop("wait", on_progress is not None)
    call = Call(method, f"/v1{path}", file=file, filename=filename, idempotency_key=fields.pop("idempotency_key", None))
    body_is_file = file is not None and filename is None
    call = replace(call, query=fields) if body_is_file else replace(call, query=query or {}, body=fields)
    operation = Operation((yield call))
    if wait is False:
        return operation
    return (yield from wait_for(operation.id, None if wait is True else wait, on_progress))


def wait_for(
    operation_id: str, timeout: float | None, on_progress: Callable[[Operation], object] | None
) -> Plan[Operation]:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    last = None
    while True:
        wait = max(0, min(_PROGRESS_SECONDS if on_progress else _POLL_SECONDS, deadline - time.monotonic()))
        operation = yield from ask(Operation, "GET", f"/operations/{segment(operation_id)}", {"wait": round(wait, 3)})
        if on_progress and operation != last:
            on_progress(operation)
        last = operation
        if operation.status == "succeeded":
            return operation
        if operation.status in ("failed", "cancelled"):
            raise OperationFailed(operation)
        if time.monotonic() >= deadline:
            raise OperationTimeout(operation)


def checked_ids(fields: Fields) -> Fields:
    """Refuses an id that is None, since that mistake would widen the scope of a removal or an export."""
    for name, value in fields.items():
        if value is None and (name.endswith("_id") or name == "key"):
            raise ValueError(f"{name} is None. Leave it out if you mean every {name.removesuffix('_id')}.")
    return fields
