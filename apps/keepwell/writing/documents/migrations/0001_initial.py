import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("name", models.TextField()),
                ("namespace", models.TextField()),
                ("uploads", models.IntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("scope_digest", "name"), name="document_name")],
            },
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("version_id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("number", models.IntegerField()),
                ("operation_id", models.UUIDField()),
                ("imported_by", models.UUIDField(null=True)),
                ("document_name", models.TextField()),
                ("namespace", models.TextField()),
                ("title", models.TextField()),
                ("metadata", models.JSONField()),
                ("hints", models.JSONField()),
                ("size", models.IntegerField()),
                ("sha256", models.TextField()),
                ("redactions", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("format", models.TextField(default="")),
                ("encoding", models.TextField(default="")),
                ("content", models.TextField(default="")),
                ("pages", models.IntegerField(null=True)),
                ("chunk_count", models.IntegerField(default=0)),
                ("embedded", models.IntegerField(default=0)),
                ("published_at", models.DateTimeField(null=True)),
                ("retired_at", models.DateTimeField(null=True)),
                (
                    "document",
                    models.ForeignKey(
                        db_column="document_row",
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="documents.document",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("row", models.BigAutoField(primary_key=True, serialize=False)),
                ("id", models.UUIDField(unique=True)),
                ("passage_key", models.UUIDField(db_index=True)),
                ("text", models.TextField()),
                ("start_offset", models.IntegerField()),
                ("end_offset", models.IntegerField()),
                ("page", models.IntegerField(null=True)),
                ("heading", models.TextField()),
                ("occurred_start", models.DateField(null=True)),
                ("occurred_end", models.DateField(null=True)),
                ("version", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="documents.version")),
            ],
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("user_id", ""), _negated=True),
                fields=["realm_id", "user_id"],
                name="version_user_id",
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("agent_id", ""), _negated=True),
                fields=["realm_id", "agent_id"],
                name="version_agent_id",
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("run_id", ""), _negated=True), fields=["realm_id", "run_id"], name="version_run_id"
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("shared", ""), _negated=True), fields=["realm_id", "shared"], name="version_shared"
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("published_at__isnull", False), ("retired_at__isnull", True)),
                fields=["realm_id", "created_at"],
                name="version_listed",
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("document", "number"), name="version_number"),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                condition=models.Q(("published_at__isnull", False), ("retired_at__isnull", True)),
                fields=("document",),
                name="version_current",
            ),
        ),
    ]
