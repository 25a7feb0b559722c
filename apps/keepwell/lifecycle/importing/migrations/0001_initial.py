import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("operations", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "operation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="operations.operation",
                    ),
                ),
                ("dry_run", models.BooleanField()),
                ("options", models.JSONField(null=True)),
                ("rows", models.IntegerField(default=0)),
                ("staged", models.BooleanField(default=False)),
                ("turn", models.IntegerField(default=0)),
                ("redactions", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("memory_id", models.UUIDField()),
                ("said_at", models.DateTimeField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("user_id", ""), _negated=True),
                        fields=["realm_id", "user_id"],
                        name="import_receipt_user_id",
                    ),
                    models.Index(
                        condition=models.Q(("agent_id", ""), _negated=True),
                        fields=["realm_id", "agent_id"],
                        name="import_receipt_agent_id",
                    ),
                    models.Index(
                        condition=models.Q(("run_id", ""), _negated=True),
                        fields=["realm_id", "run_id"],
                        name="import_receipt_run_id",
                    ),
                    models.Index(
                        condition=models.Q(("shared", ""), _negated=True),
                        fields=["realm_id", "shared"],
                        name="import_receipt_shared",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Row",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("number", models.IntegerField()),
                ("line", models.BigIntegerField()),
                ("content", models.JSONField(null=True)),
                ("said_at", models.DateTimeField(null=True)),
                ("slot", models.UUIDField(null=True)),
                ("digest", models.UUIDField(null=True)),
                ("occurrence", models.IntegerField(default=1)),
                ("turn", models.IntegerField(null=True)),
                ("result", models.TextField(default="")),
                ("cause", models.TextField(default="")),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="importing.import"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["source", "turn"], name="import_row_turn")],
                "constraints": [models.UniqueConstraint(fields=("source", "number"), name="import_row_place")],
            },
        ),
    ]
