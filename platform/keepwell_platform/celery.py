"""The Celery application, for the worker and the scheduler, and for the web server to send jobs through."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "keepwell_platform.settings")

app = Celery("keepwell")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
