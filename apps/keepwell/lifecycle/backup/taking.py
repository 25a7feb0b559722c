"""Takes a backup of one moment, while the server runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import IO, Any
from uuid import UUID

import psycopg
from django.conf import settings
from psycopg.sql import SQL, Identifier

from keepwell.core import storage
from keepwell.core.errors import Conflict
from keepwell.lifecycle.backup import access, layout
from keepwell.lifecycle.backup.format import (
    Manifest,
    Schema,
    Table,
    Writer,
    blocks,
    file_member,
    fingerprint,
    table_member,
)
from keepwell.lifecycle.erasure import erasure_list
from keepwell.workspaces.tenants.context import schema_of
from keepwell.workspaces.tenants.direct import direct_connection

Cursor = psycopg.Cursor[Any]

_ATTEMPTS = 10
# Rows are written as text, which must read the same on any server. A backup takes as long as it takes.
_SESSION = """SET client_encoding = UTF8; SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = UTC;
    SET extra_float_digits = 3; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0"""
_CHANGED = "A workspace was deleted or migrated while the backup was being taken; run it again."


@dataclass(frozen=True)
class Taken:
    manifest: Manifest
    lost: list[str]
    """The files that the database names and the storage lacks."""


def take(file: IO[bytes], *, with_secret_key: bool) -> Taken:
    with direct_connection() as direct, direct.cursor() as cursor, Writer(file) as writer:
        cursor.execute(_SESSION)
        direct.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        direct.read_only = True
        taken = _capture(cursor, writer)
        # A migration that rewrites a table hides its rows from a snapshot taken before.
        for schema, contents in taken.manifest.schemas.items():
            with _releasing_locks(cursor):
                if _migrations(cursor, schema) != set(contents.migrations):
                    raise Conflict(_CHANGED)
        writer.finish(taken.manifest, settings.SECRET_KEY if with_secret_key else None)
    return taken


def _capture(cursor: Cursor, writer: Writer) -> Taken:
    """Copies the rows and the files of one moment, and starts again if a file has just been deleted.

    A file is stored before its row and removed after it, so a later moment will not need one that is gone.
    """
    copied = dict[str, str]()
    missing_before = set[str]()
    for _ in range(_ATTEMPTS):
        with cursor.connection.transaction():
            [(taken_at,)] = cursor.execute("SELECT now()").fetchall()
            workspaces = [id_ for (id_,) in cursor.execute("SELECT id FROM public.tenants_workspace ORDER BY id")]
            owned = [path for id_ in workspaces for path in _owned_files(cursor, id_)]
            lost = set[str]()
            for path in owned:
                if not _copy_file(writer, path, copied):
                    lost.add(path)
            if lost - missing_before:
                missing_before |= lost
                continue
            public = _copy_schema(cursor, writer, "public")
            schemas = {id_: _copy_schema(cursor, writer, schema_of(id_)) for id_ in workspaces}
        # The list comes last, so that it also has the erasures made meanwhile. An empty file is still being written.
        erasures = [path for path in storage.walk(erasure_list.FOLDER) if storage.current().size(path)]
        erasures.append(access.leave_marker(taken_at))
        files = {path: copied[path] for path in owned if path not in lost}
        for path in erasures:
            if _copy_file(writer, path, copied):
                files[path] = copied[path]
        manifest = Manifest(
            keepwell_backup=1,
            release=version("keepwell"),
            taken_at=taken_at,
            secret_key_fingerprint=fingerprint(settings.SECRET_KEY),
            public=public,
            workspaces=schemas,
            files=files,
        )
        return Taken(manifest, sorted(lost))
    raise Conflict(f"Files were deleted faster than they could be copied, {_ATTEMPTS} times over; run it again later.")


@contextmanager
def _releasing_locks(cursor: Cursor) -> Iterator[None]:
    """Releases the table locks that the block takes, since PostgreSQL cannot hold those of all workspaces at once."""
    try:
        with cursor.connection.transaction(force_rollback=True):
            yield
    except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn, psycopg.errors.InvalidSchemaName):
        raise Conflict(_CHANGED) from None


def _owned_files(cursor: Cursor, workspace_id: UUID) -> list[str]:
    """Returns the paths of documents' originals, of archives, and of imports that are not yet read.

    A file that no row owns is left out, since it may be half written.
    """
    query = SQL(
        """SELECT concat_ws('/', {id}, realm_id, version_id) AS path FROM {schema}.documents_version
           UNION SELECT path FROM {schema}.transfer_storedfile WHERE path <> ''
           UNION SELECT concat_ws('/', {id}, realm_id, 'imports', id) FROM {schema}.importing_import
               JOIN {schema}.operations_operation ON id = operation_id WHERE options IS NOT NULL AND NOT staged
           ORDER BY path"""
    ).format(id=workspace_id, schema=Identifier(schema_of(workspace_id)))
    with _releasing_locks(cursor):
        return [path for (path,) in cursor.execute(query)]


def _copy_file(writer: Writer, path: str, copied: dict[str, str]) -> bool:
    """Copies a file unless that is done already, and returns whether the backup holds it."""
    if path not in copied and (file := storage.opened_if_present(path)) is not None:
        with file:
            copied[path] = writer.add(file_member(path), blocks(file))
    return path in copied


def _migrations(cursor: Cursor, schema: str) -> layout.Migrations:
    return frozenset(cursor.execute(SQL("SELECT app, name FROM {}.django_migrations").format(Identifier(schema))))


def _copy_schema(cursor: Cursor, writer: Writer, schema: str) -> Schema:
    with _releasing_locks(cursor):
        migrations = _migrations(cursor, schema)
        tables = {}
        if newer := layout.unknown(migrations):
            raise Conflict(f"The database has the migration {newer}, which this release lacks; use a newer release.")
        for table, columns in layout.columns(cursor, schema, migrations).items():
            names = SQL(", ").join(map(Identifier, columns))
            with cursor.copy(SQL("COPY {} ({}) TO STDOUT").format(Identifier(schema, table), names)) as rows:
                digest = writer.add(table_member(schema, table), map(bytes, rows))
            tables[table] = Table(columns=columns, rows=cursor.rowcount, sha256=digest)
        cursor.execute(
            """SELECT s.relname::text AS name, pg_sequence_last_value(s.oid) AS last_value FROM pg_class s
               JOIN pg_depend ON objid = s.oid AND classid = 'pg_class'::regclass JOIN pg_class t ON t.oid = refobjid
               WHERE s.relkind = 'S' AND t.relnamespace = %(schema)s::regnamespace AND t.relname = ANY(%(tables)s)
               ORDER BY name""",
            {"schema": schema, "tables": list(tables)},
        )
        sequences = {name: last for name, last in cursor.fetchall() if last is not None}
    return Schema(migrations=sorted(migrations), tables=tables, sequences=sequences)
