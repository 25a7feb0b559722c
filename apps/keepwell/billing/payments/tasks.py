"""What the worker does for this app: keep accounts in line with Stripe, and forget old meter events."""

import threading

from celery import shared_task
from celery.signals import worker_ready

from keepwell.billing.metering.plans import hosted
from keepwell.billing.payments import reconciling, reporting, sync_pool
from keepwell.core.queues import DELIVERIES, is_read_here


@worker_ready.connect
def start_clerk(**_signal: object) -> None:
    if hosted() and is_read_here(DELIVERIES):
        threading.Thread(target=sync_pool.run, name="clerk", daemon=True).start()


@shared_task(name="keepwell.forget_meter_events")
def forget_meter_events() -> None:
    reporting.forget_old()
    reconciling.tally_old_usage()
