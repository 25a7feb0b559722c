from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0003_composed_statements"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="sort",
            field=models.TextField(null=True),
        ),
    ]
