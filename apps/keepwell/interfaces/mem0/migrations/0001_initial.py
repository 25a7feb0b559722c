"""Indexes for the ids that Mem0 has and our scopes lack, as owners.py spells them. Other records are not in them."""

from django.db import migrations

APPS = """jsonb_path_query_array(metadata, 'strict $.app_id ? (@.type() == "string" && @ != "")', '{}', true)"""
RUNS = "jsonb_path_query_array(sources, '$[*].run_id')"


class Migration(migrations.Migration):
    dependencies = [("memories", "0001_initial"), ("conversations", "0001_initial")]

    operations = [
        migrations.RunSQL(
            [f"CREATE INDEX {name} ON {table} USING gin (({listed})) WHERE {listed} <> '[]'"], [f"DROP INDEX {name}"]
        )
        for name, table, listed in [
            ("memory_app", "memories_memory", APPS),
            ("memory_cited_run", "memories_memory", RUNS),
            ("message_app", "conversations_message", APPS),
        ]
    ]
