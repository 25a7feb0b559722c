"""Working state with its history, and hand-offs."""

from uuid import uuid4

from django.db import models

from keepwell.core.rows import ScopedRow, scope_indexes
from keepwell.writing.work.progress import Progress, WorkKind


class Work(ScopedRow):
    """The current state of a run or of a task. A task is working state that the whole project shares."""

    # The id is derived from the scope and the task's id, so the same work can never have two rows.
    id = models.UUIDField(primary_key=True)
    task_id = models.TextField(default="")
    namespace = models.TextField()
    status = models.TextField()
    state = models.JSONField()
    version = models.IntegerField()
    episode_id = models.UUIDField(null=True)
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    updated_by = models.JSONField()

    class Meta:
        indexes = [
            *scope_indexes("work"),
            models.Index(fields=["realm_id", "status", "created_at"], name="work_listed"),
        ]

    @property
    def kind(self) -> WorkKind:
        return "task" if self.task_id else "run"

    @property
    def progress(self) -> Progress:
        return Progress.model_validate(self.state)


class Revision(models.Model):
    work = models.ForeignKey(Work, models.CASCADE, db_index=False)
    version = models.IntegerField()
    state = models.JSONField()
    changed = models.JSONField()
    reason = models.TextField(default="")
    actor = models.JSONField()
    author = models.TextField(default="", db_default="")
    """For a task, the user that the call was bound to. Erasing that user removes what it wrote."""
    imported_by = models.UUIDField(null=True)
    """The operation that loaded it from an archive."""
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["work", "version"], name="revision_place")]


class Handoff(ScopedRow):
    """A note that the whole team reads. It has the ids of its writer and its run, and is erased with them."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    summary = models.TextField(default="")
    completed = models.JSONField()
    remaining = models.JSONField()
    task_ids = models.JSONField()
    proposal_ids = models.JSONField()
    created_by = models.JSONField()
    imported_by = models.UUIDField(null=True)
    """The operation that loaded it from an archive."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["realm_id", "created_at", "id"], name="handoff_listed")]
