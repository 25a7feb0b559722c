"""Django settings. Everything that an operator may change is a KEEPWELL_* environment variable.

Importing them writes nothing. `services.make_local_files` makes the files that they refer to.
"""

import os
from pathlib import Path

from keepwell.core import limits
from keepwell.operations import schedules
from keepwell_platform import folders, process_settings, services
from keepwell_platform.env import env_bool, env_float, env_int, env_list, env_str
from keepwell_platform.sign_in_settings import *  # noqa: F403
from keepwell_platform.sign_in_settings import PUBLIC_HOST

DEBUG = False
SECRET_KEY = services.secret_key()
ALLOWED_HOSTS = env_list("KEEPWELL_ALLOWED_HOSTS", ["localhost", "127.0.0.1", "[::1]", PUBLIC_HOST])
USE_TZ = True
USE_I18N = False
TIME_ZONE = "UTC"

SHARED_APPS = [
    "django_tenants",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.postgres",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "keepwell.workspaces.tenants",
    "django_htmx",
    "keepwell.workspaces.projects",
    "keepwell.workspaces.accounts",
    "keepwell.billing.metering",
    "keepwell.billing.payments",
    "keepwell.interfaces.dashboard",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
]
TENANT_APPS = [
    "keepwell.workspaces.audit",
    "keepwell.operations",
    "keepwell.store.passages",
    "keepwell.store.memories",
    "keepwell.store.policy",
    "keepwell.writing.conversations",
    "keepwell.writing.documents",
    "keepwell.writing.ingestion",
    "keepwell.writing.work",
    "keepwell.writing.consolidation",
    "keepwell.recall.search",
    "keepwell.lifecycle.transfer",
    "keepwell.lifecycle.importing",
    "keepwell.lifecycle.erasure",
    "keepwell.lifecycle.maintenance",
    "keepwell.lifecycle.undo",
    "keepwell.writing.feedback",
    "keepwell.interfaces.webhooks",
    "keepwell.interfaces.mem0",
    "keepwell.evaluation",
]
INSTALLED_APPS = SHARED_APPS + TENANT_APPS
TENANT_MODEL = "tenants.Workspace"

_database = services.database()
_pool_size = env_int("KEEPWELL_DATABASE_POOL_SIZE", 16)
DATABASE_POOL_USUAL = env_int("KEEPWELL_DATABASE_POOL_USUAL", _pool_size)
DATABASES = {
    "default": {
        **_database,
        "ENGINE": "keepwell.workspaces.tenants.backend",
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            **_database["OPTIONS"],
            # A connection caches the tables of each workspace that it serves, and only closing it frees them.
            "pool": {"min_size": 1, "max_size": _pool_size, "timeout": 10, "max_idle": 10, "max_lifetime": 600},
        },
    }
}
DIRECT_DATABASE = services.direct_database()
DATABASE_ROUTERS = ["django_tenants.routers.TenantSyncRouter"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

ROOT_URLCONF = "keepwell_platform.urls"
APPEND_SLASH = False
MAX_REQUESTS = process_settings.max_requests()
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.FORM_BYTES
DATA_UPLOAD_MAX_NUMBER_FIELDS = limits.FORM_FIELDS
MIDDLEWARE = [
    "keepwell.interfaces.api.middleware.identify_request",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "keepwell.interfaces.dashboard.middleware.guard_pages",
    "keepwell.workspaces.accounts.middleware.PagesMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
_package = Path(__file__).parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside this package; a checkout has them at its root.
        "DIRS": [_package / "templates", _package.parent.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK: dict[str, object] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "keepwell.interfaces.api.problems.handle_exception",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Keepwell",
    "DESCRIPTION": "Memory for AI agents. Send `Authorization: Bearer kw_...`; the key decides workspace and project.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": ["keepwell.interfaces.api.schema.require_files"],
    "COMPONENT_SPLIT_PATCH": False,
    "APPEND_COMPONENTS": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Swagger UI would otherwise send the schema's address to a public validator.
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT_OPTIONS = services.broker()
CELERY_BROKER_USE_SSL = services.broker_tls()
CELERY_BEAT_SCHEDULE = schedules.BEAT_SCHEDULE
CELERY_TASK_DEFAULT_QUEUE = "interactive"
CELERY_TASK_ROUTES = ["keepwell.operations.tasks.route", {"keepwell.send_notices": {"queue": "deliveries"}}]
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the sweeper resends, so a request never waits on a broken broker
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 4
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
LEASE_SECONDS = env_float("KEEPWELL_LEASE_SECONDS", 20)

STORAGES = {
    "documents": services.document_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
AWS_S3_MAX_MEMORY_SIZE = 8 * 2**20  # a larger download is buffered on disk; the default has no limit
CONVERSION_SECONDS = env_float("KEEPWELL_CONVERSION_SECONDS", 120)
CONVERSION_BYTES = env_int("KEEPWELL_CONVERSION_MB", 1024) * 2**20

SEARCH_CACHE_BYTES = env_int("KEEPWELL_SEARCH_CACHE_MB", 96, minimum=0) * 2**20

CONDA_CHANNEL = process_settings.conda_channel()
MODEL_DIR = folders.cache_dir() / "models"
EMBEDDING_MODEL = env_str("KEEPWELL_EMBEDDING_MODEL", "intfloat/e5-small-v2")
EMBEDDING_CHOICES = env_list("KEEPWELL_EMBEDDING_CHOICES", [])
EMBEDDING_URL = env_str("KEEPWELL_EMBEDDING_URL")
EMBEDDING_API_KEY = env_str("KEEPWELL_EMBEDDING_API_KEY")
EMBEDDING_TIMEOUT = env_float("KEEPWELL_EMBEDDING_TIMEOUT", 15)
EMBEDDING_BATCH = env_int("KEEPWELL_EMBEDDING_BATCH", 32)
EMBEDDING_WINDOW_BYTES = env_int("KEEPWELL_EMBEDDING_WINDOW_BYTES", 1500)
RERANK_MODEL = env_str("KEEPWELL_RERANK_MODEL", "cross-encoder/ms-marco-MiniLM-L6-v2")
INFERENCE_THREADS = env_int("KEEPWELL_INFERENCE_THREADS", min(4, os.cpu_count() or 1))

LLM_URL = env_str("KEEPWELL_LLM_URL")
LLM_MODEL = env_str("KEEPWELL_LLM_MODEL")
LLM_API_KEY = env_str("KEEPWELL_LLM_API_KEY")
LLM_TIMEOUT = env_float("KEEPWELL_LLM_TIMEOUT", 120)
LLM_OUTPUT_TOKENS = env_int("KEEPWELL_LLM_OUTPUT_TOKENS", 4096)
LLM_WINDOW_BYTES = env_int("KEEPWELL_LLM_WINDOW_BYTES", 4000)
LLM_ALLOW_PRIVATE_URLS = env_bool("KEEPWELL_LLM_ALLOW_PRIVATE_URLS")

WEBHOOK_ALLOW_PRIVATE_URLS = env_bool("KEEPWELL_WEBHOOK_ALLOW_PRIVATE_URLS")

STRIPE_SECRET_KEY = env_str("KEEPWELL_STRIPE_SECRET_KEY")
STRIPE_WEBHOOK_SECRET = env_str("KEEPWELL_STRIPE_WEBHOOK_SECRET")
STRIPE_API_URL = env_str("KEEPWELL_STRIPE_API_URL")
PLANS_FILE = env_str("KEEPWELL_PLANS_FILE")
GRACE_DAYS = env_float("KEEPWELL_GRACE_DAYS", 7, minimum=0)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "keepwell_platform.logs.TextFormatter"},
        "json": {"()": "keepwell_platform.logs.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": process_settings.log_format()}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Django logs the path of every 4xx, and paths hold callers' ids. We log our own faults.
        "django.request": {"level": "CRITICAL"},
        "keepwell": {"level": process_settings.log_level()},
    },
}
