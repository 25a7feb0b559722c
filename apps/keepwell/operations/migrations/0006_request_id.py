from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("operations", "0005_turns")]

    operations = [
        migrations.AddField(model_name="operation", name="request_id", field=models.TextField(db_default="")),
    ]
