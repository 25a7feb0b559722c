"""What a project's admins can set."""

from datetime import timedelta
from typing import Annotated, Literal

from django.db import transaction
from pydantic import Field, Strict

from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.shapes import Days, Name, Shape
from keepwell.core.sql import sql
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Project


class Retention(Shape):
    """Memories that match every field given are deleted once they have not been written or repeated for `days`."""

    days: Days
    namespace: Name | None = None
    kind: Literal["semantic", "episodic", "procedural", "observation"] | None = None
    scope: Literal["user", "agent", "run", "project"] | None = None


class Settings(Shape):
    stale_after_days: Days | None = None
    """A memory that nobody has repeated or verified for this long is stale. Null means never."""
    consolidate_after_seconds: Annotated[float, Strict(), Field(ge=1, le=30 * 86_400)] | None = 300
    """A scope is consolidated once it has been quiet for this long. Null means only on demand."""
    recall_log_days: Annotated[float, Strict(), Field(ge=0, le=3650)] = 7
    """How long a recall can be replayed. With 0, none is logged."""
    transcript_days: Annotated[float, Strict(), Field(ge=0, le=36_500)] | None = None
    """How long a message is kept. With 0, only until its memories are extracted. Null means until it is deleted."""
    restore_days: Annotated[float, Strict(), Field(ge=0, le=3650)] = 30
    """How long a deleted memory can be restored. With 0, it is purged at the next run."""
    retention: Annotated[list[Retention], Field(max_length=limits.RULES)] = []
    """When memories are deleted. Where several rules match, the shortest time counts."""
    operation_days: Days | None = None
    """How long an operation is kept after its end. Null means for ever."""
    decision_days: Days | None = None
    """How long policy's decisions are kept. Null means for ever."""
    document_days: Days | None = None
    """How long a document is kept after its latest upload. Null means until it is deleted."""

    @property
    def quiet(self) -> timedelta | None:
        return timedelta(seconds=self.consolidate_after_seconds) if self.consolidate_after_seconds else None

    @property
    def stale_after(self) -> timedelta | None:
        return timedelta(days=self.stale_after_days) if self.stale_after_days else None


def settings_of(actor: Actor) -> Settings:
    [(stored,)] = sql("SELECT settings::text FROM public.projects_project WHERE id = %s", actor.project_id).fetch()
    return Settings.model_validate_json(stored)


@transaction.atomic
def change_settings(actor: Actor, changes: Settings) -> Settings:
    """Changes those settings that `changes` names."""
    actor.require_whole_project("Changing the project's settings")
    named = changes.model_dump(mode="json", exclude_unset=True)
    project = Project.objects.select_for_update(no_key=True).get(id=actor.project_id)
    project.settings |= named
    project.save(update_fields=["settings"])
    log.record(actor, "settings.changed", **named)
    return Settings.model_validate(project.settings)
