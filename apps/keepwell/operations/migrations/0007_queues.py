from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("operations", "0006_request_id")]

    operations = [
        migrations.AddField("operation", "queue", models.TextField(db_default="interactive")),
        migrations.RemoveIndex("operation", "operation_in_line"),
        migrations.AddIndex(
            "operation",
            models.Index(fields=["turn", "queue", "free_at"], condition=~models.Q(turn=""), name="operation_in_line"),
        ),
    ]
