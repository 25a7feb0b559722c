"""What the worker does for this app: send deliveries, announce expiries, and delete old deliveries."""

import threading

from celery import shared_task
from celery.signals import worker_ready, worker_shutdown

from keepwell.core.queues import DELIVERIES, is_read_here
from keepwell.core.sql import sql
from keepwell.interfaces.webhooks import delivery_log, expiries
from keepwell.interfaces.webhooks.sender_pool import SenderPool
from keepwell.workspaces.tenants.context import in_every_workspace, in_workspaces
from keepwell.workspaces.tenants.cross_queries import workspaces_with

_sender_pool = SenderPool()


@worker_ready.connect
def start_sender_pool(**_signal: object) -> None:
    if is_read_here(DELIVERIES):
        threading.Thread(target=_sender_pool.run, name="sender-pool", daemon=True).start()


@worker_shutdown.connect
def await_sender_pool(**_signal: object) -> None:
    _sender_pool.finish()


@shared_task(name="keepwell.announce_expiries")
def announce_expiries() -> None:
    in_workspaces(workspaces_with(sql("SELECT FROM {schema}.operations_subscription")), expiries.announce)


@shared_task(name="keepwell.forget_deliveries")
def forget_deliveries() -> None:
    in_every_workspace(delivery_log.delete_old)
