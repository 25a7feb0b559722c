"""Which events a change to a memory is. Only accepted memories exist for a listener."""

from datetime import datetime

from keepwell.operations.webhook_outbox import EventType
from keepwell.store.memories.clocks import Clocks, Status
from keepwell.store.memories.state import Standing, State

_ENDINGS = {Status.SUPERSEDED: EventType.MEMORY_SUPERSEDED, Status.EXPIRED: EventType.MEMORY_EXPIRED}


def news_of(before: State | None, after: State, now: datetime) -> list[EventType]:
    """Judged by the states and not by the action, so approvals, restores and undos need no cases of their own."""
    clocks = Clocks(now=now)
    status = clocks.status(after)
    accepted = after.standing == Standing.ACCEPTED
    ending = [_ENDINGS[status]] if status in _ENDINGS else []
    if before is None or before.standing != Standing.ACCEPTED:
        return [EventType.MEMORY_CREATED, *ending] if accepted else []
    if not accepted:
        return [EventType.MEMORY_DELETED]
    if ending and status != clocks.status(before):
        return ending
    return [EventType.MEMORY_UPDATED] if after.version != before.version else []
