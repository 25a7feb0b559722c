"""Gives endpoints their turns, on threads of its own, so that no receiver ever occupies one of Celery's."""

import logging
import threading
import time
from collections.abc import Iterable
from uuid import UUID

from django.db import ProgrammingError, connection
from django.utils import timezone

from keepwell.core.sql import sql
from keepwell.core.stopping import stopping
from keepwell.interfaces.webhooks import sending
from keepwell.operations.webhook_outbox import CHANNEL
from keepwell.workspaces.tenants.context import in_workspace, schema_of, workspace_ids
from keepwell.workspaces.tenants.direct import direct_connection
from keepwell.workspaces.tenants.survey import workspaces_with

logger = logging.getLogger(__name__)

SENDERS = 128
SENDERS_OF_A_WORKSPACE = 32
# Notices bring new events at once. The round finds retries, ended leases, and what came while nobody listened.
ROUND_SECONDS = 2
_PAUSE_SECONDS = 0.05


class Courier:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns: dict[UUID, UUID] = {}
        """The workspace of each endpoint that has a sender here."""
        self._to_visit: set[UUID] = set()

    def run(self) -> None:
        while True:
            try:
                self._listen()
            except Exception:
                logger.exception("Webhooks are paused for a moment")
                connection.close()
                time.sleep(ROUND_SECONDS)

    def finish(self) -> None:
        """In a process that is stopping, waits for the attempts under way, which would otherwise be sent twice."""
        while self._turns:
            time.sleep(_PAUSE_SECONDS)

    def visit(self, workspaces: Iterable[UUID]) -> list[threading.Thread]:
        """Starts a sender for each waiting endpoint that there is room for."""
        started = []
        for workspace_id in workspaces:
            try:
                with in_workspace(workspace_id):
                    waiting = list(sending.waiting().values_list("id", "failing_since"))
            except ProgrammingError:
                # One broken workspace must not stop the others' webhooks.
                logger.exception("Could not look for deliveries in workspace %s", workspace_id)
                continue
            for endpoint_id, failing_since in waiting:
                if self._admit(workspace_id, endpoint_id, failing=failing_since is not None):
                    started.append(threading.Thread(target=self._send, args=(workspace_id, endpoint_id), daemon=True))
                    started[-1].start()
        connection.close()
        return started

    def _listen(self) -> None:
        with direct_connection() as listener:
            listener.execute(f"LISTEN {CHANNEL}")
            while True:
                workspaces = {schema_of(workspace_id): workspace_id for workspace_id in workspace_ids()}
                overdue = sql("SELECT FROM {schema}.operations_delivery HAVING min(due_at) <= %s", timezone.now())
                self.visit(workspaces_with(overdue))
                next_round = time.monotonic() + ROUND_SECONDS
                while time.monotonic() < next_round:
                    told = {notice.payload for notice in listener.notifies(timeout=_PAUSE_SECONDS)}
                    with self._lock:
                        due = self._to_visit
                        self._to_visit = set()
                    self.visit(due | {workspaces[schema] for schema in told & workspaces.keys()})

    def _admit(self, workspace_id: UUID, endpoint_id: UUID, *, failing: bool) -> bool:
        """Failing endpoints never get the second half of the places, which so stay free for those that answer."""
        share = 0.5 if failing else 1
        with self._lock:
            own = sum(one == workspace_id for one in self._turns.values())
            if stopping.is_set() or endpoint_id in self._turns or len(self._turns) >= SENDERS * share:
                return False
            if own >= SENDERS_OF_A_WORKSPACE * share:
                return False
            self._turns[endpoint_id] = workspace_id
            return True

    def _send(self, workspace_id: UUID, endpoint_id: UUID) -> None:
        try:
            sending.take_turn(workspace_id, endpoint_id)
        except Exception:
            logger.exception("A turn of webhook endpoint %s failed", endpoint_id)
            time.sleep(ROUND_SECONDS)
        with self._lock:
            del self._turns[endpoint_id]
            self._to_visit.add(workspace_id)
