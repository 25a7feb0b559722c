import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("project_id", models.UUIDField()),
                ("suite", models.TextField()),
                ("passed", models.IntegerField()),
                ("cases", models.IntegerField()),
                ("stages", models.JSONField()),
                ("setting", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "verbose_name": "evaluation run",
                "indexes": [models.Index(fields=["project_id", "created_at"], name="evaluationrun_listed")],
            },
        ),
        migrations.CreateModel(
            name="SavedCase",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("step", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "indexes": [models.Index(fields=["realm_id", "created_at"], name="savedcase_listed")],
            },
        ),
        migrations.CreateModel(
            name="Expectation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("wanted", models.BooleanField()),
                ("text", models.TextField()),
                ("memory_id", models.UUIDField(db_index=True, null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="expectations",
                        to="evaluation.savedcase",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Failure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("name", models.TextField()),
                ("stage", models.TextField()),
                ("cause", models.TextField()),
                (
                    "expectation",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="evaluation.expectation"
                    ),
                ),
                (
                    "of",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="failures", to="evaluation.run"
                    ),
                ),
            ],
            options={
                "verbose_name": "evaluation failure",
                "indexes": [models.Index(fields=["realm_id"], name="failure_realm")],
            },
        ),
        migrations.AddIndex(
            model_name="expectation",
            index=models.Index(fields=["realm_id"], name="expectation_realm"),
        ),
    ]
