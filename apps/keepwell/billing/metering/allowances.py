"""Which plan a workspace has, and how much it may spend beyond it."""

import logging
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from keepwell.billing.metering.models import Threshold
from keepwell.billing.metering.plans import Plan, all_plans, default_plan, hosted
from keepwell.billing.metering.rollup import changing, withdraw_unsent_rises
from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid, NotFound
from keepwell.core.sql import sql
from keepwell.workspaces.audit import log

logger = logging.getLogger(__name__)

SPENDING_CAP = "spending_cap"


def plan_of(workspace_id: UUID) -> Plan | None:
    """None where Keepwell is self-hosted. Otherwise it costs one look-up by primary key."""
    if not hosted():
        return None
    found = sql("SELECT plan FROM public.metering_allowance WHERE workspace_id = %s", workspace_id).fetch()
    return plan_named(found[0][0] if found else "")


def plan_named(name: str) -> Plan:
    if name and name not in all_plans():
        logger.error("A workspace has the plan %s, which KEEPWELL_PLANS_FILE lacks; it gets the default plan", name)
    return all_plans().get(name) or default_plan()


def grant(workspace_id: UUID, plan: str, *, period_start: datetime, period_end: datetime) -> None:
    """Takes effect at once, and may be repeated. What was used before stays under the terms of its time."""
    if plan not in all_plans():
        raise Invalid.field("plan", f"must be one of {', '.join(all_plans())}")
    if period_end <= period_start:
        raise Invalid.field("period_end", "must be after period_start")
    with changing(workspace_id) as allowance:
        if allowance.billed and allowance.plan != plan:
            withdraw_unsent_rises(allowance)
        allowance.plan, allowance.billed = plan, all_plans()[plan].paid
        allowance.period_start = period_start
        allowance.period_end = period_end


def revoke(workspace_id: UUID) -> None:
    """Back to the default plan and calendar months. The last paid usage is in the outbox when this returns."""
    with changing(workspace_id) as allowance:
        allowance.plan = ""
        allowance.billed = False
        allowance.period_start = None
        allowance.period_end = None


def cap_spending(actor: Actor, cap: Decimal | None) -> None:
    """The most overage that one period may cost, in the plan's currency. None removes the cap."""
    actor.require_whole_workspace("Capping spending")
    if not hosted():
        raise NotFound("This server charges nothing, so there is no spending to cap.")
    with changing(actor.workspace_id) as allowance:
        if allowance.spending_cap != cap:
            allowance.spending_cap = cap
            Threshold.objects.filter(workspace_id=actor.workspace_id, limit=SPENDING_CAP).delete()
            log.record(actor, "spending.capped", realm_id=actor.workspace_id, cap=None if cap is None else str(cap))
