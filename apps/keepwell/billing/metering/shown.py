"""Usage as callers see it: this period against the plan, and broken down for charts."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

from django.utils import timezone
from pydantic import BaseModel, BeforeValidator, Field

from keepwell.billing.metering import usage
from keepwell.billing.metering.plans import Meter, hosted
from keepwell.billing.metering.quota_status import STORED, QuotaStatus, quota_status_of
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid
from keepwell.core.shapes import Instant, Paged
from keepwell.core.sql import Sql, sql
from keepwell.workspaces.projects.models import Key, Project

USUAL_DAYS = 30
_GROUPING_COLUMNS = {"day": "since::date", "project": "project_id", "key": "key_id"}


class Span(BaseModel):
    start: datetime
    end: datetime


class Limit(BaseModel):
    used: int
    """The amount that the whole workspace has used."""
    included: int
    limit: Literal["hard", "soft"]
    overage_price: float
    per: int
    overage: float
    """What the use beyond `included` costs."""


class ShownPlan(BaseModel):
    name: str
    title: str
    price: float
    currency: str
    requests_per_minute: int | None


class Usage(BaseModel):
    covers: Literal["project", "workspace"]
    """Whose `meters` these are: an admin's project's, or an owner's workspace's."""
    period: Span
    meters: dict[Meter, int]
    plan: ShownPlan | None = None
    """Null, like the fields below, where nothing is limited or charged."""
    limits: dict[Meter, Limit] | None = None
    estimated_overage: float | None = None
    """The overage so far in this period, in the plan's currency."""
    spending_cap: float | None = None


class Breakdown(Paged):
    start: Instant | None = None
    """The first day (UTC). Without one, 30 days are shown."""
    end: Instant | None = None
    """The last day (UTC). Without one, today."""
    by: Annotated[
        set[Literal["day", "project", "key"]],
        BeforeValidator(lambda given: [one.strip() for one in given.split(",")] if isinstance(given, str) else given),
        Field(min_length=1),
    ] = {"day", "project", "key"}
    """Any of `day`, `project` and `key`, with commas between."""
    cursor: Annotated[str, Field(pattern=r"^[0-9-]*_[0-9a-f-]*_[0-9a-f-]*$", max_length=100)] | None = None
    """The `next_cursor` of the page before."""


class Slice(BaseModel):
    day: date | None
    project_id: UUID | None
    """The workspace's id for the memories that it shares."""
    project: str | None
    """Null once it is deleted."""
    key_id: UUID | None
    """Null for Keepwell itself and its operator. A short-lived key counts as the one that minted it."""
    key: str | None
    """Its name, or else its prefix."""
    meters: dict[Meter, int]
    """`stored_memories` is the day's last measure. It is under no key, and only in slices by day."""


class Slices(BaseModel):
    results: list[Slice]
    next_cursor: str | None


def this_period(actor: Actor) -> Usage:
    actor.require_whole_project("Reading usage")
    stored = usage.stored_memories(actor.workspace_id)
    status = quota_status_of(actor.workspace_id)
    status = replace(status, used={**status.used, STORED: sum(stored.values())})
    period = Span(**vars(status.period))
    is_owner = actor.has(Role.OWNER)
    if is_owner:
        meters = dict(status.used)
    else:
        meters = _project_meters(actor, status) | {STORED: stored.get(actor.project_id, 0)}
    shown = Usage(covers="workspace" if is_owner else "project", period=period, meters=meters)
    if hosted():
        plan = status.plan
        cap = status.spending_cap
        shown.plan = ShownPlan(**plan.model_dump())
        shown.limits = {
            meter: Limit(
                **quota.model_dump(), used=status.used[meter], overage=_cost(quota.overage(status.billable(meter)))
            )
            for meter, quota in plan.meters.items()
        }
        shown.estimated_overage = _cost(status.overage({}))
        shown.spending_cap = None if cap is None else float(cap)
    return shown


def break_down(actor: Actor, request: Breakdown) -> Slices:
    """Returns a page of usage, ordered by day, project and key. Slices with no use are left out."""
    actor.require_whole_project("Reading usage")
    last = (request.end or timezone.now()).astimezone(UTC).date()
    first = request.start.astimezone(UTC).date() if request.start else last - timedelta(days=USUAL_DAYS - 1)
    if first > last:
        raise Invalid.field("start", "must not be after `end`")
    grouping = {name: Sql(column if name in request.by else "NULL") for name, column in _GROUPING_COLUMNS.items()}
    rows = sql(
        """SELECT slice_cursor, day, project_id, key_id, array_agg(meter) AS meters, array_agg(amount) AS amounts
           FROM (
               SELECT concat(%(day)s, '_', %(project)s, '_', %(key)s) COLLATE "C" AS slice_cursor,
                      %(day)s::date AS day, %(project)s::uuid AS project_id, %(key)s::uuid AS key_id,
                      meter, sum(amount)::bigint AS amount
               FROM (%(days)s) days
               WHERE since >= %(start)s AND since < %(end)s AND (meter <> %(stored_meter)s OR %(by_day)s)
               GROUP BY 1, 2, 3, 4, 5
           ) sums
           WHERE slice_cursor > %(cursor)s
           GROUP BY slice_cursor, day, project_id, key_id ORDER BY slice_cursor LIMIT %(limit)s""",
        **grouping,
        days=_visible_days(actor),
        start=datetime.combine(first, time(), UTC),
        end=datetime.combine(last + timedelta(days=1), time(), UTC),
        stored_meter=STORED.value,
        by_day="day" in request.by,
        cursor=request.cursor or "",
        limit=request.limit + 1,
    ).fetch()
    page = rows[: request.limit]
    projects = dict(Project.objects.filter(workspace_id=actor.workspace_id).values_list("id", "name"))
    keys = {one.id: one.name or one.prefix for one in Key.objects.filter(id__in={row[3] for row in page})}
    slices = [
        Slice(
            day=day,
            project_id=project_id,
            project=projects.get(project_id),
            key_id=key_id,
            key=keys.get(key_id),
            meters=dict.fromkeys(Meter, 0) | dict(zip(meters, amounts, strict=True)),
        )
        for _, day, project_id, key_id, meters, amounts in page
    ]
    return Slices(results=slices, next_cursor=page[-1][0] if len(rows) > request.limit else None)


def _project_meters(actor: Actor, status: QuotaStatus) -> dict[Meter, int]:
    found = sql(
        """SELECT meter, sum(amount)::bigint AS amount FROM (%(days)s) days
           WHERE since >= %(start)s AND since < %(end)s AND (billed OR NOT %(only_billed)s) GROUP BY meter""",
        days=_visible_days(actor),
        start=status.period.start,
        end=status.period.end,
        only_billed=status.billed,
    ).fetch()
    return dict.fromkeys(Meter, 0) | {Meter(meter): amount for meter, amount in found}


def _visible_days(actor: Actor) -> Sql:
    days = usage.days_of(actor.workspace_id)
    if actor.has(Role.OWNER):
        return days
    return sql("SELECT * FROM (%(days)s) days WHERE project_id = %(project)s", days=days, project=actor.project_id)


def _cost(amount: Decimal) -> float:
    return float(round(amount, 6))
