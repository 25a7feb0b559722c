"""Documents, their versions, and the chunks that are projected from those."""

from uuid import uuid4

from django.db import models

from keepwell.core.rows import ScopedRow, scope_indexes

CURRENT = models.Q(published_at__isnull=False, retired_at__isnull=True)


class Document(ScopedRow):
    """A document of a scope. Whatever changes its versions or chunks locks this row first."""

    name = models.TextField()
    """The caller's id for it."""
    namespace = models.TextField()
    uploads = models.IntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope_digest", "name"], name="document_name")]


class Version(ScopedRow):
    """One upload of a document. Searches see its chunks from `published_at` to `retired_at`.

    Recall joins it to its chunks with unqualified column names, so the two may share no name but `version_id`.
    """

    version_id = models.UUIDField(primary_key=True, default=uuid4)
    document = models.ForeignKey(Document, models.CASCADE, db_index=False, db_column="document_row")
    number = models.IntegerField()
    operation_id = models.UUIDField()
    imported_by = models.UUIDField(null=True)
    """The operation that loaded it from an archive."""
    document_name = models.TextField()
    namespace = models.TextField()
    title = models.TextField()
    metadata = models.JSONField()
    hints = models.JSONField()
    size = models.IntegerField()
    sha256 = models.TextField()
    redactions = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    # These are blank until the file has been converted.
    format = models.TextField(default="")
    encoding = models.TextField(default="")
    content = models.TextField(default="")
    """The converted and redacted text, which offsets refer to."""
    pages = models.IntegerField(null=True)

    chunk_count = models.IntegerField(default=0)
    embedded = models.IntegerField(default=0)
    """How many of its chunks no earlier version had."""
    published_at = models.DateTimeField(null=True)
    retired_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["document", "number"], name="version_number"),
            models.UniqueConstraint(fields=["document"], condition=CURRENT, name="version_current"),
        ]
        indexes = [
            *scope_indexes("version"),
            models.Index(fields=["realm_id", "created_at"], condition=CURRENT, name="version_listed"),
        ]


class Chunk(models.Model):
    row = models.BigAutoField(primary_key=True)
    id = models.UUIDField(unique=True)
    """It is derived from the version and the offsets, so a rebuild keeps it."""
    version = models.ForeignKey(Version, models.CASCADE)
    passage_key = models.UUIDField(db_index=True)
    text = models.TextField()
    start_offset = models.IntegerField()
    end_offset = models.IntegerField()
    page = models.IntegerField(null=True)
    heading = models.TextField()
    occurred_start = models.DateField(null=True)
    occurred_end = models.DateField(null=True)
