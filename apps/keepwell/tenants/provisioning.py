"""Makes workspaces, and keeps their schemas migrated."""

import re
from uuid import uuid4

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django_tenants.utils import schema_context

from keepwell.core.errors import Invalid
from keepwell.core.locks import lock
from keepwell.tenants.context import schema_of, workspace_ids
from keepwell.tenants.models import Workspace


def clean_name(name: str, *, field: str) -> str:
    """Names of workspaces and projects are typed by people, so letter case and outer spaces do not count."""
    name = name.strip().lower()
    if not re.fullmatch(r"\w[\w .-]{0,62}", name):
        raise Invalid.field(field, "must be 1 to 63 letters, digits, spaces, dots, hyphens or underscores")
    return name


def ensure_workspace(name: str) -> Workspace:
    """The row and its schema are made in one transaction, so a crash leaves neither."""
    name = clean_name(name, field="workspace")
    with transaction.atomic():
        lock(f"workspace {name}")
        workspace = Workspace.objects.filter(name=name).first()
        if workspace is None:
            workspace_id = uuid4()
            workspace = Workspace(id=workspace_id, name=name, schema_name=schema_of(workspace_id))
            workspace.save(verbosity=0)
    return workspace


def migrate_all() -> None:
    known = set(MigrationLoader(None).graph.nodes)
    if known - _applied("public"):
        call_command("migrate_schemas", shared=True, interactive=False, verbosity=0)
    for schema in map(schema_of, workspace_ids()):
        if known - _applied(schema):
            call_command("migrate_schemas", tenant=True, schema_name=schema, interactive=False, verbosity=0)


def _applied(schema: str) -> set[tuple[str, str]]:
    with schema_context(schema), connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass(%s) IS NOT NULL", [f"{schema}.django_migrations"])
        if cursor.fetchone() == (False,):
            return set()
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())
