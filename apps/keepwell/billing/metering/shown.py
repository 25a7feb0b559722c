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
from keepwell.billing.metering.standing import STORED, Standing, standing_of
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid
from keepwell.core.shapes import Instant, Paged
from keepwell.core.sql import Sql, sql
from keepwell.workspaces.projects.models import Key, Project

USUAL_DAYS = 30
_COLUMNS = {"day": "since::date", "project": "project_id", "key": "key_id"}


class Span(BaseModel):
    start: datetime
    end: datetime


class Limit(BaseModel):
    used: int
    """By the whole workspace."""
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
    """So far in this period, in the plan's currency."""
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
    standing = standing_of(actor.workspace_id)
    standing = replace(standing, used={**standing.used, STORED: sum(stored.values())})
    period = Span(**vars(standing.period))
    whole = actor.has(Role.OWNER)
    meters = dict(standing.used) if whole else _of_project(actor, standing) | {STORED: stored.get(actor.project_id, 0)}
    shown = Usage(covers="workspace" if whole else "project", period=period, meters=meters)
    if hosted():
        plan = standing.plan
        cap = standing.spending_cap
        shown.plan = ShownPlan(**plan.model_dump())
        shown.limits = {
            meter: Limit(
                **quota.model_dump(), used=standing.used[meter], overage=_cost(quota.overage(standing.billable(meter)))
            )
            for meter, quota in plan.meters.items()
        }
        shown.estimated_overage, shown.spending_cap = _cost(standing.overage({})), None if cap is None else float(cap)
    return shown


def break_down(actor: Actor, asked: Breakdown) -> Slices:
    """Ordered by day, project and key. Slices with no use are left out."""
    actor.require_whole_project("Reading usage")
    last = (asked.end or timezone.now()).astimezone(UTC).date()
    first = asked.start.astimezone(UTC).date() if asked.start else last - timedelta(days=USUAL_DAYS - 1)
    if first > last:
        raise Invalid.field("start", "must not be after `end`")
    start, end = (datetime.combine(day, time(), UTC) for day in (first, last + timedelta(days=1)))
    day, project, key = (column if name in asked.by else "NULL" for name, column in _COLUMNS.items())
    rows = sql(
        f"""SELECT place, day, project_id, key_id, array_agg(meter), array_agg(amount) FROM (
                SELECT concat({day}, '_', {project}, '_', {key}) COLLATE "C" AS place, {day}::date AS day,
                       {project}::uuid AS project_id, {key}::uuid AS key_id, meter, sum(amount)::bigint AS amount
                FROM (%s) u WHERE since >= %s AND since < %s AND (meter <> %s OR %s) GROUP BY 1, 2, 3, 4, 5
            ) sums WHERE place > %s GROUP BY 1, 2, 3, 4 ORDER BY 1 LIMIT %s""",
        *(_visible(actor), start, end, STORED.value, "day" in asked.by, asked.cursor or "", asked.limit + 1),
    ).fetch()
    page = rows[: asked.limit]
    projects = dict(Project.objects.filter(workspace_id=actor.workspace_id).values_list("id", "name"))
    keys = {one.id: one.name or one.prefix for one in Key.objects.filter(id__in={row[3] for row in page})}
    slices = [
        Slice(
            day=day_,
            project_id=project_id,
            project=projects.get(project_id),
            key_id=key_id,
            key=keys.get(key_id),
            meters=dict.fromkeys(Meter, 0) | dict(zip(meters, amounts, strict=True)),
        )
        for _, day_, project_id, key_id, meters, amounts in page
    ]
    return Slices(results=slices, next_cursor=page[-1][0] if len(rows) > asked.limit else None)


def _of_project(actor: Actor, standing: Standing) -> dict[Meter, int]:
    found = sql(
        """SELECT meter, sum(amount)::bigint FROM (%s) u
           WHERE since >= %s AND since < %s AND (billed OR NOT %s) GROUP BY meter""",
        *(_visible(actor), standing.period.start, standing.period.end, standing.billed),
    ).fetch()
    return dict.fromkeys(Meter, 0) | {Meter(meter): amount for meter, amount in found}


def _visible(actor: Actor) -> Sql:
    days = usage.days_of(actor.workspace_id)
    return days if actor.has(Role.OWNER) else sql("SELECT * FROM (%s) d WHERE project_id = %s", days, actor.project_id)


def _cost(amount: Decimal) -> float:
    return float(round(amount, 6))
