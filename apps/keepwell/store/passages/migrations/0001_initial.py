import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import pgvector.django.halfvec
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Space",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.TextField()),
                ("name", models.TextField()),
                ("address", models.TextField(default="")),
                ("dimensions", models.IntegerField()),
                ("active", models.BooleanField()),
                (
                    "accepted",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), null=True, size=None),
                ),
                ("revision", models.IntegerField(default=0)),
                ("copied_to", models.BigIntegerField(default=0)),
                ("left_at", models.DateTimeField(null=True)),
                ("dropping", models.BooleanField(default=False)),
                ("wants_index", models.BooleanField(default=False)),
                ("surveyed_to", models.BigIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("active", True)), fields=("active",), name="one_active_space"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("dropping", False)), fields=("model",), name="one_space_a_model"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.UUIDField()),
                ("position", models.IntegerField()),
                ("scope_digest", models.UUIDField()),
                ("length", models.IntegerField()),
                ("embedding", pgvector.django.halfvec.HalfVectorField()),
                ("lexemes", django.contrib.postgres.search.SearchVectorField()),
                ("text", models.TextField()),
                (
                    "space",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="passages.space"),
                ),
            ],
            options={
                "indexes": [django.contrib.postgres.indexes.GinIndex(fields=["lexemes"], name="passage_lexemes")],
                "constraints": [models.UniqueConstraint(fields=("key", "space", "position"), name="passage_place")],
            },
        ),
    ]
