"""Migrates the shared schema, and every workspace's schema."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django_tenants.utils import schema_context

from keepwell.core.errors import KeepwellError
from keepwell.workspaces.tenants.models import Workspace

Migrations = set[tuple[str, str]]


def is_migrated() -> bool:
    known = _known()
    return known <= _applied("public") and not _behind(known)


def migrate_all(say: Callable[[str], None] = lambda _line: None) -> None:
    """Each schema is one transaction, and records its own migrations, so another call takes up where this stopped."""
    known = _known()
    if known - _applied("public"):
        with _all_or_nothing("the shared tables"):
            call_command("migrate_schemas", shared=True, interactive=False, verbosity=0)
        say("Migrated the shared tables.")
    # It looks again after each round, since a server of the last release may have made a workspace meanwhile.
    while behind := _behind(known):
        for number, workspace in enumerate(behind, 1):
            with _all_or_nothing(f"the workspace {workspace.name}"):
                # The row's lock keeps its deletion waiting.
                if Workspace.objects.select_for_update(no_key=True).filter(id=workspace.id).exists():
                    _migrate(workspace.schema_name)
            say(f"Migrated workspace {number} of {len(behind)}: {workspace.name}")


def create_schema(schema: str) -> None:
    """Call in a transaction. Shared apps' migrations do nothing there, slowly, so they are only recorded."""
    own = {app.label for app in apps.get_app_configs() if app.name in settings.TENANT_APPS}
    with schema_context(schema), connection.cursor() as cursor:
        cursor.execute(f"CREATE SCHEMA {connection.ops.quote_name(schema)}")
        recorder = MigrationRecorder(connection)
        recorder.ensure_schema()
        shared = (recorder.Migration(app=app, name=name) for app, name in sorted(_known()) if app not in own)
        recorder.migration_qs.bulk_create(shared)
    _migrate(schema)


def _migrate(schema: str) -> None:
    """This avoids `migrate_schemas`, which builds every model twice more and does what only `public` needs."""
    with schema_context(schema):
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())


@contextmanager
def _all_or_nothing(subject: str) -> Iterator[None]:
    try:
        with schema_context("public"), transaction.atomic():
            yield
    except Exception as error:
        raise KeepwellError(
            f"Migrating {subject} failed, and changed nothing there ({_reason(error)}); "
            "mend that, and `keepwell migrate` goes on from here."
        ) from error


def _reason(error: Exception) -> str:
    # The later lines of PostgreSQL's message quote rows.
    return str(error).partition("\n")[0] if isinstance(error, DatabaseError | RuntimeError) else type(error).__name__


def _known() -> Migrations:
    return set(MigrationLoader(None).graph.nodes)


def _behind(known: Migrations) -> list[Workspace]:
    return [one for one in Workspace.objects.order_by("created_at") if known - _applied(one.schema_name)]


def _applied(schema: str) -> Migrations:
    with schema_context(schema), connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass(%s) IS NOT NULL", [f"{schema}.django_migrations"])
        if cursor.fetchone() == (False,):
            return set()
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())
