"""Mounts the declared routes, as one DRF view for each path."""

import importlib
import pkgutil

from django.urls import URLPattern, path, register_converter
from django.urls.converters import PathConverter
from drf_spectacular.utils import extend_schema_view

from keepwell.interfaces.api import routes
from keepwell.interfaces.api.routing import ROUTES, RestView
from keepwell.interfaces.api.schema import described


class Opaque(PathConverter):
    """An id that a caller chose, which may hold slashes and line ends."""

    regex = r"[\s\S]+"


register_converter(Opaque, "opaque")


def _pattern(where: str) -> URLPattern:
    view = RestView.serving(where, ROUTES)
    descriptions = {route.method.lower(): described(route) for route in view.routes.values()}
    view = extend_schema_view(**descriptions)(view)
    for name in ("document_id", "conversation_id", "message_id"):
        where = where.replace(f"{{{name}}}", f"<opaque:{name}>")
    return path(where.removeprefix("/").replace("{", "<str:").replace("}", ">"), view.as_view())


# Importing a module declares its routes.
for _module in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}."):
    importlib.import_module(_module.name)

# Fixed words go before parameters, so that /memories/batch is not taken for an id.
_paths = sorted({route.path for route in ROUTES}, key=lambda where: (where.count("{"), where))
urlpatterns = [_pattern(where) for where in _paths]
