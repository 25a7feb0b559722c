"""Every request counts itself here, and a count that a crash loses does no harm."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("projects", "0001_initial")]

    operations = [migrations.RunSQL("ALTER TABLE projects_ratewindow SET UNLOGGED")]
