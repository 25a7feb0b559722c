"""Mounts the declared routes, as one DRF view for each path."""

import re

from django.urls import URLPattern, re_path

# Importing a module declares its routes.
from keepwell.interfaces.mem0 import adding, changing, entities, events, finding, project, webhooks  # noqa: F401
from keepwell.interfaces.mem0.routing import ROUTES, Mem0View


def _pattern(path: str) -> URLPattern:
    # Slashes may be doubled, as they are when a client's host ends in one, and the last may be missing.
    regex = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path.strip("/").replace("/", "/+")) + "/*"
    # But a `name` is a caller's id, and every slash inside it belongs to the id.
    regex = regex.replace("/+(?P<name>[^/]+)/*", r"/(?P<name>[\s\S]+)/")
    return re_path(rf"^/*{regex}\Z", Mem0View.serving(path, ROUTES).as_view())


urlpatterns = [_pattern(path) for path in sorted({route.path for route in ROUTES})]
urlpatterns.append(re_path("", Mem0View.as_view()))  # With no routes, it says that the path is not offered.
