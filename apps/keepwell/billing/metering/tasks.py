"""The periodic tasks of metering: rolling up usage, notifying owners, and deleting old usage."""

import logging
from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from keepwell.billing.metering import rollup, thresholds
from keepwell.billing.metering.models import Allowance, DailyUse, Report, Threshold, Total, Use
from keepwell.billing.metering.plans import hosted

logger = logging.getLogger(__name__)

KEPT_FOR = timedelta(days=400)


@shared_task(name="keepwell.roll_up_usage")
def roll_up_usage() -> None:
    """Visits only the workspaces that have work, so idle ones cost nothing and a deleted one's last uses are found."""
    due = Allowance.objects.filter(Q(measure_at__lte=timezone.now()) | Q(moved=True))
    for (workspace_id,) in due.values_list("workspace_id").union(Use.objects.values_list("workspace_id")):
        try:
            settle(workspace_id)
        except Exception:
            logger.exception("Rolling up usage failed in workspace %s", workspace_id)


@transaction.atomic
def settle(workspace_id: UUID) -> None:
    """Rolls up the workspace's usage, and notifies its owners of any threshold that it has reached."""
    rollup.roll_up(workspace_id)
    if hosted():
        thresholds.notify_owners(workspace_id)
    Allowance.objects.filter(workspace_id=workspace_id).update(moved=False)


@shared_task(name="keepwell.forget_usage")
def forget_usage() -> None:
    before = timezone.now() - KEPT_FOR
    Total.objects.filter(since__lt=before).delete()
    DailyUse.objects.filter(since__lt=before).delete()
    Threshold.objects.filter(period_start__lt=before).delete()
    Report.objects.filter(sent_at__lt=before).delete()
    has_no_usage = [~Exists(table.objects.filter(workspace_id=OuterRef("workspace_id"))) for table in (Total, Use)]
    Allowance.objects.filter(*has_no_usage, measure_at=None).delete()
