"""Methods for exports, imports and snapshots."""

from typing import Literal, Unpack

from keepwell.client.encoding import segment
from keepwell.client.fields import Ids, Limit, Object, Origin, Scope, Start, Write
from keepwell.client.files import Source, Target
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, checked_ids, download, listing, start
from keepwell.client.replies import (
    DeletedExport,
    DeletedSnapshot,
    Difference,
    Export,
    Operation,
    RowProblem,
    Snapshot,
)


class NewExport(Ids, Start, total=False):
    format: Literal["archive", "csv"]
    include_workspace: bool


class NewImport(Scope, Start, total=False):
    format: Literal["csv", "xlsx", "json", "jsonl", "mem0"] | None
    columns: Object | None
    encoding: str | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    time_zone: str | None
    namespace: str | None
    origin: Origin | None
    dry_run: bool


class Comparing(Limit, total=False):
    snapshot: str | None
    branch: str | None


class Exports(Group[D]):
    @Method
    def start(self, **fields: Unpack[NewExport]) -> Plan[Operation]:
        """Export the project, or one user. The export gets the operation's id."""
        return start("POST", "/exports", checked_ids(fields))

    @Method
    def get(self, export_id: str) -> Plan[Export]:
        return ask(Export, "GET", f"/exports/{segment(export_id)}")

    @Paged
    def list(self, **fields: Unpack[Limit]) -> Listing[Export]:
        return listing(Export, "/exports", fields)

    @Method
    def download(self, export_id: str, to: Target) -> Plan[None]:
        """Write the export to a path or an open file."""
        return download(f"/exports/{segment(export_id)}/file", to)

    @Method
    def delete(self, export_id: str, **fields: Unpack[Write]) -> Plan[DeletedExport]:
        return ask(DeletedExport, "DELETE", f"/exports/{segment(export_id)}", fields)


class Imports(Group[D]):
    @Method
    def start(self, file: Source, **fields: Unpack[NewImport]) -> Plan[Operation]:
        """Import memories from CSV, JSON, JSON Lines or a Mem0 export."""
        return start("POST", "/imports", fields, file=file)

    @Method
    def archive(self, file: Source, **fields: Unpack[Start]) -> Plan[Operation]:
        """Load an archive that an export wrote."""
        return start("POST", "/archives", fields, file=file)

    @Paged
    def problems(self, import_id: str, **fields: Unpack[Limit]) -> Listing[RowProblem]:
        """List the rows that were not imported. An import has its operation's id."""
        return listing(RowProblem, f"/imports/{segment(import_id)}/problems", fields)


class Snapshots(Group[D]):
    @Method
    def take(self, name: str, **fields: Unpack[Start]) -> Plan[Operation]:
        return start("POST", "/snapshots", {"name": name, **fields})

    @Method
    def get(self, name: str) -> Plan[Snapshot]:
        return ask(Snapshot, "GET", f"/snapshots/{segment(name)}")

    @Paged
    def list(self, **fields: Unpack[Limit]) -> Listing[Snapshot]:
        return listing(Snapshot, "/snapshots", fields)

    @Paged
    def changes(self, name: str, **fields: Unpack[Comparing]) -> Listing[Difference]:
        """List the memories that differ in the project now, or in another snapshot or a branch."""
        return listing(Difference, f"/snapshots/{segment(name)}/changes", fields)

    @Method
    def restore(self, name: str, **fields: Unpack[Start]) -> Plan[Operation]:
        return start("POST", f"/snapshots/{segment(name)}/restore", fields)

    @Method
    def branch(self, name: str, project: str, **fields: Unpack[Start]) -> Plan[Operation]:
        """Make a new project from the snapshot."""
        return start("POST", f"/snapshots/{segment(name)}/branches", {"project": project, **fields})

    @Method
    def delete(self, name: str, **fields: Unpack[Write]) -> Plan[DeletedSnapshot]:
        return ask(DeletedSnapshot, "DELETE", f"/snapshots/{segment(name)}", fields)
