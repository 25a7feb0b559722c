"""Makes one schema as it was when a backup was taken, and fills it."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django_tenants.utils import schema_context
from psycopg.sql import SQL, Identifier

from keepwell.lifecycle.backup import layout
from keepwell.lifecycle.backup.format import Reader, Unreadable, blocks, table_member


def load(reader: Reader, schema: str, *, into: str) -> None:
    """Migrates the schema `into`, which has none of Keepwell's tables yet, and fills it from the backup's `schema`.

    Call this in a transaction.
    """
    contents = reader.manifest.schemas[schema]
    with schema_context(into):
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        needed = dict.fromkeys(step for target in contents.migrations for step in graph.forwards_plan(target))
        if needed.keys() != set(contents.migrations):
            raise Unreadable(f"The backup is damaged: {schema} lacks a migration that its others need.")
        for step in needed:
            # Elidable operations only change rows. There are no rows yet, and the public schema may not be the backup's
            # yet.
            migration = graph.nodes[step]
            migration.operations = [operation for operation in migration.operations if not operation.elidable]
        executor.migrate(contents.migrations, [(graph.nodes[step], False) for step in needed])
    with connection.cursor() as wrapper:
        cursor = wrapper.cursor
        expected = layout.columns(cursor, into, frozenset(contents.migrations))
        for table in sorted(expected.keys() | contents.tables.keys()):
            if table not in contents.tables or contents.tables[table].columns != expected.get(table):
                raise Unreadable(f"The backup is damaged: {schema}.{table} is not as its migrations make it.")
        # A migration that adds a foreign key leaves it immediate, and tables come in no order.
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        for table, columns in expected.items():
            name = table_member(schema, table)
            names = SQL(", ").join(map(Identifier, columns))
            statement = SQL("COPY {} ({}) FROM STDIN").format(Identifier(into, table), names)
            with reader.member(name) as member, cursor.copy(statement) as rows:
                for block in blocks(member):
                    rows.write(block)
            if cursor.rowcount != contents.tables[table].rows:
                raise Unreadable(f"The backup is damaged: {name} does not hold as many rows as the manifest counts.")
            if cursor.rowcount:
                cursor.execute(f"ANALYZE {Identifier(into, table).as_string()}")
        for sequence, last in contents.sequences.items():
            cursor.execute("SELECT setval(%s::regclass, %s::bigint)", [Identifier(into, sequence).as_string(), last])
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
