from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="LoggedRecall",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("space_id", models.BigIntegerField(null=True)),
                ("sketch", models.TextField(db_default="", default="")),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("key_id", models.UUIDField(null=True)),
                ("kind", models.TextField()),
                ("as_of", models.DateTimeField(null=True)),
                ("known_at", models.DateTimeField(null=True)),
                ("results", models.JSONField()),
                ("milliseconds", models.FloatField()),
                ("degraded", models.BooleanField()),
                ("created_at", models.DateTimeField()),
                ("keep_until", models.DateTimeField(db_index=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["realm_id", "created_at"], name="recall_listed"),
                    models.Index(
                        condition=models.Q(("user_id", ""), _negated=True),
                        fields=["realm_id", "user_id"],
                        name="recall_user_id",
                    ),
                    models.Index(
                        condition=models.Q(("agent_id", ""), _negated=True),
                        fields=["realm_id", "agent_id"],
                        name="recall_agent_id",
                    ),
                    models.Index(
                        condition=models.Q(("run_id", ""), _negated=True),
                        fields=["realm_id", "run_id"],
                        name="recall_run_id",
                    ),
                    models.Index(
                        condition=models.Q(("shared", ""), _negated=True),
                        fields=["realm_id", "shared"],
                        name="recall_shared",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="RecallCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("hour", models.DateTimeField()),
                ("bucket", models.IntegerField()),
                ("recalls", models.IntegerField()),
                ("degraded", models.IntegerField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("realm_id", "hour", "bucket"), name="recall_count_once")
                ],
            },
        ),
    ]
