import uuid

import django.contrib.postgres.fields
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("project_id", models.UUIDField(db_index=True)),
                ("name", models.TextField()),
                ("url", models.TextField()),
                ("events", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                ("format", models.TextField()),
                ("sealed_secret", models.BinaryField()),
                ("sealed_old_secret", models.BinaryField()),
                ("old_secret_until", models.DateTimeField(null=True)),
                ("disabled_reason", models.TextField(default="")),
                ("failing_since", models.DateTimeField(null=True)),
                ("free_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expiries_told_to", models.DateTimeField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
        ),
    ]
