import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("action", models.TextField()),
                ("effect", models.TextField()),
                ("rule", models.TextField()),
                ("memory_id", models.UUIDField(null=True)),
                ("namespace", models.TextField()),
                ("kind", models.TextField()),
                ("origin", models.TextField()),
                ("actor", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["realm_id", "created_at"], name="decision_listed"),
                    models.Index(fields=["memory_id"], name="decision_memory"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("status", models.TextField(default="open")),
                ("action", models.TextField()),
                ("memory_id", models.UUIDField()),
                ("memory_version", models.IntegerField()),
                ("namespace", models.TextField()),
                ("origin", models.TextField()),
                ("change", models.JSONField()),
                ("rule", models.TextField()),
                ("requested_by", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("decided_by", models.JSONField(null=True)),
                ("decided_at", models.DateTimeField(null=True)),
                ("decided_reason", models.TextField(default="")),
            ],
            options={
                "indexes": [
                    models.Index(fields=["realm_id", "status", "created_at"], name="review_listed"),
                    models.Index(fields=["memory_id"], name="review_memory"),
                ],
            },
        ),
        migrations.CreateModel(
            name="RuleSetVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("version", models.IntegerField()),
                ("rules", models.JSONField()),
                ("created_by", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("realm_id", "version"), name="rule_set_version")],
            },
        ),
        migrations.CreateModel(
            name="UndoMark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("memory_id", models.UUIDField(db_index=True)),
                ("number", models.BigIntegerField()),
                ("left_out", models.BooleanField()),
                ("operation_id", models.UUIDField(db_index=True)),
            ],
            options={
                "indexes": [models.Index(fields=["realm_id", "number", "id"], name="undo_mark_latest")],
            },
        ),
    ]
