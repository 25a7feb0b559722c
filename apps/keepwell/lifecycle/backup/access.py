"""Keeps a restore from giving access back to anyone who has lost it since the backup."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

from django.db import connection

from keepwell.core import storage
from keepwell.core.errors import Conflict
from keepwell.lifecycle.backup.format import Manifest
from keepwell.lifecycle.erasure import erasure_list, revocation_list
from keepwell.workspaces.tenants.context import in_workspace, schema_of

Keys = Literal["revoke", "keep"]
"""What becomes of the backup's keys where the storage cannot say which were revoked."""


def leave_marker(taken_at: datetime) -> str:
    """Writes a file that marks this backup in the storage, and returns its path.

    Only the storage that was backed up, or a later copy of its lists, has that file.
    """
    path = _marker(taken_at)
    erasure_list.write(path, taken_at.isoformat().encode())
    return path


def is_marker(path: str) -> bool:
    return path.startswith(f"{erasure_list.FOLDER}/backups/")


def require_lists(manifest: Manifest) -> None:
    """Refuses a storage that lacks the backup's marker, and so may lack later erasures and revocations.

    A backup of release 0.1.0 has no marker, so nothing tells whether the storage is its own.
    """
    marker = _marker(manifest.taken_at)
    if marker in manifest.files and marker not in storage.walk(f"{erasure_list.FOLDER}/backups"):
        raise Conflict(
            "This storage does not list what was revoked or erased since the backup, so all of that would come back. "
            "Copy the old storage's erasures/ folder into it. If that is lost, add `--keys revoke` to revoke every "
            "key, or `--keys keep` if none has been revoked since."
        )


def list_revocations(manifest: Manifest, present_schemas: Collection[str]) -> None:
    """Adds to the storage's list any revocation that only the installation about to be replaced knows of."""
    for workspace_id in manifest.workspaces:
        if schema_of(workspace_id) in present_schemas:
            with in_workspace(workspace_id):
                if "audit_auditevent" in connection.introspection.table_names():
                    revocation_list.catch_up(workspace_id)


def end_credentials(*, all_keys: bool) -> None:
    """Ends sessions, sign-in links and short-lived keys. With `all_keys`, it ends every key and invitation.

    No list records who signed out, so all that signing out could have ended is ended here. This is SQL because the
    tables are as the backup's release made them.
    """
    with connection.cursor() as cursor:
        cursor.execute(
            """UPDATE public.projects_key SET revoked_at = now()
               WHERE revoked_at IS NULL AND prefix <> '' AND (short_lived OR %(all_keys)s)""",
            {"all_keys": all_keys},
        )
        cursor.execute("UPDATE public.django_session SET expire_date = now() WHERE expire_date > now()")
        cursor.execute("UPDATE public.accounts_signinlink SET expires_at = now() WHERE expires_at > now()")
        if all_keys:
            cursor.execute("UPDATE public.accounts_invitation SET expires_at = now() WHERE expires_at > now()")


def _marker(taken_at: datetime) -> str:
    return f"{erasure_list.FOLDER}/backups/{taken_at.timestamp():.6f}"
