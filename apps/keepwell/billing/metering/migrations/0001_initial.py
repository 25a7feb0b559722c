import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Allowance",
            fields=[
                ("workspace_id", models.UUIDField(primary_key=True, serialize=False)),
                ("plan", models.TextField(default="")),
                ("billed", models.BooleanField(default=False)),
                ("period_start", models.DateTimeField(null=True)),
                ("period_end", models.DateTimeField(null=True)),
                ("spending_cap", models.DecimalField(decimal_places=2, max_digits=12, null=True)),
                ("stored_memories", models.BigIntegerField(default=0)),
                ("measure_at", models.DateTimeField(db_index=True, null=True)),
                ("moved", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Use",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("workspace_id", models.UUIDField(db_index=True)),
                ("project_id", models.UUIDField()),
                ("key_id", models.UUIDField(null=True)),
                ("meter", models.TextField()),
                ("amount", models.BigIntegerField()),
                ("used_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="DailyUse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("workspace_id", models.UUIDField()),
                ("since", models.DateTimeField()),
                ("billed", models.BooleanField()),
                ("project_id", models.UUIDField()),
                ("key_id", models.UUIDField(null=True)),
                ("meter", models.TextField()),
                ("amount", models.BigIntegerField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("workspace_id", "since", "project_id", "key_id", "meter", "billed"),
                        name="daily_use_once",
                        nulls_distinct=False,
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("workspace_id", models.UUIDField()),
                ("meter", models.TextField()),
                ("amount", models.BigIntegerField()),
                ("used_at", models.DateTimeField()),
                ("sent_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["workspace_id", "used_at"], name="report_listed"),
                    models.Index(
                        condition=models.Q(("sent_at__isnull", True)), fields=["used_at"], name="report_unsent"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Threshold",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("workspace_id", models.UUIDField()),
                ("period_start", models.DateTimeField()),
                ("limit", models.TextField()),
                ("percent", models.IntegerField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("workspace_id", "period_start", "limit", "percent"), name="threshold_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("workspace_id", models.UUIDField()),
                ("since", models.DateTimeField()),
                ("meter", models.TextField()),
                ("billed", models.BooleanField()),
                ("amount", models.BigIntegerField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace_id", "since", "meter", "billed"), name="total_once")
                ],
            },
        ),
    ]
