"""The queues that keep one sort of work from delaying another."""

from celery import current_app

INTERACTIVE = "interactive"
BULK = "bulk"
DELIVERIES = "deliveries"
QUEUES = (INTERACTIVE, BULK, DELIVERIES)


def is_read_here(queue: str) -> bool:
    """In a worker, whether it was started for this queue."""
    return queue in current_app.amqp.queues.consume_from
