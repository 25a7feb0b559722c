from typing import Any

from django.db import migrations, models


def mark_local_shell(apps: Any, _schema_editor: object) -> None:
    """`keepwell up` made its key with these values."""
    apps.get_model("projects", "Key").objects.filter(
        project__workspace__name="default",
        project__name="default",
        name="local shell",
        role="admin",
        user_id="",
        created_by=None,
    ).update(teammate=True)


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_set_by")]

    operations = [
        migrations.AddField(
            model_name="key",
            name="teammate",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.RunPython(mark_local_shell, migrations.RunPython.noop, elidable=True),
    ]
