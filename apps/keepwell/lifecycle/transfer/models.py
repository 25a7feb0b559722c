"""The stored files of exports, snapshots and uploads, and each snapshot's memories."""

from django.db import models

from keepwell.core.rows import ScopedRow


class StoredFile(ScopedRow):
    """An export, a snapshot or an uploaded archive. Its id is that of the operation that makes or loads it."""

    class Purpose(models.TextChoices):
        EXPORT = "export"
        SNAPSHOT = "snapshot"
        UPLOAD = "upload"

    id = models.UUIDField(primary_key=True)
    purpose = models.TextField()
    name = models.TextField(default="")
    format = models.TextField(default="archive")
    includes_workspace = models.BooleanField(default=False)
    path = models.TextField(default="")
    """This is blank while a snapshot is being taken."""
    size = models.BigIntegerField(default=0)
    sha256 = models.TextField(default="")
    counts = models.JSONField(default=dict)
    setup = models.JSONField(default=dict)
    """A snapshot's rules and settings, so that comparing does not open its file."""
    purged_to = models.JSONField(default=dict, db_default={})
    """For each ledger, by its realm's id: the file holds no memory that an entry up to this number purged."""
    taken_at = models.DateTimeField(null=True)
    created_by = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["realm_id", "name"], condition=models.Q(purpose="snapshot"), name="snapshot_name"
            )
        ]
        indexes = [models.Index(fields=["realm_id", "purpose", "created_at"], name="stored_file_listed")]


class SnapshotMemory(ScopedRow):
    """A memory that was not deleted when the snapshot was taken."""

    snapshot = models.ForeignKey(StoredFile, models.CASCADE, db_index=False)
    lineage = models.TextField(db_collation="C")
    updated_at = models.DateTimeField()
    state = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["snapshot", "lineage"], name="snapshot_memory")]
