import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Account",
            fields=[
                ("workspace_id", models.UUIDField(primary_key=True, serialize=False)),
                ("customer_key", models.UUIDField(default=uuid.uuid4)),
                ("customer_id", models.TextField(db_index=True, default="")),
                ("customer_since", models.DateTimeField(null=True)),
                ("tally", models.JSONField(default=dict)),
                ("tally_until", models.DateTimeField(null=True)),
                ("checkout_at", models.DateTimeField(null=True)),
                ("subscription_id", models.TextField(default="")),
                ("status", models.TextField(default="")),
                ("plan", models.TextField(default="")),
                ("plan_since", models.DateTimeField(null=True)),
                ("period_start", models.DateTimeField(null=True)),
                ("period_end", models.DateTimeField(null=True)),
                ("cancel_at", models.DateTimeField(null=True)),
                ("grace_until", models.DateTimeField(null=True)),
                ("lapsed", models.BooleanField(default=False)),
                ("next_plan", models.TextField(default="")),
                ("change_at", models.DateTimeField(null=True)),
                ("flushed", models.BooleanField(default=False)),
                ("ending", models.BooleanField(default=False)),
                ("sync_at", models.DateTimeField(db_index=True, null=True)),
                ("failures", models.IntegerField(default=0)),
                ("retry_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="MeterEvent",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("meter", models.TextField()),
                ("amount", models.BigIntegerField()),
                ("used_at", models.DateTimeField()),
                ("stamp", models.DateTimeField()),
                (
                    "state",
                    models.TextField(
                        choices=[("waiting", "Waiting"), ("sent", "Sent"), ("rejected", "Rejected")], default="waiting"
                    ),
                ),
                ("tried_at", models.DateTimeField(null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="events", to="billing.account"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["account", "sent_at"], name="event_sent"),
                    models.Index(condition=models.Q(("state", "waiting")), fields=["account"], name="event_waiting"),
                ],
            },
        ),
    ]
