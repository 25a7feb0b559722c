"""Mounts the declared pages under each project's address."""

import importlib
import pkgutil

from django.urls import path

from keepwell.interfaces.dashboard import landing, pages
from keepwell.interfaces.dashboard.routing import PAGES

for _module in pkgutil.walk_packages(pages.__path__, f"{pages.__name__}."):
    importlib.import_module(_module.name)

app_name = "dashboard"
urlpatterns = [
    path("", landing.home, name="home"),
    path("app/<workspace>/", landing.workspace, name="workspace"),
    *(path(f"app/<workspace>/<project>/{page.path}", page.serve, name=name) for name, page in PAGES.items()),
]
