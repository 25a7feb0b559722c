"""Migrating many workspaces."""

from uuid import uuid4

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from keepwell.core.errors import KeepwellError
from keepwell.workspaces.tenants.migrating import is_migrated, migrate_all
from keepwell.workspaces.tenants.provisioning import ensure_workspace


def test_a_failure_names_its_workspace_and_the_next_run_goes_on_from_there(database):
    first, broken, last = workspaces = [ensure_workspace(uuid4().hex) for _ in range(3)]
    for workspace in workspaces:
        call_command(
            "migrate_schemas", "evaluation", "zero", tenant=True, schema_name=workspace.schema_name, verbosity=0
        )
    table = next(apps.get_app_config("evaluation").get_models())._meta.db_table
    said = []

    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE {broken.schema_name}.{table} ()")
    with pytest.raises(KeepwellError) as failure:
        migrate_all(said.append)
    was_migrated = is_migrated()
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE {broken.schema_name}.{table}")
    migrate_all(said.append)

    assert failure.value.detail.startswith(f"Migrating the workspace {broken.name} failed")
    assert f'relation "{table}" already exists' in failure.value.detail
    assert said == [
        f"Migrated workspace 1 of 3: {first.name}",
        f"Migrated workspace 1 of 2: {broken.name}",
        f"Migrated workspace 2 of 2: {last.name}",
    ]
    assert (was_migrated, is_migrated()) == (False, True)
