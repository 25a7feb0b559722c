import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Watermark",
            fields=[
                ("realm_id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Clue",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scope_digest", models.UUIDField(db_index=True)),
                ("key", models.BigIntegerField()),
                ("memory_id", models.UUIDField()),
                ("said_at", models.DateTimeField()),
                ("occasion", models.BigIntegerField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["key", "-said_at"], name="clue_key")],
                "constraints": [models.UniqueConstraint(fields=("memory_id", "key"), name="clue_once")],
            },
        ),
        migrations.CreateModel(
            name="Theme",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("namespace", models.TextField()),
                ("key", models.BigIntegerField()),
                ("members", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("occasions", models.IntegerField()),
                ("fingerprint", models.BigIntegerField()),
                ("observation_id", models.UUIDField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["scope_digest"], name="theme_scope")],
            },
        ),
        migrations.CreateModel(
            name="Watched",
            fields=[
                ("realm_id", models.UUIDField()),
                ("scope_digest", models.UUIDField()),
                ("user_id", models.TextField(default="")),
                ("agent_id", models.TextField(default="")),
                ("run_id", models.TextField(default="")),
                ("shared", models.TextField(default="")),
                ("memory_id", models.UUIDField(primary_key=True, serialize=False)),
                ("namespace", models.TextField()),
                ("entry", models.BigIntegerField()),
                ("stage", models.SmallIntegerField(null=True)),
                ("changed_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("verified_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("stage__isnull", False)),
                        fields=["realm_id", "scope_digest", "stage", "entry"],
                        name="watched_backlog",
                    ),
                    models.Index(
                        condition=models.Q(("expires_at__isnull", False)),
                        fields=["realm_id", "expires_at"],
                        name="watched_ends",
                    ),
                    models.Index(
                        condition=models.Q(("verified_at__isnull", False)),
                        fields=["realm_id", "verified_at"],
                        name="watched_ages",
                    ),
                ],
            },
        ),
    ]
