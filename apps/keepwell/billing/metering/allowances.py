"""Which plan a workspace has, and how much it may spend beyond it."""

import logging
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from keepwell.billing.metering.models import Threshold
from keepwell.billing.metering.plans import Plan, all_plans, default_plan, hosted
from keepwell.billing.metering.rollup import changing_allowance, withdraw_unsent_rises
from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid, NotFound
from keepwell.core.sql import sql
from keepwell.workspaces.audit import log

logger = logging.getLogger(__name__)

SPENDING_CAP = "spending_cap"


def plan_of(workspace_id: UUID) -> Plan | None:
    """Returns the workspace's plan, in one look-up by primary key, or None where Keepwell is self-hosted."""
    if not hosted():
        return None
    found = sql("SELECT plan FROM public.metering_allowance WHERE workspace_id = %s", workspace_id).fetch()
    return plan_named(found[0][0] if found else "")


def plan_named(name: str) -> Plan:
    if name and name not in all_plans():
        logger.error("A workspace has the plan %s, which KEEPWELL_PLANS_FILE lacks; it gets the default plan", name)
    return all_plans().get(name) or default_plan()


def grant(workspace_id: UUID, plan: str, *, period_start: datetime, period_end: datetime) -> None:
    """Gives the workspace a plan at once. This is safe to repeat. Earlier usage stays under the terms of its time."""
    if plan not in all_plans():
        raise Invalid.field("plan", f"must be one of {', '.join(all_plans())}")
    if period_end <= period_start:
        raise Invalid.field("period_end", "must be after period_start")
    with changing_allowance(workspace_id) as allowance:
        if allowance.billed and allowance.plan != plan:
            withdraw_unsent_rises(allowance)
        allowance.plan = plan
        allowance.billed = all_plans()[plan].paid
        allowance.period_start = period_start
        allowance.period_end = period_end


def revoke(workspace_id: UUID) -> None:
    """Returns the workspace to the default plan and calendar months, and puts its last paid usage in the outbox."""
    with changing_allowance(workspace_id) as allowance:
        allowance.plan = ""
        allowance.billed = False
        allowance.period_start = None
        allowance.period_end = None


def cap_spending(actor: Actor, cap: Decimal | None) -> None:
    """Sets the most that overage may cost in one period, in the plan's currency. None removes the cap."""
    actor.require_whole_workspace("Capping spending")
    if not hosted():
        raise NotFound("This server charges nothing, so there is no spending to cap.")
    with changing_allowance(actor.workspace_id) as allowance:
        if allowance.spending_cap != cap:
            allowance.spending_cap = cap
            Threshold.objects.filter(workspace_id=actor.workspace_id, limit=SPENDING_CAP).delete()
            log.record(actor, "spending.capped", realm_id=actor.workspace_id, cap=None if cap is None else str(cap))
