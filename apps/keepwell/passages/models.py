"""Passages, and the record of which model embedded them."""

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from pgvector.django import HalfVectorField


class Space(models.Model):
    """One embedding model's vector space. Vectors are only ever compared within one."""

    model = models.TextField(unique=True)
    name = models.TextField()
    """As the setting gave it. `model` is the embedder's identity."""
    dimensions = models.IntegerField()
    active = models.BooleanField()
    wants_index = models.BooleanField(default=False)
    surveyed_to = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["active"], condition=models.Q(active=True), name="one_active_space")
        ]


class Passage(models.Model):
    """One window of a record's text. Records point here by `key`; equal texts in one scope share theirs."""

    key = models.UUIDField()
    position = models.IntegerField()
    space = models.ForeignKey(Space, models.PROTECT, db_index=False)
    scope_digest = models.UUIDField()
    length = models.IntegerField()
    embedding = HalfVectorField()
    lexemes = SearchVectorField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "space", "position"], name="passage_place")]
        indexes = [GinIndex(fields=["lexemes"], name="passage_lexemes")]
