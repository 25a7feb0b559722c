"""Notes whose address nothing but an inviter has vouched for."""

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def mark_unproved(apps: Apps, _editor: object) -> None:
    """Nothing records how an account was made. Without mail, any that has a password may be an invited one."""
    if not settings.SENDS_MAIL:
        with_password = apps.get_model("accounts", "Person").objects.exclude(password__startswith="!")
        with_password.exclude(email="owner@localhost").update(vouched_for=True)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_initial")]

    operations = [
        migrations.AddField(model_name="person", name="vouched_for", field=models.BooleanField(default=False)),
        migrations.RunPython(mark_unproved, migrations.RunPython.noop, elidable=True),
    ]
