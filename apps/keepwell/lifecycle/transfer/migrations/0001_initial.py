import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("purpose", models.TextField()),
                ("name", models.TextField(default="")),
                ("format", models.TextField(default="archive")),
                ("includes_workspace", models.BooleanField(default=False)),
                ("path", models.TextField(default="")),
                ("size", models.BigIntegerField(default=0)),
                ("sha256", models.TextField(default="")),
                ("counts", models.JSONField(default=dict)),
                ("setup", models.JSONField(default=dict)),
                ("taken_at", models.DateTimeField(null=True)),
                ("created_by", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["realm_id", "purpose", "created_at"], name="stored_file_listed")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("purpose", "snapshot")), fields=("realm_id", "name"), name="snapshot_name"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="SnapshotMemory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("lineage", models.TextField(db_collation="C")),
                ("updated_at", models.DateTimeField()),
                ("state", models.JSONField()),
                (
                    "snapshot",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="transfer.storedfile"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("snapshot", "lineage"), name="snapshot_memory")],
            },
        ),
    ]
