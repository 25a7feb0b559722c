"""django-tenants' engine, but each statement names its own workspace, so a connection remembers none.

`SET search_path` outlives its transaction. Behind a pooler, the next client to borrow that connection would read the
wrong workspace. `SET LOCAL`, in one message with the statement, ends with it, and saves a round trip too.
"""

from collections.abc import Iterable
from typing import Any, Self

from django.conf import settings
from django_tenants.postgresql_backend import base
from django_tenants.utils import quote_schema_name
from psycopg import ClientCursor
from psycopg.pq import TransactionStatus

from keepwell.workspaces.tenants.backend.connection_limit import ConnectionLimit
from keepwell.workspaces.tenants.backend.introspection import SchemaIntrospection

_limit = ConnectionLimit(settings.DATABASE_POOL_USUAL)


class WorkspaceCursor(ClientCursor[Any]):
    search_path: str | None = None
    """It is None in the pool's and Django's own checks, which name no table."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        # A failed transaction takes nothing but its rollback.
        if self.search_path is None or self.connection.pgconn.transaction_status == TransactionStatus.INERROR:
            return super().execute(query, params, **options)
        # Parameters go in first: psycopg caches the queries that it parses, and the path would make each a new one.
        statement = query if params is None else self.mogrify(query, params)
        super().execute(f"SET LOCAL search_path = {self.search_path}; {statement}", **options)
        self.nextset()
        return self

    def executemany(self, query: Any, params_seq: Iterable[Any], **options: Any) -> None:
        """psycopg's own uses a protocol that takes one statement to a message."""
        for params in params_seq:
            self.execute(query, params)


class DatabaseWrapper(base.DatabaseWrapper):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.introspection = SchemaIntrospection(self)

    def get_connection_params(self) -> dict[str, Any]:
        return {**super().get_connection_params(), "cursor_factory": WorkspaceCursor}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        _limit.take(self)
        try:
            return super().get_new_connection(conn_params)
        except BaseException:
            _limit.give_back(self)
            raise

    def _close(self) -> None:
        try:
            super()._close()
        finally:
            _limit.give_back(self)

    @property
    def search_path(self) -> str:
        return ", ".join(map(quote_schema_name, self._get_cursor_search_paths()))

    def create_cursor(self, name: str | None = None) -> Any:
        if name:
            # A named cursor takes one statement, so another sets the path for it.
            with self.cursor() as cursor:
                cursor.execute("SELECT")
            return super().create_cursor(name)
        cursor = super().create_cursor()
        cursor.search_path = self.search_path
        return cursor

    def chunked_cursor(self) -> Any:
        """`iterator()` streams only inside a transaction: outside one, its cursor would stay with the session."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()

    def _handle_search_path(self, cursor: Any = None) -> None:
        """Sets nothing on the session."""
