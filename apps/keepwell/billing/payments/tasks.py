"""The worker's part in payments: it keeps accounts in sync with Stripe, and deletes old meter events."""

import threading

from celery import shared_task
from celery.signals import worker_ready

from keepwell.billing.metering.plans import hosted
from keepwell.billing.payments import reconciling, reporting, sync_pool
from keepwell.core.queues import DELIVERIES, is_read_here


@worker_ready.connect
def start_sync_pool(**_signal: object) -> None:
    if hosted() and is_read_here(DELIVERIES):
        threading.Thread(target=sync_pool.run, name="billing-sync", daemon=True).start()


@shared_task(name="keepwell.forget_meter_events")
def forget_meter_events() -> None:
    reporting.forget_old()
    reconciling.carry_forward_old_usage()
