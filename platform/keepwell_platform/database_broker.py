"""kombu's PGMQ transport, but a failed acknowledgement still makes room for the next message.

Otherwise a busy worker fills up with such messages during an outage, asks for no more, and so never notices that it
must reconnect. The message comes again later, which every task is ready for.
"""

import warnings
from typing import Any

from kombu.transport import pgmq

# kombu silences this only around each call, which fails when two threads connect at once.
warnings.filterwarnings("ignore", r"list_queues\(\) now returns")


class _Channel(pgmq.Channel):
    def basic_ack(self, delivery_tag: Any, multiple: bool = False) -> None:
        try:
            super().basic_ack(delivery_tag, multiple)  # type: ignore[no-untyped-call]
        except Exception:
            self.qos.ack(delivery_tag)
            raise


class Transport(pgmq.Transport):
    Channel = _Channel
