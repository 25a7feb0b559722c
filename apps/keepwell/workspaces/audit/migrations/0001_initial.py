import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("realm_id", models.UUIDField()),
                ("event", models.TextField()),
                ("role", models.TextField()),
                ("key_id", models.UUIDField(null=True)),
                ("subject_id", models.UUIDField(null=True)),
                ("details", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "indexes": [models.Index(fields=["realm_id", "created_at"], name="audit_listed")],
            },
        ),
    ]
