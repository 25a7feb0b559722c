"""Installs pgvector in the public schema, where every workspace finds its types."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tenants", "0001_initial")]

    operations = [migrations.RunSQL("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")]
