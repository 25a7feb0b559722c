"""Methods for operations."""

from collections.abc import Callable
from typing import Unpack

from keepwell.client.encoding import segment
from keepwell.client.fields import Limit, Start, Write
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, listing, start, wait_for
from keepwell.client.replies import Operation


class Operations(Group[D]):
    @Method
    def get(self, operation_id: str) -> Plan[Operation]:
        return ask(Operation, "GET", f"/operations/{segment(operation_id)}")

    @Paged
    def list(self, *, status: str | None = None, **fields: Unpack[Limit]) -> Listing[Operation]:
        return listing(Operation, "/operations", {"status": status, **fields})

    @Method
    def wait(
        self,
        operation: Operation | str,
        *,
        timeout: float | None = None,
        on_progress: Callable[[Operation], object] | None = None,
    ) -> Plan[Operation]:
        """Return the operation once it has succeeded, or raise `OperationFailed` or `OperationTimeout`."""
        return wait_for(operation.id if isinstance(operation, Operation) else operation, timeout, on_progress)

    @Method
    def cancel(self, operation_id: str, **fields: Unpack[Write]) -> Plan[Operation]:
        return ask(Operation, "POST", f"/operations/{segment(operation_id)}/cancel", fields)

    @Method
    def retry(self, operation_id: str, **fields: Unpack[Start]) -> Plan[Operation]:
        """Run a failed or cancelled operation again."""
        return start("POST", f"/operations/{segment(operation_id)}/retry", fields)
