"""Passages, and the record of which model embedded them."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from pgvector.django import HalfVectorField


class Space(models.Model):
    """One embedding model's vector space. Vectors are only ever compared within one."""

    model = models.TextField()
    name = models.TextField()
    """The model's name as the setting gave it. `model` is the embedder's identity."""
    address = models.TextField(default="")
    """The URL and key of the endpoint that serves the model, encrypted."""
    dimensions = models.IntegerField()
    active = models.BooleanField()
    accepted = ArrayField(models.TextField(), null=True)
    """The embedders that a server may be set to: those this workspace has used. Null until one has served it."""
    revision = models.IntegerField(default=0)
    """This goes up when rows are rewritten, so that no process goes on using its cache of them."""
    copied_to = models.BigIntegerField(default=0)
    """This space has a copy of each of the active space's passages up to this id."""
    left_at = models.DateTimeField(null=True)
    """When the workspace switched away from this space. A rollback returns to the space that was left last."""
    dropping = models.BooleanField(default=False)
    wants_index = models.BooleanField(default=False)
    surveyed_to = models.BigIntegerField(default=0)
    """The latest passage's id at the last check for a scope that is large enough to need an index."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["active"], condition=models.Q(active=True), name="one_active_space"),
            models.UniqueConstraint(fields=["model"], condition=models.Q(dropping=False), name="one_space_a_model"),
        ]


class Passage(models.Model):
    """One window of a record's text. Records point here by `key`; equal texts in one scope share theirs.

    Deleting one deletes its copies in other spaces, by a trigger, unless its own space is being dropped.
    """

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
