import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Head",
            fields=[
                ("realm_id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.BigIntegerField(default=0)),
                ("link", models.TextField(default="")),
                ("recorded_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("number", models.BigIntegerField()),
                ("recorded_at", models.DateTimeField()),
                ("action", models.TextField()),
                ("memory_id", models.UUIDField()),
                ("role", models.TextField()),
                ("key_id", models.UUIDField(null=True)),
                ("operation_id", models.UUIDField(null=True)),
                ("payload", models.TextField(null=True)),
                ("salt", models.TextField(null=True)),
                ("digest", models.TextField()),
                ("link", models.TextField()),
            ],
            options={
                "indexes": [models.Index(fields=["memory_id", "number"], name="entry_history")],
                "constraints": [models.UniqueConstraint(fields=("realm_id", "number"), name="entry_place")],
            },
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("row", models.BigAutoField(primary_key=True, serialize=False)),
                ("known_from", models.DateTimeField()),
                ("known_to", models.DateTimeField(null=True)),
                ("hidden", models.BooleanField()),
                ("slot", models.UUIDField()),
                ("statement", models.UUIDField()),
                ("passage_key", models.UUIDField()),
                ("last_said_at", models.DateTimeField()),
                ("id", models.UUIDField()),
                ("version", models.IntegerField()),
                ("standing", models.TextField()),
                ("kind", models.TextField()),
                ("namespace", models.TextField()),
                ("key", models.TextField()),
                ("text", models.TextField()),
                ("value", models.JSONField(null=True)),
                ("episode", models.JSONField(null=True)),
                ("procedure", models.JSONField(null=True)),
                ("metadata", models.JSONField()),
                ("occurred_start", models.DateField(null=True)),
                ("occurred_end", models.DateField(null=True)),
                ("offset_seconds", models.IntegerField()),
                ("relations", models.JSONField()),
                ("entities", models.JSONField()),
                ("origin", models.TextField()),
                ("confidence", models.FloatField()),
                ("sources", models.JSONField()),
                ("sightings", models.JSONField()),
                ("evidence_count", models.IntegerField()),
                ("valid_from", models.DateTimeField()),
                ("valid_to", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("superseded_by", models.UUIDField(null=True)),
                ("closed", models.BooleanField()),
                ("conflicts_with", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("created_by", models.JSONField()),
                ("created_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                ("last_verified_at", models.DateTimeField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("user_id", ""), _negated=True),
                        fields=["realm_id", "user_id"],
                        name="memory_user_id",
                    ),
                    models.Index(
                        condition=models.Q(("agent_id", ""), _negated=True),
                        fields=["realm_id", "agent_id"],
                        name="memory_agent_id",
                    ),
                    models.Index(
                        condition=models.Q(("run_id", ""), _negated=True),
                        fields=["realm_id", "run_id"],
                        name="memory_run_id",
                    ),
                    models.Index(
                        condition=models.Q(("shared", ""), _negated=True),
                        fields=["realm_id", "shared"],
                        name="memory_shared",
                    ),
                    models.Index(fields=["id", "known_from"], name="memory_revisions"),
                    models.Index(fields=["realm_id", "created_at", "id"], name="memory_listed"),
                    models.Index(
                        condition=models.Q(("known_to__isnull", True)),
                        fields=["slot", "valid_to"],
                        name="memory_slot_ends",
                    ),
                    models.Index(
                        condition=models.Q(("known_to__isnull", True)),
                        fields=["slot", "last_said_at"],
                        name="memory_slot_said",
                    ),
                    models.Index(
                        condition=models.Q(("known_to__isnull", True)),
                        fields=["statement", "last_said_at"],
                        name="memory_statement",
                    ),
                    models.Index(fields=["realm_id", "valid_from"], name="memory_said"),
                    models.Index(
                        condition=models.Q(("occurred_start__isnull", False)),
                        fields=["realm_id", "occurred_start"],
                        name="memory_dated",
                    ),
                    models.Index(
                        condition=models.Q(("kind", "observation")), fields=["scope_digest"], name="memory_observations"
                    ),
                    models.Index(condition=models.Q(("namespace", "policy")), fields=["realm_id"], name="memory_rule"),
                    models.Index(
                        condition=models.Q(("known_to__isnull", True), ("hidden", True)),
                        fields=["realm_id", "known_from"],
                        name="memory_deleted",
                    ),
                    models.Index(
                        condition=models.Q(("expires_at__isnull", False)),
                        fields=["realm_id", "expires_at"],
                        name="memory_expiring",
                    ),
                    models.Index(
                        condition=models.Q(("conflicts_with", []), _negated=True),
                        fields=["realm_id", "created_at"],
                        name="memory_conflicted",
                    ),
                    models.Index(fields=["passage_key"], name="memory_passage"),
                    models.Index(
                        condition=models.Q(("key", ""), _negated=True), fields=["realm_id", "key"], name="memory_key"
                    ),
                    models.Index(
                        condition=models.Q(("known_to__isnull", True), ("superseded_by__isnull", False)),
                        fields=["superseded_by"],
                        name="memory_successor",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("known_to__isnull", True)), fields=("id",), name="memory_current"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Naming",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("memory_row", models.BigIntegerField()),
                ("graph_digest", models.UUIDField()),
                ("entity_id", models.UUIDField()),
                ("name", models.TextField()),
                ("known_as", models.TextField()),
                ("type", models.TextField()),
                ("alias", models.TextField()),
                ("first_word", models.TextField()),
                ("predicates", models.TextField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["entity_id", "memory_row"], name="naming_entity"),
                    models.Index(fields=["memory_row"], include=("entity_id",), name="naming_memory"),
                    models.Index(fields=["graph_digest", "first_word"], name="naming_word"),
                ],
            },
        ),
    ]
