"""The functions that services call to check whether work fits the plan, and to count it.

Count in the transaction of the effect. The two then commit together or not at all, whatever is retried or crashes.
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
from keepwell.billing.metering.quota_status import STORED, QuotaStatus, quota_status_of
from keepwell.core.actor import Actor
from keepwell.core.errors import QuotaExceeded
from keepwell.core.sql import Sql, sql

PAGE_CHARACTERS = 3000
# Stored memories are counted again once their last count is this near a hard limit.
_RECOUNT_MARGIN = 50_000

# Workspaces whose last search in this process was refused.
_out_of_searches: set[UUID] = set()


def require(actor: Actor, amounts: Amounts) -> None:
    """Raises `QuotaExceeded` unless the amounts fit the plan. Call this before costly work. It counts nothing."""
    if hosted() and any(amounts.values()):
        _enforce_limits(actor, quota_status_of(actor.workspace_id), amounts, already_stored=0)


def spend(actor: Actor, amounts: Amounts) -> None:
    """Counts the amounts. Call this in the effect's transaction, so that `QuotaExceeded` rolls the effect back."""
    if not hosted():
        charge(actor, amounts)
    elif any(amounts.values()):
        before = quota_status_of(actor.workspace_id, with_write=_insertion(actor, amounts))
        _enforce_limits(actor, before, amounts, already_stored=amounts.get(STORED, 0))


def charge(actor: Actor, amounts: Amounts) -> None:
    """Counts the amounts without checking limits, for work that can be neither known beforehand nor taken back."""
    if any(amounts.values()):
        sql("%s RETURNING 1", _insertion(actor, amounts)).fetch()


@contextmanager
def one_search(actor: Actor) -> Iterator[None]:
    """Counts a search, in one statement when the block ends.

    After a refusal, the next search checks the limit before the block too, so that refused searches do not run.
    """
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
    """Returns how many pages a document counts as. `pages` is its own number of pages, if its format has one."""
    return pages or max(1, ceil(len(text) / PAGE_CHARACTERS))


def _insertion(actor: Actor, amounts: Amounts) -> Sql:
    # Stored memories are measured, not added up.
    summed = {meter.value: amount for meter, amount in amounts.items() if amount and meter != STORED}
    return sql(
        """INSERT INTO public.metering_use (workspace_id, project_id, key_id, used_at, meter, amount)
           SELECT %(workspace_id)s, %(project_id)s, %(key_id)s, %(now)s, *
           FROM unnest(%(meters)s::text[], %(amounts)s::bigint[])""",
        workspace_id=actor.workspace_id,
        project_id=actor.project_id,
        key_id=actor.key_id,
        now=timezone.now(),
        meters=list(summed),
        amounts=list(summed.values()),
    )


def _enforce_limits(actor: Actor, status: QuotaStatus, amounts: Amounts, *, already_stored: int) -> None:
    quota = status.plan.meters[STORED]
    if amounts.get(STORED) and quota.hard and status.used[STORED] + _RECOUNT_MARGIN > quota.included:
        level = sum(usage.stored_memories(actor.workspace_id).values()) - already_stored
        status = replace(status, used={**status.used, STORED: level})
    if refusal := status.refusal(amounts):
        raise refusal
