"""Mounts the routes."""

from django.urls import re_path

# Importing a module declares its routes.
from keepwell.interfaces.mem0 import (
    adding,  # noqa: F401
    changing,  # noqa: F401
    entities,  # noqa: F401
    events,  # noqa: F401
    finding,  # noqa: F401
    project,  # noqa: F401
    routing,
    webhooks,  # noqa: F401
)

urlpatterns = [re_path(r"^(?P<path>[\s\S]*)\Z", routing.serve)]
