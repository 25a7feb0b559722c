"""What the worker does for this app: rolling up, telling owners, and forgetting old usage."""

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
    """Not `in_every_workspace`: idle ones cost nothing this way, and a deleted one's last uses are found."""
    due = Allowance.objects.filter(Q(measure_at__lte=timezone.now()) | Q(moved=True))
    for (workspace_id,) in due.values_list("workspace_id").union(Use.objects.values_list("workspace_id")):
        try:
            settle(workspace_id)
        except Exception:
            logger.exception("Rolling up usage failed in workspace %s", workspace_id)


@transaction.atomic
def settle(workspace_id: UUID) -> None:
    rollup.roll_up(workspace_id)
    if hosted():
        thresholds.tell(workspace_id)
    Allowance.objects.filter(workspace_id=workspace_id).update(moved=False)


@shared_task(name="keepwell.forget_usage")
def forget_usage() -> None:
    before = timezone.now() - KEPT_FOR
    Total.objects.filter(since__lt=before).delete()
    DailyUse.objects.filter(since__lt=before).delete()
    Threshold.objects.filter(period_start__lt=before).delete()
    Report.objects.filter(sent_at__lt=before).delete()
    left = [~Exists(table.objects.filter(workspace_id=OuterRef("workspace_id"))) for table in (Total, Use)]
    Allowance.objects.filter(*left, measure_at=None).delete()
