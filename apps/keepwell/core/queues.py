"""The queues that keep one sort of work from delaying another, and the flag that ends a process's work."""

import threading

INTERACTIVE = "interactive"
BULK = "bulk"
DELIVERIES = "deliveries"
QUEUES = (INTERACTIVE, BULK, DELIVERIES)
# Every worker reads this one too, so no number of waiting operations delays periodic upkeep.
SCHEDULED = "scheduled"

stopping = threading.Event()
"""Set once this process has been asked to stop."""

# Operations that an agent waits for in the middle of a conversation. Every other kind is bulk work.
_INTERACTIVE_KINDS = ("messages", "compact_conversation", "probe")


def queue_of(kind: str) -> str:
    return INTERACTIVE if kind in _INTERACTIVE_KINDS else BULK


def is_read_here(queue: str) -> bool:
    """Tells whether this worker was started for the queue."""
    from celery import current_app  # `keepwell worker --help` reads this module

    return queue in current_app.amqp.queues.consume_from
