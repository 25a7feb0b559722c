import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Feedback",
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
                ("recall_id", models.UUIDField(null=True)),
                ("key_id", models.UUIDField(null=True)),
                ("signal", models.TextField()),
                ("reward", models.FloatField(null=True)),
                ("reason", models.TextField(default="")),
                ("review_id", models.UUIDField(null=True)),
                ("imported_by", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "verbose_name_plural": "feedback",
                "indexes": [
                    models.Index(
                        condition=models.Q(("user_id", ""), _negated=True),
                        fields=["realm_id", "user_id"],
                        name="feedback_user_id",
                    ),
                    models.Index(
                        condition=models.Q(("agent_id", ""), _negated=True),
                        fields=["realm_id", "agent_id"],
                        name="feedback_agent_id",
                    ),
                    models.Index(
                        condition=models.Q(("run_id", ""), _negated=True),
                        fields=["realm_id", "run_id"],
                        name="feedback_run_id",
                    ),
                    models.Index(
                        condition=models.Q(("shared", ""), _negated=True),
                        fields=["realm_id", "shared"],
                        name="feedback_shared",
                    ),
                    models.Index(fields=["realm_id", "created_at"], name="feedback_listed"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Subject",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("memory_id", models.UUIDField(db_index=True)),
                ("place", models.IntegerField()),
                (
                    "feedback",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="subjects", to="feedback.feedback"
                    ),
                ),
            ],
            options={
                "verbose_name": "feedback subject",
            },
        ),
    ]
