"""Replaces what a database and its storage hold with a backup.

Workspaces are built in draft schemas, one transaction each, since PostgreSQL cannot lock the tables of all at once. One
last transaction fills the public schema and swaps them in. Until it commits, the installation is as it was.
"""

import hashlib
import io
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast
from uuid import UUID

import psycopg
from django.db import DatabaseError, connection, transaction
from psycopg.sql import Identifier

from keepwell.core import storage
from keepwell.core.errors import Conflict
from keepwell.core.sql import sql
from keepwell.lifecycle.backup import access, layout
from keepwell.lifecycle.backup.format import Manifest, Reader, Unreadable, file_member
from keepwell.lifecycle.backup.loading import load
from keepwell.lifecycle.erasure import erasure_list, restore_leftovers
from keepwell.lifecycle.erasure.restore_leftovers import DRAFT, REPLACED, WORKSPACE
from keepwell.workspaces.tenants.context import schema_of
from keepwell.workspaces.tenants.direct import direct_connection
from keepwell.workspaces.tenants.models import Workspace

# The server notices a closed connection only a moment later.
_LINGERING_SECONDS = 2


def require_known(manifest: Manifest) -> None:
    """Refuses a backup that has a migration which this release lacks."""
    if newer := layout.unknown(one for schema in manifest.schemas.values() for one in schema.migrations):
        raise Unreadable(
            f"This backup was taken by Keepwell {manifest.release} and has the migration {newer}, "
            "which this release lacks. Upgrade Keepwell."
        )


def restore(
    reader: Reader,
    *,
    replace: bool,
    keys: access.Keys | None,
    loaded: Callable[[], None],
    committed: Callable[[], None],
) -> None:
    """Calls `loaded` after each workspace, and `committed` as soon as the database is the backup's."""
    _require_unused()
    _require_replaceable(replace=replace)
    former = restore_leftovers.schemas(WORKSPACE)
    access.list_revocations(reader.manifest, former)
    if keys is None:
        access.require_lists(reader.manifest)
    restore_leftovers.drop()
    try:
        _execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
        for schema in map(schema_of, reader.manifest.workspaces):
            with _loading_transaction(schema):
                _execute(f"CREATE SCHEMA {DRAFT}{schema}")
                load(reader, schema, into=DRAFT + schema)
            loaded()
        _require_unused()
        with _loading_transaction("public"):
            _swap(reader, former)
            access.end_credentials(all_keys=keys == "revoke")
            _put_files(reader, with_markers=keys != "revoke")
        committed()
    finally:
        restore_leftovers.drop()
    for schema in former:
        _remove_other_files(reader.manifest, schema)


def _require_unused() -> None:
    connection.close()
    cast(Any, connection).close_pool()
    deadline = time.monotonic() + _LINGERING_SECONDS
    others = """SELECT FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user
                AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""
    with direct_connection() as direct:
        while count := direct.execute(others).rowcount:
            if time.monotonic() > deadline:
                raise Conflict(
                    f"The database is in use (other connections: {count}). "
                    "Stop every Keepwell process, and any pooler in front of the database."
                )
            time.sleep(0.05)


def _require_replaceable(*, replace: bool) -> None:
    tables = _public_tables()
    if "django_migrations" not in tables:
        return
    if Workspace._meta.db_table not in tables:
        raise Conflict("The database belongs to another Django application; restore into one of Keepwell's own.")
    if not replace:
        raise Conflict("The database already holds an installation. To delete all of it and restore, add --replace.")


@contextmanager
def _loading_transaction(schema: str) -> Iterator[None]:
    try:
        with transaction.atomic():
            _execute("SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")
            yield
    except (DatabaseError, psycopg.Error) as error:
        cause = error if isinstance(error, psycopg.Error) else error.__cause__
        if not isinstance(cause, psycopg.Error) or not cause.sqlstate:
            raise
        # PostgreSQL's message for a bad value quotes that value, so only the kind of error is shown.
        reason = type(cause).__name__ if isinstance(cause, psycopg.DataError) else cause.diag.message_primary
        raise Unreadable(f"The database refused the backup's {schema} ({reason}), so nothing was restored.") from None


def _swap(reader: Reader, former: list[str]) -> None:
    tables = _public_tables()
    if "django_migrations" in tables:
        # The database's own list of apps is used, since a newer release may have made tables unknown to this one.
        apps = ("django_", *(f"{app}_" for (app,) in sql("SELECT app FROM public.django_migrations").fetch()))
        ours = (Identifier("public", table).as_string() for table in tables if table.startswith(apps))
        _execute(f"DROP TABLE {', '.join(ours)}")
    load(reader, "public", into="public")
    listed = {(id_, schema_of(id_)) for id_ in reader.manifest.workspaces}
    if set(sql("SELECT id, schema_name FROM public.tenants_workspace").fetch()) != listed:
        raise Unreadable("The backup is damaged: its workspaces are not those that its manifest lists.")
    for schema in former:
        _execute(f"ALTER SCHEMA {schema} RENAME TO {REPLACED}{schema}")
    for _, schema in listed:
        _execute(f"ALTER SCHEMA {DRAFT}{schema} RENAME TO {schema}")


def _put_files(reader: Reader, *, with_markers: bool) -> None:
    for path, digest in reader.manifest.files.items():
        if access.is_marker(path) and not with_markers:
            continue
        present = storage.opened_if_present(path)
        if present is not None:
            with present:
                same = hashlib.file_digest(cast(io.BufferedIOBase, present), "sha256").hexdigest() == digest
            if same or path.startswith(erasure_list.FOLDER):
                continue
            storage.remove(path)
        with reader.member(file_member(path)) as member:
            storage.save(path, member)


def _remove_other_files(manifest: Manifest, schema: str) -> None:
    for path in list(storage.walk(str(UUID(schema.removeprefix("ws_"))))):
        if path not in manifest.files:
            storage.remove(path)


def _public_tables() -> list[str]:
    return [name for (name,) in sql("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'").fetch()]


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)
