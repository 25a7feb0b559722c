"""Imports under way, their rows, and the receipts by which a row is known again."""

from django.db import models

from keepwell.core.rows import ScopedRow, scope_indexes
from keepwell.operations.models import Operation


class Import(models.Model):
    operation = models.OneToOneField(Operation, primary_key=True, on_delete=models.CASCADE)
    dry_run = models.BooleanField()
    # They can name a user, so they go when the file does.
    options = models.JSONField(null=True)
    rows = models.IntegerField(default=0)
    """How many have been read."""
    staged = models.BooleanField(default=False)
    """The whole file is in rows."""
    turn = models.IntegerField(default=0)
    """Of the last row that was settled."""
    redactions = models.JSONField(default=dict)
    encoding = models.TextField(default="")
    sample = models.JSONField(null=True)
    """A redacted line that is not ASCII, with its memory's id and its owner's. It moves into the result."""


class Row(ScopedRow):
    """A record of the file, redacted. Once the import has succeeded, only those with a cause are left."""

    class Result(models.TextChoices):
        CREATED = "created"
        REPEATED = "repeated"
        HELD = "held"
        REFUSED = "refused"
        BAD = "bad"
        SKIPPED = "skipped"

    source = models.ForeignKey(Import, on_delete=models.CASCADE, db_index=False)
    number = models.IntegerField()
    line = models.BigIntegerField()
    content = models.JSONField(null=True)
    said_at = models.DateTimeField(null=True)
    slot = models.UUIDField(null=True)
    digest = models.UUIDField(null=True)
    occurrence = models.IntegerField(default=1)
    """Among the file's rows with this digest."""
    turn = models.IntegerField(null=True)
    result = models.TextField(default="")
    cause = models.TextField(default="")
    """It quotes nothing from the file."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "number"], name="import_row_place")]
        indexes = [models.Index(fields=["source", "turn"], name="import_row_turn")]


class Receipt(ScopedRow):
    """A row was imported once, as this memory."""

    id = models.UUIDField(primary_key=True)
    memory_id = models.UUIDField()
    said_at = models.DateTimeField()

    class Meta:
        indexes = scope_indexes("import_receipt")
