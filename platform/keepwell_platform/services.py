"""Configures the database, broker, file storage and secret key: from the environment, or else in the data folder."""

import secrets
import ssl
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import psycopg
from filelock import FileLock
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from keepwell.core.errors import Invalid, Unavailable
from keepwell_platform import folders
from keepwell_platform.embedded import DATABASE, PORT, ROLE, broker_is_embedded, database_is_embedded
from keepwell_platform.env import env_str

_URL = "KEEPWELL_DATABASE_URL"
_DIRECT_URL = "KEEPWELL_DATABASE_DIRECT_URL"
_DJANGO_NAMES = {"dbname": "NAME", "user": "USER", "password": "PASSWORD", "host": "HOST", "port": "PORT"}


def database() -> dict[str, Any]:
    """Returns the connection part of a Django `DATABASES` entry."""
    parameters = _connection_parameters()
    named = {django_name: parameters.pop(name) for name, django_name in _DJANGO_NAMES.items()}
    return {**named, "OPTIONS": parameters}


def direct_database() -> str:
    """Returns the connection string of PostgreSQL itself, bypassing any pooler."""
    setting = _DIRECT_URL if env_str(_DIRECT_URL) else _URL
    return _with_timeout(_connection_parameters(setting))


def connect() -> psycopg.Connection:
    """Opens a connection outside Django's pool. The pool reports any failure late, as a timeout with no cause."""
    return psycopg.connect(direct_database())


def check_database() -> None:
    """Fails at once if either address is wrong, or if a pooler has been named without the server behind it."""
    with psycopg.connect(_with_timeout(_connection_parameters())) as database:
        # A pooler gives its clients a made-up process id, which differs from the real one.
        pooled = database.execute("SELECT pg_backend_pid()").fetchone() != (database.info.backend_pid,)
    if pooled and not env_str(_DIRECT_URL):
        raise Invalid(f"{_URL} leads to a connection pooler, so set {_DIRECT_URL} to the PostgreSQL behind it.")
    connect().close()


def broker() -> tuple[str, dict[str, Any]]:
    """Returns Celery's broker URL and transport options."""
    if not broker_is_embedded():
        url = env_str("KEEPWELL_BROKER_URL")
        if not url.startswith(("redis://", "rediss://", "amqp://", "amqps://")):
            raise Invalid(
                "KEEPWELL_BROKER_URL must start with redis:// (for Valkey too), rediss://, amqp:// or amqps://."
            )
        # The sweeper resends, so a request does not wait for a broker that is down or silent.
        fail_fast = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5}
        # An acknowledgement that is kept in Redis fails while Redis is down, and its message then holds its place in
        # the worker for ever. A worker that is full of those never asks for more, so it never reconnects.
        return _without_tls_options(url), fail_fast | {"ack_emulation": False}
    # The URL's host is not used, but kombu warns when there is none.
    return "pgmq://database", {
        "conn_string": direct_database(),  # `database_broker.Transport` connects with this
        # A long poll serves one queue at a time, and delays the others by seconds.
        "wait_time_seconds": 0,
        "polling_interval": 0.05,
    }


def broker_tls() -> dict[str, Any] | None:
    """Returns Celery's TLS options. Without them it checks no certificate of Redis, and no host name of RabbitMQ."""
    url = env_str("KEEPWELL_BROKER_URL")
    ca_file = env_str("KEEPWELL_BROKER_CA_FILE") or None
    if not url.startswith(("rediss://", "amqps://")):
        if ca_file:
            raise Invalid("KEEPWELL_BROKER_CA_FILE needs a KEEPWELL_BROKER_URL with rediss:// or amqps://.")
        return None
    if ca_file:
        try:
            ssl.create_default_context(cafile=ca_file)
        except OSError as error:
            raise Invalid(f"KEEPWELL_BROKER_CA_FILE must name a file of PEM certificates ({error.strerror}).") from None
    parts = urlsplit(url)
    if url.startswith("amqps://"):
        return {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": parts.hostname, "ca_certs": ca_file}
    url_options = {name: value for name, value in parse_qsl(parts.query) if name.startswith("ssl_")}
    checks_issuer = url_options.get("ssl_cert_reqs", "required") in ("required", "CERT_REQUIRED")
    checks_name = url_options.get("ssl_check_hostname", "true").lower() == "true"
    if not (checks_issuer and checks_name):
        raise Invalid(
            "KEEPWELL_BROKER_URL cannot turn off the check of the broker's certificate; "
            "name a private CA in KEEPWELL_BROKER_CA_FILE."
        )
    return {"ssl_ca_certs": ca_file, **url_options, "ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}


def _without_tls_options(url: str) -> str:
    """Celery ignores all of `broker_tls` if the URL has any TLS option of its own."""
    if not url.startswith(("rediss://", "amqps://")):
        return url
    parts = urlsplit(url)
    others = [(name, value) for name, value in parse_qsl(parts.query) if not name.startswith("ssl")]
    return parts._replace(query=urlencode(others)).geturl()


def secret_key() -> str:
    """Returns the configured key, or else the data folder's. Until one is made it is empty, which Django refuses."""
    if configured := env_str("KEEPWELL_SECRET_KEY"):
        return configured
    try:
        return folders.secret_key_file().read_text().strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise _key_file_error(error) from error


def make_local_files() -> None:
    """Makes the secret key and the link to the database's socket, if they are needed. Call it before Django loads."""
    if not env_str("KEEPWELL_SECRET_KEY"):
        _make_secret_key()
    if database_is_embedded():
        folders.make_socket_link()


def _make_secret_key() -> None:
    folders.make_data_dir()
    path = folders.secret_key_file()
    try:
        if path.exists():
            return
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            if not path.exists():
                folders.write_private(path, secrets.token_urlsafe(50))
    except OSError as error:
        raise _key_file_error(error) from error


def _key_file_error(error: OSError) -> Unavailable:
    return Unavailable(
        f"The secret key cannot be kept in {folders.secret_key_file()} ({error.strerror}); "
        "set KEEPWELL_DATA_DIR or KEEPWELL_SECRET_KEY."
    )


def _with_timeout(parameters: dict[str, str]) -> str:
    return make_conninfo(**{"connect_timeout": "10", **parameters})


def _connection_parameters(setting: str = _URL) -> dict[str, str]:
    blanks = dict.fromkeys(_DJANGO_NAMES, "")
    if database_is_embedded():
        return {**blanks, "dbname": DATABASE, "user": ROLE, "host": str(folders.socket_dir()), "port": str(PORT)}
    try:
        parsed = conninfo_to_dict(env_str(setting))
    except psycopg.ProgrammingError:
        parsed = {}  # libpq's complaint quotes the URL, password included
    if not parsed.get("dbname"):
        raise Invalid(f"{setting} must look like postgresql://user:password@host:5432/database.")
    return {**blanks, **{name: str(value) for name, value in parsed.items()}}


def document_storage() -> dict[str, Any]:
    """Returns Django's settings for the storage of documents' original files."""
    bucket = env_str("KEEPWELL_S3_BUCKET")
    if not bucket:
        private = {"file_permissions_mode": 0o600, "directory_permissions_mode": 0o700}
        folder = Path(env_str("KEEPWELL_DOCUMENTS_DIR") or folders.data_dir() / "documents").absolute()
        return {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": {"location": folder, **private}}
    if find_spec("storages") is None:
        raise Unavailable("KEEPWELL_S3_BUCKET is set, which needs `pip install 'keepwell[s3]'`.")
    options = {
        "bucket_name": bucket,
        "endpoint_url": env_str("KEEPWELL_S3_URL") or None,
        "location": env_str("KEEPWELL_S3_PREFIX"),
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
