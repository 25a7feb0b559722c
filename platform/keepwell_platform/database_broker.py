"""The broker that keeps Celery's queues in PostgreSQL: kombu's PGMQ transport, with two corrections."""

import warnings
from typing import Any

from kombu.transport import pgmq
from pgmq import PGMQueue
from psycopg_pool import ConnectionPool

# kombu silences this only around each call, which fails when two threads connect at once.
warnings.filterwarnings("ignore", r"list_queues\(\) now returns")

_CONNECT_SECONDS = 5


class _Channel(pgmq.Channel):
    def basic_ack(self, delivery_tag: Any, multiple: bool = False) -> None:
        """Makes room for the next message even if the acknowledgement fails.

        Otherwise a busy worker fills up with such messages during an outage, asks for no more, and so never notices
        that it must reconnect. The message comes again later, which every task is ready for.
        """
        try:
            super().basic_ack(delivery_tag, multiple)  # type: ignore[no-untyped-call]
        except Exception:
            self.qos.ack(delivery_tag)
            raise


class Transport(pgmq.Transport):
    """Hands pgmq a connection pool of ours.

    Left to connect by itself, pgmq keeps only five parameters and does not quote them. That loses `sslmode`, and
    breaks on a space in a password or in a socket's path.
    """

    Channel = _Channel
    _pool: ConnectionPool | None = None

    def _create_pgmq_client(self) -> PGMQueue:
        assert self.client is not None
        assert self.client.transport_options is not None
        conn_string = self.client.transport_options["conn_string"]
        # One connection is enough, because Celery keeps a pool of these transports.
        self._pool = ConnectionPool(conn_string, min_size=1, max_size=1, timeout=_CONNECT_SECONDS, open=True)
        # Without `conn_string=None`, pgmq would parse another program's DATABASE_URL.
        return PGMQueue(pool=self._pool, conn_string=None, vt=_Channel.default_visibility_timeout, init_extension=False)

    def close_connection(self, connection: Any) -> None:
        try:
            super().close_connection(connection)
        finally:
            # pgmq does not close a pool that it was given.
            if self._pool is not None:
                self._pool.close()
