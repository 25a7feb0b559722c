"""What the services call: to ask whether work fits the plan, and to count it.

Count in the transaction of the effect. The two then stand or fall together, whatever is retried or crashes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import ceil
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from keepwell.billing.metering import usage
from keepwell.billing.metering.plans import Amounts, Meter, hosted
from keepwell.billing.metering.standing import STORED, Standing, standing_of
from keepwell.core.actor import Actor
from keepwell.core.errors import QuotaExceeded
from keepwell.core.sql import Sql, sql

PAGE_CHARACTERS = 3000
# Stored memories are counted afresh once their last measure is this near a hard limit.
_NEAR = 50_000

# Workspaces whose last search in this process was refused.
_out_of_searches: set[UUID] = set()


def require(actor: Actor, amounts: Amounts) -> None:
    """Before costly work: raises `QuotaExceeded` unless so much more fits."""
    if hosted() and any(amounts.values()):
        _judge(actor, standing_of(actor.workspace_id), amounts, already_stored=0)


def spend(actor: Actor, amounts: Amounts) -> None:
    """After the effect, in its transaction: counts it, or raises `QuotaExceeded`, which rolls it back."""
    if not hosted():
        charge(actor, amounts)
    elif any(amounts.values()):
        before = standing_of(actor.workspace_id, then=_insertion(actor, amounts))
        _judge(actor, before, amounts, already_stored=amounts.get(STORED, 0))


def charge(actor: Actor, amounts: Amounts) -> None:
    """Counts without judging, for what cannot be known beforehand nor taken back."""
    if any(amounts.values()):
        sql("%s RETURNING 1", _insertion(actor, amounts)).fetch()


@contextmanager
def one_search(actor: Actor) -> Iterator[None]:
    """Costs one statement, at the end. After a refusal it asks first, so that refused searches do not run."""
    one = {Meter.SEARCHES: 1}
    if not hosted():
        yield
        # With no bill at stake, a search need not wait for the disk.
        sql("%s RETURNING set_config('synchronous_commit', 'off', true)", _insertion(actor, one)).fetch()
        return
    if actor.workspace_id in _out_of_searches:
        require(actor, one)
        _out_of_searches.discard(actor.workspace_id)
    yield
    try:
        with transaction.atomic():
            spend(actor, one)
    except QuotaExceeded:
        _out_of_searches.add(actor.workspace_id)
        raise


def pages_in(text: str, pages: int | None) -> int:
    """`pages` is a document's own number, if its format has one."""
    return pages or max(1, ceil(len(text) / PAGE_CHARACTERS))


def _insertion(actor: Actor, amounts: Amounts) -> Sql:
    # Stored memories are measured, not added up.
    flows = {meter.value: amount for meter, amount in amounts.items() if amount and meter != STORED}
    return sql(
        """INSERT INTO public.metering_use (workspace_id, project_id, key_id, used_at, meter, amount)
           SELECT %s, %s, %s, %s, * FROM unnest(%s::text[], %s::bigint[])""",
        *(actor.workspace_id, actor.project_id, actor.key_id, timezone.now(), list(flows), list(flows.values())),
    )


def _judge(actor: Actor, standing: Standing, amounts: Amounts, *, already_stored: int) -> None:
    room = standing.plan.meters[STORED]
    if amounts.get(STORED) and room.hard and standing.used[STORED] + _NEAR > room.included:
        level = sum(usage.stored_memories(actor.workspace_id).values()) - already_stored
        standing = replace(standing, used={**standing.used, STORED: level})
    if refusal := standing.refusal(amounts):
        raise refusal
