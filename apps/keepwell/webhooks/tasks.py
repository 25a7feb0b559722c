"""What the worker does for this app: send deliveries, notice expiries, and forget the old log."""

import threading

from celery.signals import worker_ready

from keepwell.tenants.tasks import in_every_workspace, scheduled
from keepwell.webhooks import deliveries, expiries
from keepwell.webhooks.courier import Courier


@worker_ready.connect
def start_courier(**_signal: object) -> None:
    threading.Thread(target=Courier().run, name="courier", daemon=True).start()


@scheduled("keepwell.announce_expiries", every=5)
def announce_expiries() -> None:
    in_every_workspace(expiries.announce)


@scheduled("keepwell.forget_deliveries", every=3600)
def forget_deliveries() -> None:
    in_every_workspace(deliveries.forget_old)
