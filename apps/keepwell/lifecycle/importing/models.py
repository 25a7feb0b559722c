"""Imports under way, their rows, and the receipts by which a row is recognised when it is imported again."""

from django.db import models

from keepwell.core.rows import ScopedRow, scope_indexes
from keepwell.operations.models import Operation


class Import(models.Model):
    operation = models.OneToOneField(Operation, primary_key=True, on_delete=models.CASCADE)
    dry_run = models.BooleanField()
    # The options can name a user, so they are cleared when the file is removed.
    options = models.JSONField(null=True)
    rows = models.IntegerField(default=0)
    """How many rows have been read."""
    staged = models.BooleanField(default=False)
    """Whether the whole file has been read into rows."""
    turn = models.IntegerField(default=0)
    """The position, in storing order, of the last row that was dealt with."""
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
    """The row's number among those of the file that have this digest."""
    turn = models.IntegerField(null=True)
    """The row's position in storing order."""
    result = models.TextField(default="")
    cause = models.TextField(default="")
    """Why the row gave no memory. It quotes nothing from the file."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "number"], name="import_row_place")]
        indexes = [models.Index(fields=["source", "turn"], name="import_row_turn")]


class Receipt(ScopedRow):
    """Records that a row was imported, and which memory it became."""

    id = models.UUIDField(primary_key=True)
    memory_id = models.UUIDField()
    said_at = models.DateTimeField()

    class Meta:
        indexes = scope_indexes("import_receipt")
