"""Points this process at another installation, which saves starting Django and loading the models again."""

import os
from contextlib import contextmanager
from unittest import mock
from urllib.parse import quote
from uuid import uuid4

from django.conf import settings
from django.db import connection
from django.test import override_settings
from psycopg.sql import SQL, Identifier

from keepwell.core.sql import sql
from keepwell_platform import services
from keepwell_platform.embedded import ROLE
from tests.launcher import remove_socket_link


@contextmanager
def outside_database():
    """Yields the URL of an empty database on this installation's server."""
    name = f"outside_{uuid4().hex}"
    with services.connect() as cluster:
        cluster.autocommit = True
        cluster.execute(f"CREATE DATABASE {name}")
        try:
            yield f"postgresql://{ROLE}@/{name}?host={quote(cluster.info.host)}"
        finally:
            cluster.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def installation(folder, url="", **env):
    """Uses another data folder during the block. With no URL, the database is the embedded one in that folder."""
    with mock.patch.dict(os.environ, KEEPWELL_DATA_DIR=str(folder), KEEPWELL_DATABASE_URL=url, **env):
        services.make_local_files()
        database = services.database()
        database["OPTIONS"] |= {"pool": connection.settings_dict["OPTIONS"]["pool"]}
        _disconnect()
        with (
            mock.patch.dict(connection.settings_dict, database),
            override_settings(
                SECRET_KEY=services.secret_key(),
                DIRECT_DATABASE=services.direct_database(),
                STORAGES=settings.STORAGES | {"documents": services.document_storage()},
            ),
        ):
            try:
                yield
            finally:
                _disconnect()
                remove_socket_link()


def row_counts():
    """Returns the number of rows in every table that PostgreSQL lists, by schema and name."""
    tables = sql("SELECT schemaname::text, tablename::text FROM pg_tables WHERE schemaname ~ '^(public|ws_)'").fetch()
    counting = SQL("SELECT count(*) FROM {}")
    return {table: sql(counting.format(Identifier(*table)).as_string()).fetch()[0][0] for table in tables}


def _disconnect():
    connection.close()
    connection.close_pool()
