"""Keeps vectors and lexemes in their row. Fetching each from TOAST makes an exact scan several times slower."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("passages", "0001_initial")]

    operations = [
        migrations.RunSQL(
            """ALTER TABLE passages_passage
               ALTER embedding SET STORAGE MAIN, ALTER lexemes SET STORAGE MAIN, SET (toast_tuple_target = 8160)"""
        )
    ]
