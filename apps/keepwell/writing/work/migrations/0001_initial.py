import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Handoff",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("summary", models.TextField(default="")),
                ("completed", models.JSONField()),
                ("remaining", models.JSONField()),
                ("task_ids", models.JSONField()),
                ("proposal_ids", models.JSONField()),
                ("created_by", models.JSONField()),
                ("imported_by", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "indexes": [models.Index(fields=["realm_id", "created_at", "id"], name="handoff_listed")],
            },
        ),
        migrations.CreateModel(
            name="Work",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("task_id", models.TextField(default="")),
                ("namespace", models.TextField()),
                ("status", models.TextField()),
                ("state", models.JSONField()),
                ("version", models.IntegerField()),
                ("episode_id", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                ("updated_by", models.JSONField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("user_id", ""), _negated=True),
                        fields=["realm_id", "user_id"],
                        name="work_user_id",
                    ),
                    models.Index(
                        condition=models.Q(("agent_id", ""), _negated=True),
                        fields=["realm_id", "agent_id"],
                        name="work_agent_id",
                    ),
                    models.Index(
                        condition=models.Q(("run_id", ""), _negated=True),
                        fields=["realm_id", "run_id"],
                        name="work_run_id",
                    ),
                    models.Index(
                        condition=models.Q(("shared", ""), _negated=True),
                        fields=["realm_id", "shared"],
                        name="work_shared",
                    ),
                    models.Index(fields=["realm_id", "status", "created_at"], name="work_listed"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.IntegerField()),
                ("state", models.JSONField()),
                ("changed", models.JSONField()),
                ("reason", models.TextField(default="")),
                ("actor", models.JSONField()),
                ("imported_by", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField()),
                (
                    "work",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="work.work"),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("work", "version"), name="revision_place")],
            },
        ),
    ]
