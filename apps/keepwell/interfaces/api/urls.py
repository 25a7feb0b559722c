"""Mounts the declared routes, as one DRF view for each path."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from typing import Any

from django.http import HttpResponseBase
from django.urls import URLPattern, path, register_converter
from django.urls.converters import PathConverter
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from keepwell.interfaces.api import routes
from keepwell.interfaces.api.routing import ROUTES, Route
from keepwell.interfaces.api.schema import described


class Opaque(PathConverter):
    """An id that a caller chose, which may hold slashes and line ends."""

    regex = r"[\s\S]+"


register_converter(Opaque, "opaque")


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return JSONRenderer(), JSONRenderer.media_type


class Resource(APIView):
    content_negotiation_class = AlwaysJson
    renderer_classes = (JSONRenderer,)
    http_method_names = ["get", "post", "put", "patch", "delete"]


def _method(route: Route) -> Callable[..., HttpResponseBase]:
    def serve(self: APIView, request: Request, **parts: str) -> HttpResponseBase:
        return route.serve(request._request, parts)

    method: Callable[..., HttpResponseBase] = described(route)(serve)
    return method


def _pattern(where: str, served: Sequence[Route]) -> URLPattern:
    view: type[APIView] = type("Resource", (Resource,), {route.method.lower(): _method(route) for route in served})
    for name in ("document_id", "conversation_id", "message_id"):
        where = where.replace(f"{{{name}}}", f"<opaque:{name}>")
    return path(where.removeprefix("/").replace("{", "<str:").replace("}", ">"), view.as_view())


# Importing a module declares its routes.
for _module in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}."):
    importlib.import_module(_module.name)

# Fixed words go before parameters, so that /memories/batch is not taken for an id.
_paths = sorted({route.path for route in ROUTES}, key=lambda where: (where.count("{"), where))
urlpatterns = [_pattern(where, [route for route in ROUTES if route.path == where]) for where in _paths]
