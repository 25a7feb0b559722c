"""Digests again the memories that have decomposed accents, so that the composed spelling repeats them."""

import json
import unicodedata
from uuid import uuid5

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

WORDS = ("text", "value", "episode", "procedure", "relations")
DECOMPOSED = f"concat({', '.join(WORDS)}) IS NOT NFC NORMALIZED"


def composed(value: object) -> object:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, list):
        return [composed(member) for member in value]
    if isinstance(value, dict):
        return {name: composed(member) for name, member in value.items()}
    return value


def digest_again(apps: Apps, schema_editor: object) -> None:
    rows = apps.get_model("memories", "Memory").objects.filter(RawSQL(DECOMPOSED, (), output_field=BooleanField()))
    for row in rows.iterator():
        app = row.metadata.get("app_id")
        home = uuid5(row.scope_digest, app) if app and isinstance(app, str) else row.scope_digest
        said = {name: composed(getattr(row, name)) for name in WORDS}
        said |= {name: getattr(row, name) for name in ("kind", "namespace", "key", "occurred_start", "occurred_end")}
        statement = uuid5(home, json.dumps(said, sort_keys=True, ensure_ascii=False, default=str))
        slot = statement if row.slot == row.statement else row.slot
        rows.filter(row=row.row).update(statement=statement, slot=slot)


class Migration(migrations.Migration):
    dependencies = [("memories", "0002_append_only")]

    operations = [migrations.RunPython(digest_again, migrations.RunPython.noop, elidable=True)]
