"""Methods for memories."""

from collections.abc import Iterable
from typing import Unpack

from keepwell.client.encoding import segment
from keepwell.client.fields import Clocks, Content, Correction, Kind, Limit, Object, Reasoned, Scope, Time, Write
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, checked_ids, edit, listing, send
from keepwell.client.replies import Deleted, LedgerEntry, Memory, Provenance, WrittenBatch, WrittenMemory


class NewMemory(Scope, Content):
    pass


class Selection(Scope, total=False):
    kind: Kind | None
    namespace: str | None
    key: str | None
    filters: Object | None


class MemoryListing(Selection, Clocks, Limit, total=False):
    status: str | None
    conflicted: bool | None


class Removal(Selection, Reasoned):
    pass


class Memories(Group[D]):
    @Method
    def add(self, text: str | None = None, **fields: Unpack[NewMemory]) -> Plan[WrittenMemory]:
        """Store a text verbatim. If policy holds it for review, `outcome` is `held`."""
        return send(WrittenMemory, "POST", "/memories", {"text": text, **fields})

    @Method
    def get(self, memory_id: str, *, version: int | None = None, **clocks: Unpack[Clocks]) -> Plan[Memory]:
        return ask(Memory, "GET", f"/memories/{segment(memory_id)}", {"version": version, **clocks})

    @Paged
    def list(self, **fields: Unpack[MemoryListing]) -> Listing[Memory]:
        """List memories, newest first."""
        return listing(Memory, "/memories", fields)

    @Method
    def update(self, memory_id: str, **fields: Unpack[Correction]) -> Plan[WrittenMemory]:
        """Correct what was wrong. None clears a field."""
        return edit(WrittenMemory, "PATCH", f"/memories/{segment(memory_id)}", fields)

    @Method
    def supersede(self, memory_id: str, **fields: Unpack[Correction]) -> Plan[WrittenMemory]:
        """Replace what was true and has changed. Returns the new memory."""
        return edit(WrittenMemory, "POST", f"/memories/{segment(memory_id)}/supersede", fields)

    @Method
    def expire(self, memory_id: str, *, at: Time | None = None, **fields: Unpack[Reasoned]) -> Plan[WrittenMemory]:
        return send(WrittenMemory, "POST", f"/memories/{segment(memory_id)}/expire", {"at": at, **fields})

    @Method
    def verify(self, memory_id: str, **fields: Unpack[Reasoned]) -> Plan[WrittenMemory]:
        """Confirm that a memory is still true."""
        return send(WrittenMemory, "POST", f"/memories/{segment(memory_id)}/verify", fields)

    @Method
    def delete(self, memory_id: str, *, version: int | None = None, **fields: Unpack[Reasoned]) -> Plan[WrittenMemory]:
        return ask(WrittenMemory, "DELETE", f"/memories/{segment(memory_id)}", {"version": version, **fields})

    @Method
    def delete_all(self, **fields: Unpack[Removal]) -> Plan[Deleted]:
        """Delete a scope's memories, or those of them that match."""
        return ask(Deleted, "DELETE", "/memories", checked_ids(fields))

    @Method
    def restore(self, memory_id: str, **fields: Unpack[Reasoned]) -> Plan[WrittenMemory]:
        """Bring back a deleted memory."""
        return send(WrittenMemory, "POST", f"/memories/{segment(memory_id)}/restore", fields)

    @Paged
    def history(self, memory_id: str, **fields: Unpack[Limit]) -> Listing[LedgerEntry]:
        return listing(LedgerEntry, f"/memories/{segment(memory_id)}/history", fields)

    @Method
    def why(self, memory_id: str) -> Plan[Provenance]:
        """Return a memory's sources, its approvals, and the memories that it supersedes or conflicts with."""
        return ask(Provenance, "GET", f"/memories/{segment(memory_id)}/why")

    @Method
    def add_many(self, memories: Iterable[Object], **fields: Unpack[Write]) -> Plan[WrittenBatch]:
        """Add all of the memories or none. Each has the fields of `add`."""
        return send(WrittenBatch, "POST", "/memories/batch", {"memories": [*memories], **fields})

    @Method
    def update_many(self, memories: Iterable[Object], **fields: Unpack[Write]) -> Plan[WrittenBatch]:
        """Correct all of the memories or none. Each has an `id` and the fields of `update`."""
        return send(WrittenBatch, "PATCH", "/memories/batch", {"memories": [*memories], **fields})

    @Method
    def delete_many(self, ids: Iterable[str], **fields: Unpack[Reasoned]) -> Plan[WrittenBatch]:
        return send(WrittenBatch, "POST", "/memories/batch/delete", {"ids": [*ids], **fields})

    @Method
    def restore_many(self, ids: Iterable[str], **fields: Unpack[Reasoned]) -> Plan[WrittenBatch]:
        return send(WrittenBatch, "POST", "/memories/batch/restore", {"ids": [*ids], **fields})
