"""Runs a thread of `sending` for each endpoint with due deliveries, so that no receiver holds a Celery thread."""

import logging
import threading
import time
from collections.abc import Iterable
from uuid import UUID

from django.db import ProgrammingError, connection
from django.utils import timezone

from keepwell.core.queues import stopping
from keepwell.core.sql import sql
from keepwell.interfaces.webhooks import sending
from keepwell.operations.webhook_outbox import CHANNEL
from keepwell.workspaces.tenants.context import in_workspace, schema_of, workspace_ids
from keepwell.workspaces.tenants.cross_queries import workspaces_with
from keepwell.workspaces.tenants.direct import direct_connection

logger = logging.getLogger(__name__)

SENDERS = 128
SENDERS_PER_WORKSPACE = 32
# NOTIFY announces new events at once. Polling finds retries, ended leases, and events that came while nobody listened.
POLL_SECONDS = 2
_PAUSE_SECONDS = 0.05


class SenderPool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._active: dict[UUID, UUID] = {}
        """The workspace of each endpoint that has a sender here."""
        self._to_check: set[UUID] = set()

    def run(self) -> None:
        while True:
            try:
                self._listen()
            except Exception:
                logger.exception("Webhooks are paused for a moment")
                connection.close()
                time.sleep(POLL_SECONDS)

    def finish(self) -> None:
        """In a process that is stopping, waits for the attempts under way, which would otherwise be sent twice."""
        while self._active:
            time.sleep(_PAUSE_SECONDS)

    def start_senders(self, workspaces: Iterable[UUID]) -> list[threading.Thread]:
        """Starts a sender for each waiting endpoint that there is room for, and returns the new threads."""
        started = []
        for workspace_id in workspaces:
            try:
                with in_workspace(workspace_id):
                    waiting = list(sending.waiting_endpoints().values_list("id", "failing_since"))
            except ProgrammingError:
                # One broken workspace must not stop the others' webhooks.
                logger.exception("Could not look for deliveries in workspace %s", workspace_id)
                continue
            for endpoint_id, failing_since in waiting:
                if self._reserve(workspace_id, endpoint_id, failing=failing_since is not None):
                    sender = threading.Thread(target=self._send, args=(workspace_id, endpoint_id), daemon=True)
                    sender.start()
                    started.append(sender)
        connection.close()
        return started

    def _listen(self) -> None:
        with direct_connection() as listener:
            listener.execute(f"LISTEN {CHANNEL}")
            while True:
                workspaces = {schema_of(workspace_id): workspace_id for workspace_id in workspace_ids()}
                overdue = sql("SELECT FROM {schema}.operations_delivery HAVING min(due_at) <= %s", timezone.now())
                self.start_senders(workspaces_with(overdue))
                next_poll = time.monotonic() + POLL_SECONDS
                while time.monotonic() < next_poll:
                    notified = {notice.payload for notice in listener.notifies(timeout=_PAUSE_SECONDS)}
                    with self._lock:
                        due = self._to_check
                        self._to_check = set()
                    self.start_senders(due | {workspaces[schema] for schema in notified & workspaces.keys()})

    def _reserve(self, workspace_id: UUID, endpoint_id: UUID, *, failing: bool) -> bool:
        """Reserves a free sender. A failing endpoint gets none once half are busy, to leave room for others."""
        share = 0.5 if failing else 1
        with self._lock:
            workspace_senders = sum(one == workspace_id for one in self._active.values())
            if stopping.is_set() or endpoint_id in self._active or len(self._active) >= SENDERS * share:
                return False
            if workspace_senders >= SENDERS_PER_WORKSPACE * share:
                return False
            self._active[endpoint_id] = workspace_id
            return True

    def _send(self, workspace_id: UUID, endpoint_id: UUID) -> None:
        try:
            sending.send_due(workspace_id, endpoint_id)
        except Exception:
            logger.exception("Sending to webhook endpoint %s failed", endpoint_id)
            time.sleep(POLL_SECONDS)
        with self._lock:
            del self._active[endpoint_id]
            self._to_check.add(workspace_id)
