import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0002_pgvector"),
    ]

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("settings", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "branched_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="branches",
                        to="projects.project",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="tenants.workspace")),
            ],
        ),
        migrations.CreateModel(
            name="RateWindow",
            fields=[
                (
                    "workspace",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="tenants.workspace",
                    ),
                ),
                ("ends_at", models.DateTimeField()),
                ("used", models.IntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="LlmChoice",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="projects.project",
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                ("url", models.TextField(default="")),
                ("model", models.TextField(default="")),
                ("sealed_key", models.BinaryField(default=b"")),
                ("instructions", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Key",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.TextField(default="")),
                ("digest", models.TextField(unique=True)),
                ("prefix", models.TextField()),
                ("role", models.TextField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                (
                    "namespaces",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                ("short_lived", models.BooleanField(default=False)),
                ("replaced_by", models.UUIDField(null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="made",
                        to="projects.key",
                    ),
                ),
                ("project", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="projects.project")),
            ],
        ),
        migrations.AddConstraint(
            model_name="project",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="project_name"),
        ),
        migrations.AddIndex(
            model_name="key",
            index=models.Index(fields=["created_by", "expires_at"], name="key_made"),
        ),
        migrations.AddIndex(
            model_name="key",
            index=models.Index(fields=["project", "short_lived", "created_at"], name="key_listed"),
        ),
        migrations.AddIndex(
            model_name="key",
            index=models.Index(
                condition=models.Q(("short_lived", True), models.Q(("prefix", ""), _negated=True)),
                fields=["expires_at"],
                name="key_untidied",
            ),
        ),
    ]
