"""The Celery application, for the worker and the scheduler, and for the web server to send jobs through."""

import importlib
import os
import sys
from types import ModuleType
from typing import Any

from celery import Celery
from celery.loaders.app import AppLoader
from celery.signals import setup_logging
from kombu.transport import TRANSPORT_ALIASES

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "keepwell_platform.settings")
TRANSPORT_ALIASES["pgmq"] = "keepwell_platform.database_broker:Transport"


class _InstalledOnlyLoader(AppLoader):
    def import_from_cwd(self, module: str, imp: Any = None, package: str | None = None) -> ModuleType:
        return importlib.import_module(module, package)


# Celery looks for modules in the working folder first, where a user's own `numpy.py` would be run as ours.
_original_path = sys.path.copy()
app = Celery("keepwell", loader=f"{__name__}:_InstalledOnlyLoader")
sys.path[:] = _original_path

app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


@setup_logging.connect
def _keep_our_logging(**_signal: object) -> None:
    """Unless this signal has a receiver, Celery adds handlers and formats of its own."""
