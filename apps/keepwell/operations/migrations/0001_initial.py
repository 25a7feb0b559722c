import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Subscription",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("project_id", models.UUIDField(db_index=True)),
                ("events", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("endpoint_id", models.UUIDField()),
                ("event_id", models.UUIDField()),
                ("event", models.TextField()),
                ("memory_id", models.UUIDField(db_index=True, null=True)),
                ("data", models.JSONField()),
                ("created_at", models.DateTimeField()),
                ("status", models.TextField(default="pending")),
                ("cause", models.TextField(default="")),
                ("due_at", models.DateTimeField(null=True)),
                ("failing_since", models.DateTimeField(null=True)),
                ("attempts", models.IntegerField(default=0)),
                ("log", models.JSONField(default=list)),
            ],
            options={
                "verbose_name_plural": "webhook deliveries",
                "indexes": [
                    models.Index(fields=["endpoint_id", "created_at", "id"], name="delivery_listed"),
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["endpoint_id", "due_at"],
                        name="delivery_due",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Operation",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("kind", models.TextField()),
                ("queue", models.TextField(db_default="interactive")),
                ("status", models.TextField(default="pending")),
                ("actor", models.JSONField()),
                ("request_id", models.TextField(db_default="")),
                ("payload", models.JSONField()),
                ("redactions", models.JSONField()),
                ("progress", models.JSONField(null=True)),
                ("result", models.JSONField(null=True)),
                ("error", models.JSONField(null=True)),
                ("attempts", models.IntegerField(default=0)),
                ("last_attempt", models.IntegerField()),
                ("free_at", models.DateTimeField()),
                ("resend_at", models.DateTimeField(null=True)),
                ("turn", models.TextField(default="")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["realm_id", "created_at"], name="operation_listed"),
                    models.Index(
                        condition=models.Q(("resend_at__isnull", False)), fields=["resend_at"], name="operation_open"
                    ),
                    models.Index(
                        condition=models.Q(("turn", ""), _negated=True),
                        fields=["turn", "queue", "free_at"],
                        name="operation_in_line",
                    ),
                    models.Index(
                        condition=models.Q(("status", "running")), fields=["free_at"], name="operation_running"
                    ),
                    models.Index(
                        condition=models.Q(("status", "failed")),
                        fields=["realm_id", "finished_at"],
                        name="operation_failed",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="StoredReply",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("project_id", models.UUIDField()),
                ("request_digest", models.TextField()),
                ("status", models.IntegerField()),
                ("body", models.BinaryField()),
                (
                    "mentions",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
            options={
                "indexes": [django.contrib.postgres.indexes.GinIndex(fields=["mentions"], name="reply_mentions")],
            },
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("erasure_id", models.UUIDField()),
                ("project_id", models.UUIDField()),
                ("digest", models.TextField()),
                ("erased_at", models.DateTimeField()),
            ],
            options={
                "indexes": [models.Index(fields=["project_id", "erased_at"], name="tombstone_since")],
                "constraints": [models.UniqueConstraint(fields=("erasure_id", "project_id"), name="tombstone_once")],
            },
        ),
    ]
