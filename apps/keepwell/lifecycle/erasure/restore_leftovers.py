"""Drops the copies of workspaces that a killed `keepwell restore` leaves, which no erasure would otherwise reach."""

from uuid import UUID

from django.db import connection

from keepwell.core import storage
from keepwell.core.sql import sql
from keepwell.workspaces.tenants.models import Workspace

DRAFT = "restoring_"
REPLACED = "replaced_"
WORKSPACE = "ws_[0-9a-f]{32}"


def drop() -> None:
    """Drops the schemas that a restore made or replaced, and the files of workspaces that it removed.

    A restore that is still running then fails, and changes nothing. It needs the database to itself anyway.
    """
    for schema in schemas(f"({DRAFT}|{REPLACED}){WORKSPACE}"):
        workspace_id = UUID(schema.rpartition("_")[2])
        if schema.startswith(REPLACED) and not Workspace.objects.filter(id=workspace_id).exists():
            for path in list(storage.walk(str(workspace_id))):
                storage.remove(path)
        with connection.cursor() as cursor:
            cursor.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


def schemas(pattern: str) -> list[str]:
    """Returns the names of the schemas that match a regular expression in full."""
    found = sql("SELECT nspname::text FROM pg_namespace WHERE nspname ~ %s", f"^{pattern}$").fetch()
    return [name for (name,) in found]
