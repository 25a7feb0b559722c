import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("project_id", models.UUIDField()),
                ("digests", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                ("counts", models.JSONField(default=dict)),
                ("receipt", models.JSONField(null=True)),
                ("created_at", models.DateTimeField()),
            ],
            options={
                "indexes": [models.Index(fields=["project_id", "created_at"], name="erasure_listed")],
            },
        ),
    ]
