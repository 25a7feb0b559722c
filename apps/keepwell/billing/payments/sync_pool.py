"""Syncs the accounts that are due, on threads of its own, so that a slow Stripe never occupies one of Celery's."""

import logging
import threading
import time
from contextlib import suppress
from datetime import timedelta
from queue import Queue
from uuid import UUID

from django.db import connection
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from keepwell.billing.metering.models import Report
from keepwell.billing.payments import stripe_sync
from keepwell.billing.payments.models import Account, MeterEvent
from keepwell.core.errors import KeepwellError

logger = logging.getLogger(__name__)

THREADS = 4
POLL_SECONDS = 1
LONGEST_PAUSE_SECONDS = 300
_COUNTING_PAUSE = timedelta(seconds=5)


def run() -> None:
    queue = Queue[UUID]()
    queued = set[UUID]()
    for _ in range(THREADS):
        threading.Thread(target=_sync_queued_accounts, args=(queue, queued), name="billing", daemon=True).start()
    while True:
        try:
            for workspace_id in set(due()) - queued:
                queued.add(workspace_id)
                queue.put(workspace_id)
        except Exception:
            logger.exception("Billing is paused for a moment")
        connection.close()
        time.sleep(POLL_SECONDS)


def due() -> list[UUID]:
    """Returns the workspaces whose accounts have work to do and are not paused."""
    now = timezone.now()
    unsent = Report.objects.filter(workspace_id=OuterRef("pk"), sent_at=None)
    waiting = MeterEvent.objects.filter(account=OuterRef("pk"), state=MeterEvent.State.WAITING)
    work = (
        Q(sync_at__lte=now) | Q(change_at__lte=now, cancel_at=None) | Q(ending=True) | Exists(unsent) | Exists(waiting)
    )
    ready = Account.objects.filter(work).exclude(customer_id="").exclude(retry_at__gt=now)
    return list(ready.values_list("pk", flat=True))


def sync_account(workspace_id: UUID) -> None:
    """Does the account's due work. Each failure pauses it for twice as long as the last. The SDK never retries."""
    with suppress(stripe_sync.Busy), stripe_sync.locked_account(workspace_id, wait=0) as account:
        try:
            stripe_sync.do_due_work(account)
        except Exception as error:
            if isinstance(error, KeepwellError):
                logger.warning("Billing for workspace %s will be tried again. %s", workspace_id, error.detail)
            else:
                logger.exception("Billing for workspace %s failed", workspace_id)
            pause = timedelta(seconds=min(2**account.failures, LONGEST_PAUSE_SECONDS))
            stripe_sync.update(account, failures=account.failures + 1, retry_at=timezone.now() + pause)
        else:
            counting = account.ending or account.flushed
            stripe_sync.update(account, failures=0, retry_at=timezone.now() + _COUNTING_PAUSE if counting else None)


def _sync_queued_accounts(queue: Queue[UUID], queued: set[UUID]) -> None:
    while True:
        workspace_id = queue.get()
        try:
            sync_account(workspace_id)
        except Exception:
            logger.exception("Billing for workspace %s could not use the database", workspace_id)
        connection.close()
        queued.discard(workspace_id)
