"""Routes for a project's settings."""

from keepwell.core.actor import Actor, Role
from keepwell.interfaces.api.routing import route
from keepwell.workspaces.projects.settings import Settings, change_settings, settings_of


@route("GET /settings", Role.ADMIN, {200: Settings})
def get_settings(actor: Actor) -> Settings:
    """Read the project's settings."""
    actor.require_whole_project("Reading the project's settings")
    return settings_of(actor)


@route("PATCH /settings", Role.ADMIN, {200: Settings}, example={"stale_after_days": 180})
def update_settings(actor: Actor, body: Settings) -> Settings:
    """Change some of the project's settings."""
    return change_settings(actor, body)
