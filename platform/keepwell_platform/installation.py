"""Brings the models and the database to the state that the servers expect. Every step may be repeated."""

from collections.abc import Callable

import psycopg
from pgmq.install import get_embedded_install_sql

from keepwell.core.errors import Unavailable
from keepwell.workspaces.tenants import migrating
from keepwell.workspaces.tenants.direct import direct_connection, try_lock
from keepwell_platform import services
from keepwell_platform.embedded import broker_is_embedded


def fetch_models() -> None:
    from keepwell.language.inference.prepare import prepare_models
    from keepwell.language.marking.routing import prepare_markers
    from keepwell.writing.extraction.local import prepare_parser

    prepare_models()
    prepare_markers()
    prepare_parser()


def migrate(report: Callable[[str], None] = lambda _line: None) -> None:
    from keepwell.lifecycle.erasure.reapplying_erasures import reapply_at_start

    with direct_connection() as direct:
        if not try_lock(direct, "migrate"):
            report("Waiting for another migration to finish.")
            # This polls, because a blocking call's snapshot would hold up any index that is being built concurrently.
            while not try_lock(direct, "migrate"):
                direct.execute("SELECT pg_sleep(0.2)")
        migrating.migrate_all(report)
        reapply_at_start()
        if _lacks_queue(direct):
            with direct.transaction():
                direct.execute(get_embedded_install_sql())


def require_migrated() -> None:
    with services.connect() as database:
        if _lacks_queue(database) or not migrating.is_migrated():
            raise Unavailable("The database has pending migrations; run `keepwell migrate` first.")


def _lacks_queue(database: psycopg.Connection) -> bool:
    return broker_is_embedded() and database.execute("SELECT to_regclass('pgmq.meta')").fetchone() == (None,)
