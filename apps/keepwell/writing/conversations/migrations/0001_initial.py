import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("name", models.TextField()),
                ("named", models.BooleanField()),
                ("namespace", models.TextField()),
                ("length", models.IntegerField(default=0)),
                ("opening", models.IntegerField(default=0)),
                ("path", models.UUIDField(null=True)),
                ("pair", models.UUIDField(null=True)),
                ("piecemeal", models.BooleanField(default=False)),
                ("summary", models.JSONField(null=True)),
                ("summed_up_to", models.IntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("user_id", ""), _negated=True),
                        fields=["realm_id", "user_id"],
                        name="conversation_user_id",
                    ),
                    models.Index(
                        condition=models.Q(("agent_id", ""), _negated=True),
                        fields=["realm_id", "agent_id"],
                        name="conversation_agent_id",
                    ),
                    models.Index(
                        condition=models.Q(("run_id", ""), _negated=True),
                        fields=["realm_id", "run_id"],
                        name="conversation_run_id",
                    ),
                    models.Index(
                        condition=models.Q(("shared", ""), _negated=True),
                        fields=["realm_id", "shared"],
                        name="conversation_shared",
                    ),
                    models.Index(fields=["realm_id", "created_at"], name="conversation_listed"),
                    models.Index(condition=models.Q(("named", False)), fields=["path", "id"], name="conversation_path"),
                    models.Index(condition=models.Q(("named", False)), fields=["pair", "id"], name="conversation_pair"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("scope_digest", "name", "namespace"), name="conversation_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Mark",
            fields=[
                ("row", models.BigAutoField(primary_key=True, serialize=False)),
                ("position", models.IntegerField()),
                ("id", models.TextField()),
                ("digest", models.UUIDField()),
                ("turn", models.BooleanField()),
                ("follows", models.IntegerField(null=True)),
                (
                    "thread",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="conversations.conversation"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["digest", "row"], name="mark_digest")],
                "constraints": [
                    models.UniqueConstraint(fields=("thread", "position"), name="mark_place"),
                    models.UniqueConstraint(fields=("thread", "id"), name="mark_id"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("row", models.BigAutoField(primary_key=True, serialize=False)),
                ("position", models.IntegerField()),
                ("passage_key", models.UUIDField()),
                ("indexed", models.BooleanField(default=False)),
                ("operation_id", models.UUIDField()),
                ("imported_by", models.UUIDField(null=True)),
                ("id", models.TextField()),
                ("conversation_id", models.TextField()),
                ("namespace", models.TextField()),
                ("role", models.TextField()),
                ("name", models.TextField()),
                ("origin", models.TextField()),
                ("text", models.TextField()),
                ("body", models.TextField()),
                ("metadata", models.JSONField()),
                ("said_at", models.DateTimeField()),
                ("offset_seconds", models.IntegerField()),
                ("occurred_start", models.DateField(null=True)),
                ("occurred_end", models.DateField(null=True)),
                ("created_at", models.DateTimeField()),
                (
                    "thread",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="conversations.conversation"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("user_id", ""), _negated=True),
                        fields=["realm_id", "user_id"],
                        name="message_user_id",
                    ),
                    models.Index(
                        condition=models.Q(("agent_id", ""), _negated=True),
                        fields=["realm_id", "agent_id"],
                        name="message_agent_id",
                    ),
                    models.Index(
                        condition=models.Q(("run_id", ""), _negated=True),
                        fields=["realm_id", "run_id"],
                        name="message_run_id",
                    ),
                    models.Index(
                        condition=models.Q(("shared", ""), _negated=True),
                        fields=["realm_id", "shared"],
                        name="message_shared",
                    ),
                    models.Index(fields=["realm_id", "said_at"], name="message_said"),
                    models.Index(fields=["realm_id", "created_at"], name="message_received"),
                    models.Index(
                        condition=models.Q(("occurred_start__isnull", False)),
                        fields=["realm_id", "occurred_start"],
                        name="message_dated",
                    ),
                    models.Index(fields=["passage_key"], name="message_passage"),
                    models.Index(fields=["operation_id"], name="message_operation"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("thread", "position"), name="message_place"),
                    models.UniqueConstraint(fields=("thread", "id"), name="message_id"),
                ],
            },
        ),
    ]
