"""Mounts the routes."""

from django.urls import re_path

# Importing a module declares its routes.
from keepwell.mem0 import adding, changing, entities, events, finding, project, routing, webhooks  # noqa: F401

urlpatterns = [re_path(r"^(?P<path>[\s\S]*)\Z", routing.serve)]
